"""The Edit menu's commands for a computation that is shown as a program."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QMenu

from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.edit_commands import EditCommands
from genc_studio.ui.tree.items import Item

_WRAPPERS = {
    "&Chain": "serial_chain",
    "&Fallback": "fallback",
    "&Map": "parallel_map",
    "&Repeat Loop": "repeat",
    "&While Loop": "while",
}


class ProgramCommands(EditCommands):
    """On a program's rows, Add offers steps in place of raw fields."""

    def program(self) -> Menu:
        in_program = self._when(self._is_understood)
        return [
            Action(
                "edit.replace",
                "Replace With…",
                partial(self._offer_starters, replacing=True),
                "Ctrl+Shift+H",
                enabled=in_program,
            ),
            Action("edit.wrap", "Wrap &In", fill=self._fill_wrappers, enabled=in_program),
            Action(
                "edit.rename",
                "Rename Variable…",
                self._rename,
                "Ctrl+F2",
                enabled=self._when(self._has_variable),
            ),
        ]

    def _is_understood(self, item: Item) -> bool:
        return item.is_program and self._tree.session.checks.analysis is not None

    def _has_variable(self, item: Item) -> bool:
        if not self._is_understood(item):
            return False
        from genc_studio.ui.authoring.editing import binder_of_row

        return binder_of_row(self._tree) is not None

    def _pop_up_additions(self) -> None:
        if self._is_understood(self._item):
            self._offer_starters(replacing=False)
        else:
            super()._pop_up_additions()

    def _offer_starters(self, *, replacing: bool) -> None:
        from genc_studio.ui.authoring.editing import offer_starters

        offer_starters(self._tree, replacing=replacing)

    def _fill_wrappers(self, menu: QMenu) -> None:
        from genc_studio.ui.authoring.editing import wrap

        for title, uri in _WRAPPERS.items():
            menu.addAction(title, partial(wrap, self._tree, uri))

    def _rename(self) -> None:
        from genc_studio.ui.authoring.editing import rename

        rename(self._tree)
