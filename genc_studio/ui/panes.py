"""The View menu, and the panes around the documents that it shows and hides."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from genc_studio import settings
from genc_studio.ui import theme
from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.bottom_panes import BottomPanes
from genc_studio.ui.inspector.pane import Inspector
from genc_studio.ui.page import TREE, VIEWS, Page
from genc_studio.ui.run.commands import RunCommands
from genc_studio.ui.tree.view import DocumentTree
from genc_studio.ui.workspace import Workspace


class Panes(QSplitter):
    def __init__(self, workspace: Workspace, runs: RunCommands) -> None:
        super().__init__(childrenCollapsible=False)
        self._workspace = workspace
        # The sizes before and after the bottom pane was given more room.
        self._lent: tuple[list[int], list[int]] = [], []
        self.inspector = Inspector(workspace)
        self.bottom = BottomPanes(workspace, runs)
        self._stack = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._stack.addWidget(workspace)
        self._stack.addWidget(self.bottom)
        self._stack.setStretchFactor(0, 1)
        self.addWidget(self._stack)
        self.addWidget(self.inspector)
        self.setStretchFactor(0, 1)
        self.reset_layout()
        self.bottom.wants_room.connect(self._make_room)
        workspace.page_added.connect(lambda page: page.tree.editors.needs_room.connect(self._edit_elsewhere))

    def search(self) -> Menu:
        def has_page() -> Page | None:
            return self._workspace.page

        def step(by: int) -> None:
            self.bottom.finder.content.matches.step(by)

        return [
            Action("go.find", "&Find and Replace", self._find, "Ctrl+F; Ctrl+H", "find", has_page),
            Action("go.next", "&Next Match", partial(step, 1), "F3", enabled=has_page),
            Action("go.previous", "&Previous Match", partial(step, -1), "Shift+F3", enabled=has_page),
            Action(
                "go.problems",
                "Pro&blems",
                partial(self.bottom.bring_up, self.bottom.problems),
                "Ctrl+Shift+M",
                enabled=has_page,
            ),
        ]

    def _find(self) -> None:
        self.bottom.bring_up(self.bottom.finder)
        self.bottom.finder.content.text.selectAll()

    def _has_view(self, name: str) -> bool:
        session = self._workspace.session
        return session is not None and (name == TREE or VIEWS[name](session))

    def _show_view(self, name: str) -> None:
        if page := self._workspace.page:
            page.show_view(name)

    def menu(self) -> Menu:
        def tree() -> DocumentTree | None:
            return self._workspace.page.tree if self._workspace.page else None

        def is_computation() -> bool:
            return bool(self._workspace.session and self._workspace.session.is_computation)

        return [
            Action(
                "view.raw",
                "&Raw Fields",
                partial(self._flip, raw=True),
                "Ctrl+E",
                enabled=is_computation,
                checked=lambda: (t := tree()) and t.raw,
            ),
            Action(
                "view.types",
                "Inferred T&ypes",
                self._flip_types,
                "Ctrl+Shift+Y",
                enabled=lambda: (t := tree()) and t.shows_program,
                checked=lambda: (t := tree()) and t.show_types,
            ),
            Action(
                "view.unset",
                "&Unset Fields",
                partial(self._flip, unset=True),
                "Ctrl+U",
                enabled=lambda: (t := tree()) and not t.shows_program,
                checked=lambda: (t := tree()) and t.show_unset,
            ),
            None,
            *(
                Action(
                    f"view.{name.lower()}",
                    name,
                    partial(self._show_view, name),
                    f"Ctrl+{number}",
                    enabled=partial(self._has_view, name),
                )
                for number, name in enumerate((TREE, *VIEWS), 1)
            ),
            None,
            Action(
                "view.run",
                "Go to Run &Input",
                self._go_to_input,
                "Ctrl+L",
                enabled=is_computation,
            ),
            Action(
                "view.bytes",
                "Go to &Bytes",
                partial(self.bottom.bring_up, self.bottom.hex_view),
                "Ctrl+B",
                enabled=tree,
            ),
            None,
            Action(
                "view.keys",
                "Reveal &Keys",
                self._flip_keys,
                enabled=lambda: (t := tree()) and t.session.mask.has_keys,
                checked=lambda: (t := tree()) and t.session.mask.revealed,
            ),
            self._toggle("view.inspector", "I&nspector", self.inspector),
            self._toggle("view.bottom", "Bottom &Panel", self.bottom),
            Action("view.reset", "Reset &Layout", self.reset_layout),
            Action("view.theme", "T&heme", fill=_fill_themes),
        ]

    def call_steps(self) -> Menu:
        def step(by: int) -> None:
            self.inspector.calls.content.step(by)

        def has_results() -> object:
            return self._workspace.session and self._workspace.session.results

        def travel(by: int) -> None:
            self.bottom.bring_up(self.bottom.timeline)
            self.bottom.timeline.content.step(by)

        def pane(name: str, text: str, keys: str) -> Action:
            return Action(
                f"run.{name}",
                text,
                partial(self.bottom.bring_up, getattr(self.bottom, name)),
                keys,
                enabled=has_results,
            )

        return [
            pane("timeline", "Time&line", "Ctrl+Shift+T"),
            pane("runs", "&Compare Runs", "Ctrl+Shift+D"),
            Action(
                "run.policy",
                "Safety Pol&icy",
                partial(self.bottom.bring_up, self.bottom.safety),
                "Ctrl+Shift+K",
                enabled=lambda: self.bottom.isTabVisible(self.bottom.indexOf(self.bottom.safety)),
            ),
            Action("run.back", "Step Bac&k in Time", partial(travel, -1), "Ctrl+[", enabled=has_results),
            Action("run.forward", "Step &Forward in Time", partial(travel, 1), "Ctrl+]", enabled=has_results),
            Action("run.previous", "&Previous Call", partial(step, -1), "Alt+Left", enabled=has_results),
            Action("run.next", "&Next Call", partial(step, 1), "Alt+Right", enabled=has_results),
        ]

    @property
    def arrangement(self) -> dict[str, Any]:
        splitters = {"across": self, "down": self._stack}
        shown = {"inspector": not self.inspector.isHidden(), "bottom": not self.bottom.isHidden()}
        return {
            **shown,
            **{name: bytes(each.saveState().toBase64().data()).decode() for name, each in splitters.items()},
        }

    def arrange(self, arrangement: dict[str, Any]) -> None:
        for name, splitter in (("across", self), ("down", self._stack)):
            splitter.restoreState(QByteArray.fromBase64(str(arrangement[name]).encode()))
        self.inspector.setHidden(not arrangement["inspector"])
        self.bottom.setHidden(not arrangement["bottom"])

    def reset_layout(self) -> None:
        self.inspector.show()
        self.bottom.show()
        self.setSizes([930, 350])
        self._stack.setSizes([440, 200])

    def _make_room(self, needed: bool) -> None:
        """What was taken is given back, unless the user has moved the splitter since."""
        above, below = sizes = self._stack.sizes()
        if needed and below < (wanted := (above + below) * 9 // 20):
            self._stack.setSizes([above + below - wanted, wanted])
            self._lent = sizes, self._stack.sizes()
        elif not needed and sizes == self._lent[1]:
            self._stack.setSizes(self._lent[0])

    def _go_to_input(self) -> None:
        results = self._workspace.results
        self.bottom.bring_up(self.bottom.debug if results and results.pause else self.bottom.run_panel)

    def _toggle(self, action_id: str, text: str, pane: QWidget) -> Action:
        return Action(
            action_id, text, lambda: pane.setVisible(pane.isHidden()), checked=lambda: not pane.isHidden()
        )

    def _flip_types(self) -> None:
        if page := self._workspace.page:
            page.tree.flip_types()

    def _flip_keys(self) -> None:
        if session := self._workspace.session:
            session.reveal_keys(not session.mask.revealed)

    def _flip(self, *, raw: bool = False, unset: bool = False) -> None:
        if page := self._workspace.page:
            page.tree.set_view(raw=page.tree.raw != raw, show_unset=page.tree.show_unset != unset)

    def _edit_elsewhere(self) -> None:
        editor = self.inspector.content.content.editor
        if editor.isHidden():
            self.bottom.bring_up(self.bottom.hex_view)
        else:
            self.inspector.show()
            editor.setFocus()
            editor.moveCursor(QTextCursor.MoveOperation.End)


def _fill_themes(menu: QMenu) -> None:
    for scheme in theme.SCHEMES:
        action = menu.addAction(f"&{scheme.title()}", partial(theme.choose, scheme))
        action.setCheckable(True)
        action.setChecked(settings.recall("theme", "system") == scheme)
