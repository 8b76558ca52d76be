"""The Run menu. The machinery behind it loads on the first run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.workspace import Workspace

if TYPE_CHECKING:
    from genc_studio.ui.run.controller import RunController


class RunCommands:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._controller: RunController | None = None
        workspace.page_added.connect(lambda page: page.session.binding_wanted.connect(self._bind))

    @property
    def controller(self) -> RunController:
        if self._controller is None:
            from genc_studio.ui.run.controller import RunController

            self._controller = RunController(self._workspace)
        return self._controller

    def menu(self) -> Menu:
        def can_run() -> object:
            session = self._workspace.session
            return session and (session.is_computation or session.is_embedding_request)

        def is_running() -> object:
            return self._controller and self._controller.running

        return [
            Action("run.start", "&Run", self._run, "F5; Ctrl+R", "run", can_run),
            Action(
                "run.stop",
                "&Stop",
                lambda: self.controller.stop(),
                "Shift+F5",
                "stop",
                is_running,
                always=True,
            ),
            None,
            Action(
                "run.bind",
                "&Bind This Model…",
                self._bind_current,
                enabled=lambda: (page := self._workspace.page) and page.tree.unbound_uri is not None,
            ),
            Action("run.setup", "&Models and Functions…", self._set_up),
        ]

    def _run(self) -> None:
        if (session := self._workspace.session) and not session.is_computation:
            session.run_wanted.emit()
        else:
            self.controller.start()

    def _bind_current(self) -> None:
        if (page := self._workspace.page) and (uri := page.tree.unbound_uri) is not None:
            self._bind(uri)

    def _bind(self, uri: str) -> None:
        from genc_studio.ui.run.binding_form import BindingForm

        if BindingForm(self._workspace, uri).ask():
            self.controller.run_again()

    def _set_up(self) -> None:
        from genc_studio.ui.run.setup_dialog import SetupDialog

        dialog = SetupDialog(self._workspace)
        dialog.exec()
        dialog.deleteLater()
        self._workspace.setup_changed.emit()

    def shut_down(self) -> None:
        if self._controller:
            self._controller.shut_down()
