"""The schema library: its sources, a search over its types, and each type's fields and comments."""

from __future__ import annotations

import html
from collections.abc import Callable

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QListView,
    QListWidget,
    QListWidgetItem,
    QSplitter,
    QTextBrowser,
    QWidget,
)

from genc_studio.schema.builtin import GENC_VALUE
from genc_studio.schema.guess import Guess
from genc_studio.schema.types import DeclaredType, MessageType
from genc_studio.ui import icons, theme
from genc_studio.ui.list_keys import ListKeys
from genc_studio.ui.schema_commands import SchemaCommands, source_name
from genc_studio.ui.widgets import Label, button, column, holding, row, tooltip


class SchemaBrowser(QDialog):
    def __init__(
        self,
        parent: QWidget,
        schemas: SchemaCommands,
        title: str,
        verb: str | None,
        guess: Callable[[], Guess] | None,
    ) -> None:
        """With a `verb`, the dialog picks a type. With a `guess`, its candidates come first."""
        super().__init__(parent)
        self.chosen: MessageType | None = None
        self._schemas = schemas
        self._guess = guess
        self._fits: dict[DeclaredType, str] = {}
        self._listed: list[DeclaredType] = []
        self.setWindowTitle(title)
        self.resize(980, 560)

        self.sources = QListWidget()
        self.sources.setAccessibleName("Schema sources")
        self.sources.currentRowChanged.connect(self._list_types)
        self.search = QLineEdit(placeholderText="Search types and fields", clearButtonEnabled=True)
        self.search.textChanged.connect(self._list_types)
        self._names = QStringListModel(self)
        self.types = QListView(uniformItemSizes=True)
        ListKeys(self.search, self.types)
        self.types.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.types.setAccessibleName("Types")
        self.types.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.types.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.types.setModel(self._names)
        self.types.selectionModel().currentChanged.connect(self._describe)
        self.details = QTextBrowser(openLinks=False)
        self._problems = Label(meaning="error")
        self._remove = button("&Remove", self._remove_source)
        self._accept = button(verb or "", self._accept_current)
        self._lay_out(verb)
        schemas.library_changed.connect(self._list_sources)
        self._list_sources()
        self.search.setFocus()

    def _lay_out(self, verb: str | None) -> None:
        panes = QSplitter(childrenCollapsible=False)
        panes.addWidget(holding(column(Label("Sources", bold=True), self.sources)))
        panes.addWidget(holding(column(self.search, self.types)))
        panes.addWidget(self.details)
        panes.setSizes([190, 390, 400])
        adders = (
            button("Add &File…", self._schemas.choose_files),
            button("Add F&older…", self._schemas.choose_folder),
        )
        buttons = row(*adders, button("Add &Server…", self._schemas.choose_server), self._remove, None)
        if verb:
            buttons.addWidget(button("&No Schema", lambda: self._finish(MessageType())))
            buttons.addWidget(self._accept)
            self._accept.setDefault(True)
            self.types.doubleClicked.connect(self._accept_current)
        buttons.addWidget(button("Cancel" if verb else "Close", self.reject))
        layout = column(panes, self._problems, buttons, margin=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    @property
    def _location(self) -> str | None:
        number = self.sources.currentRow()
        return self._schemas.catalog.locations[number - 1] if number > 0 else None

    def _list_sources(self) -> None:
        catalog = self._schemas.catalog
        candidates = self._guess().candidates if self._guess else []
        self._fits = {each.type: f"score {each.score:.0f}, fits {each.fit:.0%}" for each in candidates}
        self.sources.setCurrentRow(-1)
        self.sources.clear()
        self.sources.addItem("All, with the built-in ones")
        for location in catalog.locations:
            item = QListWidgetItem(source_name(location))
            item.setToolTip(tooltip(location))
            if catalog.source(location).problems:
                item.setIcon(icons.icon("warning", "error"))
            self.sources.addItem(item)
        self.sources.setCurrentRow(0)

    def _list_types(self) -> None:
        catalog, location = self._schemas.catalog, self._location
        self._remove.setEnabled(location is not None)
        self._problems.say("\n".join(catalog.source(location).problems[:6]) if location else None)
        wanted = self.search.text().strip().lower()
        rank = {each: number for number, each in enumerate(self._fits)}

        def order(each: DeclaredType) -> tuple[object, ...]:
            exact = wanted in (each.name.lower(), each.short_name.lower())
            return (
                not exact,
                wanted not in each.name.lower(),
                rank.get(each, len(rank)),
                each.name != GENC_VALUE,
            )

        found = [
            each
            for each in catalog.types([location] if location else None)
            if wanted in each.name.lower()
            or any(wanted in name.lower() for name in each.descriptor.fields_by_name)
        ]
        self._listed = sorted(found, key=order)
        fits = self._fits
        self._names.setStringList([f"{t.name}   ({fits[t]})" if t in fits else t.name for t in self._listed])
        self.types.setCurrentIndex(self._names.index(0))
        self._describe()

    @property
    def _current(self) -> DeclaredType | None:
        index = self.types.currentIndex()
        return self._listed[index.row()] if index.isValid() else None

    def _describe(self) -> None:
        self._accept.setEnabled(self._current is not None)
        self.details.setHtml(
            _description(self._current) if self._current else "No type matches. Add its schema."
        )

    def _accept_current(self) -> None:
        self._finish(self._current)

    def _finish(self, chosen: MessageType | None) -> None:
        self.chosen = chosen
        self.accept()

    def _remove_source(self) -> None:
        if location := self._location:
            self.sources.setCurrentRow(0)
            self._schemas.remove_source(location)


def _description(message_type: DeclaredType) -> str:
    dim = theme.colour("dim").name()

    def note(text: str) -> str:
        return f'<div style="color: {dim}">{html.escape(text)}</div>' if text else ""

    rows = "".join(
        f'<tr><td align="right" style="color: {dim}">{field.number}</td>'
        f"<td><b>{html.escape(field.name)}</b> &nbsp;{html.escape(field.type_name)}{note(field.comment)}</td></tr>"
        for field in message_type.fields
    )
    head = f"<h3>{html.escape(message_type.name)}</h3>{note(message_type.descriptor.file.name)}"
    return f'{head}<p>{html.escape(message_type.comment)}</p><table cellpadding="3">{rows}</table>'
