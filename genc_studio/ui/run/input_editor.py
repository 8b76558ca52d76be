"""The argument of a run, as text, labelled fields, a list, a file or JSON."""

from __future__ import annotations

import mimetypes

from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QStackedWidget,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from genc_studio.ui import dialogs
from genc_studio.ui.inspector.value_view import ValueView
from genc_studio.ui.result_list import make_compact
from genc_studio.ui.run.run_input import FIELDS, FILE, INPUT_MODES, JSON, LIST, RECORDED, TEXT, RunInput
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import button, named, row

_HINTS = {
    TEXT: "The text to call the computation on",
    LIST: "One text on each line",
    JSON: 'Such as ["a", "b"] or {"name": "Ada"}',
}


class InputEditor(QStackedWidget):
    """`mode` chooses the page, and goes wherever its owner puts it."""

    def __init__(self) -> None:
        super().__init__()
        self._session: Session | None = None
        self._given: RunInput | None = None
        self.mode = named(QComboBox(), "Kind of input")
        self.mode.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.text = named(QPlainTextEdit(tabChangesFocus=True), "Input")
        self.fields = named(QTableWidget(0, 2), "Fields of the input")
        self.fields.setHorizontalHeaderLabels(["Label", "Text"])
        self.fields.horizontalHeader().setStretchLastSection(True)
        self.fields.verticalHeader().hide()
        make_compact(self.fields)
        self.fields.setFrameShape(QTableWidget.Shape.StyledPanel)
        self.file = named(QLineEdit(), "Input file")
        self.mimetype = QLineEdit(placeholderText="Such as text/plain or image/png")
        file_page = QWidget()
        form = QFormLayout(file_page)
        form.addRow("File:", row(self.file, button("Choose…", self._choose_file)))
        form.addRow("Mimetype:", self.mimetype)
        file_page.setFocusProxy(self.file)
        self._recorded = ValueView("Recorded input", most_lines=None)
        self._pages = {FIELDS: self.fields, FILE: file_page, RECORDED: self._recorded}
        for page in (self.text, *self._pages.values()):
            self.addWidget(page)
        self.file.textChanged.connect(self._guess_mimetype)
        self.mode.currentTextChanged.connect(self._suggest_fields)
        changes = (
            self.text.textChanged,
            self.fields.itemChanged,
            self.file.textChanged,
            self.mimetype.textChanged,
        )
        for signal in (self.mode.currentTextChanged, *changes):
            signal.connect(self._store)

    def load(self, session: Session) -> None:
        given, again, self._session, self._given = session.run_input, session is self._session, session, None
        self.mode.clear()
        self.mode.addItems([*INPUT_MODES, *[RECORDED] * (given.mode == RECORDED)])
        self.mode.setCurrentText(given.mode)
        if again:
            # As an edit, so that Undo brings back what was typed.
            self.text.selectAll()
            self.text.insertPlainText(given.text)
        else:
            self.text.setPlainText(given.text)
        self._show_fields(given.fields)
        self.file.setText(given.file)
        self.mimetype.setText(given.mimetype)
        self._recorded.show_value(given.recorded or b"")
        self._given = given
        self._store()

    def commit(self) -> bool:
        """A cell that is still being typed in counts too."""
        if self.fields.state() == QTableWidget.State.EditingState and (editor := self.fields.focusWidget()):
            self.fields.commitData(editor)
        return True

    def _show_fields(self, fields: list[tuple[str, str]]) -> None:
        self.fields.blockSignals(True)
        self.fields.setRowCount(0)
        self.fields.setRowCount(len(fields) + 1)
        for number, texts in enumerate(fields):
            for column, text in enumerate(texts):
                self.fields.setItem(number, column, QTableWidgetItem(text))
        self.fields.setCurrentCell(0, int(bool(fields)))
        self.fields.blockSignals(False)

    def _suggest_fields(self, mode: str) -> None:
        checks = self._session and self._session.checks
        if mode == FIELDS and self._given and not self._given.fields and checks and checks.analysis:
            self._show_fields([(label, "") for label in checks.analysis.wanted_labels])

    def _store(self) -> None:
        if (given := self._given) is None:
            return
        given.mode, given.text = self.mode.currentText(), self.text.toPlainText()
        given.file, given.mimetype = self.file.text(), self.mimetype.text().strip()
        rows = [(self._cell(number, 0), self._cell(number, 1)) for number in range(self.fields.rowCount())]
        given.fields = [texts for texts in rows if any(texts)]
        if any(rows[-1]):
            self.fields.insertRow(len(rows))
        page = self._pages.get(given.mode, self.text)
        self.setCurrentWidget(page)
        self.setFocusProxy(page)
        self.text.setEnabled(given.mode in _HINTS)
        self.text.setPlaceholderText(_HINTS.get(given.mode, ""))

    def _cell(self, number: int, column: int) -> str:
        item = self.fields.item(number, column)
        return item.text() if item else ""

    def _choose_file(self) -> None:
        if path := dialogs.file_to_open(self, "Input File", None):
            self.file.setText(str(path))

    def _guess_mimetype(self, name: str) -> None:
        self.mimetype.setText(mimetypes.guess_type(name)[0] or "")
