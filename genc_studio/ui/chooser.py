"""A popup list that narrows as one types."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from genc_studio.errors import StudioError
from genc_studio.ui import theme
from genc_studio.ui.list_keys import ListKeys
from genc_studio.ui.previews import one_line
from genc_studio.ui.widgets import Label, column, named


class Entry(NamedTuple):
    title: str
    note: str
    perform: Callable[[], object]


class Chooser(QFrame):
    def __init__(self, window: QWidget, hint: str, note: str | None = None, width: int = 620) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self._entries: list[Entry] = []
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.text = named(QLineEdit(placeholderText=hint), hint)
        self.text.installEventFilter(self)
        self.text.textChanged.connect(self._list)
        self.text.returnPressed.connect(self._perform)
        self.choices = named(QTreeWidget(columnCount=2), "Matches")
        ListKeys(self.text, self.choices)
        self.choices.setHeaderHidden(True)
        self.choices.setRootIsDecorated(False)
        self.choices.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.choices.itemClicked.connect(self._perform)
        self.complaint, self.note = Label(meaning="error"), Label(meaning="dim")
        self.setLayout(column(self.text, self.complaint, self.choices, self.note, margin=6))
        self.note.say(note)
        self.resize(min(width, window.width()), 360)
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 60)))
        self._list()
        self.show()
        self.text.setFocus()

    def entries_for(self, text: str) -> list[Entry]:
        """May raise `StudioError` to say why there are none."""
        raise NotImplementedError

    def _list(self) -> None:
        try:
            self._entries, reason = self.entries_for(self.text.text()), "Nothing matches."
        except StudioError as error:
            self._entries, reason = [], str(error)
        self.complaint.say(None if self._entries else reason)
        self.choices.clear()
        for title, note, _ in self._entries:
            item = QTreeWidgetItem(self.choices, [one_line(title), note])
            item.setForeground(1, theme.colour("dim"))
        self.choices.setCurrentIndex(self.choices.model().index(0, 0))

    def _perform(self) -> None:
        if self._entries:
            entry = self._entries[self.choices.currentIndex().row()]
            self.close()
            entry.perform()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key()
        if pressed == Qt.Key.Key_Tab and self._entries:
            self.text.setText(self._entries[self.choices.currentIndex().row()].title)
            return True
        return super().eventFilter(watched, event)
