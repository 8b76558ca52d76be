"""One box that finds any command, or goes to a path."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from functools import partial
from itertools import islice

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QLineEdit,
    QMainWindow,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from genc_studio.document.node import Node
from genc_studio.document.nodes import MessageNode
from genc_studio.document.paths import parse_path, path_of, resolve
from genc_studio.errors import StudioError
from genc_studio.ui import theme
from genc_studio.ui.actions import Actions
from genc_studio.ui.list_keys import ListKeys
from genc_studio.ui.previews import one_line, preview
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import Label, column

_Entry = tuple[str, str, Callable[[], object]]


class Palette(QFrame):
    def __init__(self, window: QMainWindow, commands: Actions | None, session: Session | None) -> None:
        """Without `commands`, it only goes to paths."""
        super().__init__(window, Qt.WindowType.Popup)
        self._commands = commands
        self._session = session
        self._entries: list[_Entry] = []
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        hint = (
            "Type a command, or a path"
            if commands
            else "Type a path, such as graph.node[3].name. Tab completes it."
        )
        self.text = QLineEdit(placeholderText=hint)
        self.text.installEventFilter(self)
        self.text.textChanged.connect(self._list)
        self.text.returnPressed.connect(self._perform)
        self.choices = QTreeWidget(columnCount=2)
        ListKeys(self.text, self.choices)
        self.choices.setHeaderHidden(True)
        self.choices.setRootIsDecorated(False)
        self.choices.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.choices.itemClicked.connect(self._perform)
        self.complaint = Label(meaning="error")
        self.setLayout(column(self.text, self.complaint, self.choices, margin=6))
        self.resize(min(620, window.width()), 360)
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 60)))
        self._list()
        self.show()
        self.text.setFocus()

    def _list(self) -> None:
        text, reason = self.text.text(), None
        self._entries = self._matching_commands(text)
        try:
            if self._session and (text or not self._commands):
                found = self._matching_nodes(self._session, text)
                self._entries += (
                    (path_of(node), preview(node), partial(self._go_to, node)) for node in found
                )
        except StudioError as error:
            is_path = not self._commands or "." in text or "[" in text
            reason = (
                str(error)
                if is_path
                else "No field is called that, and no such command applies to the selection."
            )
        self.complaint.say(None if self._entries else reason or "Nothing matches.")
        self.choices.clear()
        for title, note, _ in self._entries:
            item = QTreeWidgetItem(self.choices, [one_line(title), note])
            item.setForeground(1, theme.colour("dim"))
        self.choices.setCurrentIndex(self.choices.model().index(0, 0))

    def _matching_commands(self, text: str) -> list[_Entry]:
        entries: list[_Entry] = []
        for title, menu in self._commands.menus.items() if self._commands else ():
            for action in menu.actions():
                if (submenu := action.menu()) is not None and action.isEnabled():
                    submenu.aboutToShow.emit()  # type: ignore[attr-defined]
                for each in submenu.actions() if submenu is not None and action.isEnabled() else [action]:  # type: ignore[attr-defined]
                    names = (
                        [title, action.text(), each.text()] if each is not action else [title, action.text()]
                    )
                    name = re.sub(r"&(.)|\t.*", r"\1", " › ".join(names))
                    if (
                        each.isEnabled()
                        and each.text()
                        and all(word in name.lower() for word in text.lower().split())
                    ):
                        keys = each.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                        entries.append((name, keys, each.trigger))
        return entries

    def _matching_nodes(self, session: Session, text: str) -> list[Node]:
        """What the path names, then the fields that it could be the start of."""
        root = session.document.root
        above, _, start = text.rpartition(".")
        completions: list[Node] = []
        with contextlib.suppress(StudioError):
            holder = next(resolve(root, parse_path(above)), None)
            fields = holder.children_so_far() if isinstance(holder, MessageNode) else ()
            completions = [
                f
                for f in fields
                if f.field.name.startswith(start) and f.field.name != start and not f.overridden
            ]
        try:
            return [*islice(resolve(root, parse_path(text)), 50 if text else 0), *completions]
        except StudioError:
            if completions:
                return completions
            raise

    def _go_to(self, node: Node) -> None:
        assert self._session is not None
        self._session.select(node)
        if isinstance(page := self._session.parent(), QWidget):
            page.setFocus()

    def _perform(self) -> None:
        if self._entries:
            action = self._entries[self.choices.currentIndex().row()][2]
            self.close()
            action()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key()
        if pressed == Qt.Key.Key_Tab and self._entries:
            self.text.setText(self._entries[self.choices.currentIndex().row()][0])
            return True
        return super().eventFilter(watched, event)
