"""The Run menu. The machinery behind it loads on the first run."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.workspace import Workspace

if TYPE_CHECKING:
    from genc_studio.ui.run.batches import BatchController
    from genc_studio.ui.run.controller import RunController
    from genc_studio.ui.run.errands import Errands


class RunCommands:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._controller: RunController | None = None
        self._batches: BatchController | None = None
        self._errands: Errands | None = None
        workspace.page_added.connect(lambda page: page.session.binding_wanted.connect(self._bind))

    @property
    def controller(self) -> RunController:
        if self._controller is None:
            from genc_studio.ui.run.controller import RunController

            self._controller = RunController(self._workspace)
        return self._controller

    @property
    def batches(self) -> BatchController:
        if self._batches is None:
            from genc_studio.ui.run.batches import BatchController

            self._batches = BatchController(self._workspace, self.controller)
        return self._batches

    @property
    def errands(self) -> Errands:
        if self._errands is None:
            from genc_studio.ui.run.errands import Errands

            self._errands = Errands(self._workspace, self.controller.weights)
        return self._errands

    def can_run(self) -> bool:
        return bool(self._workspace.session and self._workspace.session.is_computation)

    def is_running_here(self) -> bool:
        """Scores that are still arriving do not count."""
        run = self._workspace.results
        return bool(run and run.active and not run.outcome)

    def is_paused(self) -> bool:
        return bool(self._workspace.results and self._workspace.results.pause)

    def can_pause(self) -> bool:
        run = self._workspace.results
        return self.is_running_here() and not self.is_paused() and bool(run and run.debugged)

    def menu(self) -> Menu:
        def can_start() -> object:
            return self.can_run() or (
                self._workspace.session and self._workspace.session.is_embedding_request
            )

        def has_trace() -> object:
            return (run := self._workspace.results) and run.nodes and not run.active and not run.partial

        return [
            Action(
                "run.start",
                "&Run",
                self._run,
                "F5; Ctrl+R",
                "run",
                can_start,
                text_now=lambda: "&Continue" if self.is_paused() else "&Run",
            ),
            Action("run.again", "R&e-run", self._run_again, "Ctrl+F5; Ctrl+Shift+R", "again", self.can_run),
            Action("run.stop", "&Stop", self._stop, "Shift+F5", "stop", self._busy, always=True),
            None,
            Action(
                "run.dataset",
                "Run on a &Dataset…",
                lambda: self.batches.choose(),
                "Ctrl+Shift+I",
                enabled=self.can_run,
            ),
            Action("run.trace", "Save &Trace…", self._save_trace, enabled=has_trace),
            None,
            Action(
                "run.bind",
                "&Bind This Model…",
                self._bind_current,
                enabled=lambda: (page := self._workspace.page) and page.tree.unbound_uri is not None,
            ),
            Action(
                "run.check", "Check Safet&y…", self.check_text, "Ctrl+K", enabled=lambda: self._workspace.page
            ),
            Action("run.setup", "&Models and Functions…", partial(self.show_settings, "Models")),
        ]

    def go(
        self,
        motion: str = "continue",
        *,
        reuse: bool = False,
        target: int | None = None,
        alone: int | None = None,
    ) -> None:
        """Moves a paused run on, or else starts one."""
        from genc_studio.runtime.debugging import Motion
        from genc_studio.ui.run.controller import Plan

        plan = Plan(reuse, Motion(motion), target, alone)
        if self.is_paused() and alone is None:
            self.controller.proceed(plan)
        else:
            self.controller.start(plan)

    def pause(self) -> None:
        from genc_studio.runtime.debugging import Motion
        from genc_studio.ui.run.controller import Plan

        self.controller.proceed(Plan(motion=Motion.INTO))

    def _run(self) -> None:
        if (session := self._workspace.session) and not session.is_computation:
            session.run_wanted.emit()
        else:
            self.go()

    def _run_again(self) -> None:
        self.controller.stop()
        self.go(reuse=True)

    def _busy(self) -> RunController | BatchController | None:
        return next((each for each in (self._controller, self._batches) if each and each.running), None)

    def _stop(self) -> None:
        if busy := self._busy():
            busy.stop()

    def check_text(self) -> None:
        """Starts with the selected row's text or result, if it has one."""
        from genc_studio.ui.safety.check_dialog import CheckDialog, text_on_row

        if page := self._workspace.page:
            CheckDialog(page, page.session, self.errands, text_on_row(page)).open()

    def choose_scorer(self) -> None:
        from genc_studio.ui.safety.scorer_dialog import ScorerDialog

        if ScorerDialog(QApplication.activeModalWidget() or self._workspace, self.errands).ask():
            self._workspace.setup_changed.emit()

    def _save_trace(self) -> None:
        from genc_studio.ui.run.traces import save_trace_of

        if self._workspace.page:
            save_trace_of(self._workspace.page)

    def _bind_current(self) -> None:
        if (page := self._workspace.page) and (uri := page.tree.unbound_uri) is not None:
            self._bind(uri)

    def _bind(self, uri: str) -> None:
        from genc_studio.ui.run.binding_form import BindingForm

        if BindingForm(self._workspace, uri).ask():
            self._workspace.setup_changed.emit()
            self.controller.run_again()

    def show_settings(self, tab: str = "General") -> None:
        from genc_studio.ui.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self._workspace, self.choose_scorer, tab)
        dialog.exec()
        dialog.deleteLater()
        self._workspace.setup_changed.emit()

    def shut_down(self) -> None:
        for each in (self._errands, self._batches, self._controller):
            if each:
                each.shut_down()
