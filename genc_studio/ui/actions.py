"""Each action is declared once, and from that come its menu entry, shortcut and toolbar button."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from genc_studio.ui import icons

Keys = QKeySequence.StandardKey


class Action(NamedTuple):
    id: str
    text: str
    run: Callable[[], object] | None = None
    keys: str | Keys = ""
    icon: str = ""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], object] | None = None
    # Makes it a submenu, filled each time it opens.
    fill: Callable[[QMenu], None] | None = None
    # Its keys mean something else in other panes.
    tree_only: bool = False
    # It works even while an editor holds bad input.
    always: bool = False
    # For one whose name follows the state of things.
    text_now: Callable[[], str] | None = None


# None is a separator.
Menu = Iterable[Action | None]


class Actions:
    def __init__(self, window: QMainWindow, before_each: Callable[[], bool]) -> None:
        self._window = window
        self._before_each = before_each
        self.declared: dict[str, Action] = {}
        self.menus: dict[str, QMenu] = {}
        self._made: dict[str, QAction] = {}

    def __getitem__(self, action_id: str) -> QAction:
        return self._made[action_id]

    def add_menu(self, title: str, entries: Menu) -> None:
        menu = self.menus[title] = self._window.menuBar().addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            else:
                self.declared[entry.id] = entry
                self._made[entry.id] = self._make(entry, menu)

    def _make(self, entry: Action, menu: QMenu) -> QAction:
        if entry.fill:
            return self._submenu(entry.text, entry.fill, menu)
        action = menu.addAction(entry.text)
        if isinstance(entry.keys, str):
            action.setShortcuts(QKeySequence.listFromString(entry.keys) if entry.keys else [])
        else:
            action.setShortcuts(entry.keys)
        if entry.tree_only:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.setCheckable(entry.checked is not None)
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(action.iconText() + (f" ({shortcut})" if shortcut else ""))
        action.triggered.connect(lambda: self._trigger(entry))
        return action

    def _submenu(self, title: str, fill: Callable[[QMenu], None], menu: QMenu) -> QAction:
        submenu = menu.addMenu(title)

        def refill() -> None:
            submenu.clear()
            fill(submenu)

        submenu.aboutToShow.connect(refill)
        return submenu.menuAction()

    def _trigger(self, entry: Action) -> None:
        if entry.run and (entry.always or self._before_each()):
            entry.run()
        self.refresh()

    def refresh(self) -> None:
        for action_id, entry in self.declared.items():
            action = self._made[action_id]
            action.setEnabled(bool(entry.enabled()))
            if entry.text_now:
                action.setText(entry.text_now())
            if entry.checked:
                action.setChecked(bool(entry.checked()))

    def tint(self) -> None:
        for action_id, entry in self.declared.items():
            if entry.icon:
                self._made[action_id].setIcon(icons.icon(entry.icon))

    @property
    def for_tree(self) -> list[QAction]:
        return [self._made[entry.id] for entry in self.declared.values() if entry.tree_only]
