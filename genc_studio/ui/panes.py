"""The View menu, and the panes around the documents that it shows and hides."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget, QWidget

from genc_studio import settings
from genc_studio.ui import icons, theme
from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.hex_view import HexView
from genc_studio.ui.inspector.pane import Inspector
from genc_studio.ui.page import TREE, VIEWS, Page
from genc_studio.ui.tree.view import DocumentTree
from genc_studio.ui.widgets import Deferred
from genc_studio.ui.workspace import Workspace

if TYPE_CHECKING:
    from genc_studio.ui.find_pane import FindPane
    from genc_studio.ui.problems_pane import ProblemsPane
    from genc_studio.ui.run.panel import RunPanel


class Panes(QSplitter):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(childrenCollapsible=False)
        self._workspace = workspace
        self.inspector = Inspector(workspace)
        self.run_panel = Deferred(self._make_run_panel)
        self.hex_view = HexView(workspace)
        self.bottom = QTabWidget(documentMode=True)
        self.bottom.addTab(self.run_panel, "Run")
        self.bottom.addTab(self.hex_view, "Bytes")
        self.finder = Deferred(self._make_finder)
        self.problems = Deferred(self._make_problems)
        self.bottom.addTab(self.problems, "Problems")
        self.bottom.addTab(self.finder, "Find")
        self._stack = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._stack.addWidget(workspace)
        self._stack.addWidget(self.bottom)
        self._stack.setStretchFactor(0, 1)
        self.addWidget(self._stack)
        self.addWidget(self.inspector)
        self.setStretchFactor(0, 1)
        self.reset_layout()
        workspace.changed.connect(self._suit_document)
        workspace.page_added.connect(self._adopt)

    def _make_run_panel(self) -> RunPanel:
        from genc_studio.ui.run.panel import RunPanel

        return RunPanel(self._workspace)

    def _make_finder(self) -> FindPane:
        from genc_studio.ui.find_pane import FindPane

        return FindPane(self._workspace)

    def _make_problems(self) -> ProblemsPane:
        from genc_studio.ui.problems_pane import ProblemsPane

        pane = ProblemsPane(self._workspace)
        pane.counted.connect(self._count_problems)
        return pane

    def _count_problems(self, count: int) -> None:
        number = self.bottom.indexOf(self.problems)
        self.bottom.setTabText(number, f"Problems ({count:,})" if count else "Problems")
        self.bottom.setTabIcon(number, icons.icon("warning", "error") if count else QIcon())

    def search(self) -> Menu:
        def has_page() -> Page | None:
            return self._workspace.page

        def step(by: int) -> None:
            self.finder.content.matches.step(by)

        return [
            Action("go.find", "&Find and Replace", self._find, "Ctrl+F; Ctrl+H", "find", has_page),
            Action("go.next", "&Next Match", partial(step, 1), "F3", enabled=has_page),
            Action("go.previous", "&Previous Match", partial(step, -1), "Shift+F3", enabled=has_page),
            Action(
                "go.problems",
                "Pro&blems",
                partial(self.bring_up, self.problems),
                "Ctrl+Shift+M",
                enabled=has_page,
            ),
        ]

    def _find(self) -> None:
        self.bring_up(self.finder)
        self.finder.content.text.selectAll()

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
                partial(self.bring_up, self.run_panel),
                "Ctrl+L",
                enabled=is_computation,
            ),
            Action(
                "view.bytes", "Go to &Bytes", partial(self.bring_up, self.hex_view), "Ctrl+B", enabled=tree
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

        return [
            Action("run.previous", "&Previous Call", partial(step, -1), "Alt+Left", enabled=has_results),
            Action("run.next", "&Next Call", partial(step, 1), "Alt+Right", enabled=has_results),
        ]

    def reset_layout(self) -> None:
        self.inspector.show()
        self.bottom.show()
        self.setSizes([930, 350])
        self._stack.setSizes([440, 200])

    def bring_up(self, pane: QWidget) -> None:
        self.bottom.show()
        self.bottom.setCurrentWidget(pane)
        pane.setFocus()

    def _toggle(self, action_id: str, text: str, pane: QWidget) -> Action:
        return Action(
            action_id, text, lambda: pane.setVisible(pane.isHidden()), checked=lambda: not pane.isHidden()
        )

    def _flip_keys(self) -> None:
        if session := self._workspace.session:
            session.reveal_keys(not session.mask.revealed)

    def _flip(self, *, raw: bool = False, unset: bool = False) -> None:
        if page := self._workspace.page:
            page.tree.set_view(raw=page.tree.raw != raw, show_unset=page.tree.show_unset != unset)

    def _suit_document(self) -> None:
        runnable = bool(self._workspace.session and self._workspace.session.is_computation)
        number = self.bottom.indexOf(self.run_panel)
        if self.bottom.isTabVisible(number) != runnable:
            self.bottom.setTabVisible(number, runnable)
            self.bottom.setCurrentWidget(self.run_panel if runnable else self.hex_view)

    def _adopt(self, page: Page) -> None:
        # Looking for problems waits until the first rows are on screen.
        QTimer.singleShot(250, self, lambda: self.problems.content)
        page.tree.editors.needs_room.connect(self._edit_elsewhere)

    def _edit_elsewhere(self) -> None:
        editor = self.inspector.content.content.editor
        if editor.isHidden():
            self.bring_up(self.hex_view)
        else:
            self.inspector.show()
            editor.setFocus()


def _fill_themes(menu: QMenu) -> None:
    for scheme in ("system", "light", "dark"):
        action = menu.addAction(f"&{scheme.title()}", partial(theme.choose, scheme))
        action.setCheckable(True)
        action.setChecked(settings.recall("theme", "system") == scheme)
