"""The tabs below the document. Each is built when it is first shown."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QTabWidget, QWidget

from genc_studio.ui import icons
from genc_studio.ui.hex_view import HexView
from genc_studio.ui.run.commands import RunCommands
from genc_studio.ui.widgets import Deferred
from genc_studio.ui.workspace import Workspace

if TYPE_CHECKING:
    from genc_studio.ui.find_pane import FindPane
    from genc_studio.ui.problems_pane import ProblemsPane
    from genc_studio.ui.run.dataset_pane import DatasetPane
    from genc_studio.ui.run.debug_pane import DebugPane
    from genc_studio.ui.run.panel import RunPanel
    from genc_studio.ui.run.runs_pane import RunsPane
    from genc_studio.ui.run.timeline_pane import TimelinePane
    from genc_studio.ui.safety.pane import SafetyPane


class BottomPanes(QTabWidget):
    # With whether the current pane is one that needs more than a few lines.
    wants_room = Signal(bool)

    def __init__(self, workspace: Workspace, runs: RunCommands) -> None:
        super().__init__(documentMode=True)
        self._workspace = workspace
        self._was_paused = False
        self.run_panel: Deferred[RunPanel] = self._add("Run", "run.panel.RunPanel")
        self.debug: Deferred[DebugPane] = self._add("Debug", "run.debug_pane.DebugPane")
        self.timeline: Deferred[TimelinePane] = self._add("Timeline", "run.timeline_pane.TimelinePane")
        self.runs: Deferred[RunsPane] = self._add("Compare Runs", "run.runs_pane.RunsPane", runs)
        self.dataset: Deferred[DatasetPane] = self._add("Dataset", "run.dataset_pane.DatasetPane", runs)
        self._for_computations = range(self.count())
        self.safety: Deferred[SafetyPane] = self._add("Safety", "safety.pane.SafetyPane", runs)
        self.hex_view = HexView(workspace)
        self.addTab(self.hex_view, "Bytes")
        self.problems: Deferred[ProblemsPane] = self._add("Problems", "problems_pane.ProblemsPane")
        self.finder: Deferred[FindPane] = self._add("Find", "find_pane.FindPane")
        self.currentChanged.connect(self._ask_for_room)
        workspace.changed.connect(self._suit_document)
        workspace.results_changed.connect(self._follow_pauses)
        workspace.problems_counted.connect(self._count_problems)
        workspace.batch_began.connect(lambda: self.bring_up(self.dataset))
        # Looking for problems waits until the first rows are on screen.
        workspace.page_added.connect(lambda: QTimer.singleShot(250, self, lambda: self.problems.content))

    def _add(self, title: str, name: str, *further: object) -> Deferred[Any]:
        module, _, kind = name.rpartition(".")

        def build() -> Any:
            return getattr(import_module(f"genc_studio.ui.{module}"), kind)(self._workspace, *further)

        self.addTab(pane := Deferred(build), title)
        return pane

    def bring_up(self, pane: QWidget) -> None:
        self.show()
        self.setCurrentWidget(pane)
        pane.setFocus()

    def _ask_for_room(self) -> None:
        self.wants_room.emit(self.currentWidget() in (self.timeline, self.runs, self.dataset, self.safety))

    def _count_problems(self, count: int) -> None:
        number = self.indexOf(self.problems)
        self.setTabText(number, f"Problems ({count:,})" if count else "Problems")
        self.setTabIcon(number, icons.icon("warning", "error") if count else QIcon())

    def _suit_document(self) -> None:
        session = self._workspace.session
        runnable, is_policy = bool(session and session.is_computation), bool(session and session.is_policy)
        safety = self.indexOf(self.safety)
        if (self.isTabVisible(0), self.isTabVisible(safety)) != (runnable, runnable or is_policy):
            stays = runnable and self.currentWidget() is self.safety
            # First, so that no pane is built only because it was next in line.
            self.setCurrentWidget(self.hex_view)
            for number in self._for_computations:
                self.setTabVisible(number, runnable)
            self.setTabVisible(safety, runnable or is_policy)
            self.setCurrentWidget(
                self.safety if is_policy or stays else self.run_panel if runnable else self.hex_view
            )

    def _follow_pauses(self) -> None:
        results = self._workspace.results
        if results and results.pause and not self._was_paused:
            self._was_paused = True
            self.show()
            self.setCurrentWidget(self.debug)
        elif self._was_paused and not (results and results.active and not results.outcome):
            self._was_paused = False
            if self.currentWidget() is self.debug:
                self.setCurrentWidget(self.run_panel)
                if page := self._workspace.page:
                    page.setFocus()
