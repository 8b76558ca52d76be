"""The Debug menu."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.run.commands import RunCommands
from genc_studio.ui.run.marks import Marks, key_of
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace


class DebugCommands:
    def __init__(self, workspace: Workspace, runs: RunCommands) -> None:
        self._workspace = workspace
        self._runs = runs

    @property
    def _session(self) -> Session:
        assert self._workspace.session is not None
        return self._workspace.session

    @property
    def _marks(self) -> Marks:
        return self._workspace.session.marks if self._workspace.session else Marks()

    @property
    def _key(self) -> int | None:
        """Of the current row, if that is a node of a program."""
        item = self._workspace.page.tree.current_item if self._workspace.page else None
        return key_of(item.run_node) if item and item.is_program else None

    def menu(self) -> Menu:
        runs = self._runs

        def on_node() -> bool:
            return self._key is not None

        def can_step() -> bool:
            return runs.can_run() and (runs.is_paused() or not runs.is_running_here())

        def step(motion: str) -> Callable[[], None]:
            return partial(runs.go, motion, reuse=True)

        def flag(name: str, text: str) -> Action:
            def flip() -> None:
                setattr(self._marks, name, not getattr(self._marks, name))
                self._session.marks_changed.emit()

            return Action(
                f"debug.{name}", text, flip, enabled=runs.can_run, checked=lambda: getattr(self._marks, name)
            )

        return [
            Action("debug.over", "Step &Over", step("over"), "F10", "step_over", can_step),
            Action("debug.into", "Step &Into", step("into"), "F11", "step_into", can_step),
            Action("debug.out", "Step O&ut", step("out"), "Shift+F11", "step_out", runs.is_paused),
            Action(
                "debug.to_here",
                "Run to &Here",
                lambda: runs.go(reuse=True, target=self._key),
                "Ctrl+F10; F4",
                enabled=lambda: on_node() and can_step(),
            ),
            Action("debug.pause", "Pau&se", runs.pause, "Shift+F6", enabled=runs.can_pause),
            None,
            Action(
                "debug.breakpoint",
                "&Breakpoint",
                self._flip_breakpoint,
                "F9",
                enabled=on_node,
                checked=lambda: self._key in self._marks.breakpoints,
            ),
            Action(
                "debug.condition",
                "Breakpoint &Condition…",
                self._edit_breakpoint,
                "Shift+F9",
                enabled=on_node,
            ),
            flag("on_failure", "Pause on a &Failure"),
            flag("on_flag", "Pause on a Safety Fla&g"),
            None,
            Action(
                "debug.alone", "Run This Node &Alone", lambda: runs.go(alone=self._key), "F7", enabled=on_node
            ),
            Action(
                "debug.pin",
                "&Pin Result",
                self._flip_pin,
                "F8",
                enabled=on_node,
                checked=lambda: self._key in self._marks.pins,
            ),
            Action("debug.pin_other", "Pin Another &Result…", self._edit_pin, "Shift+F8", enabled=on_node),
            Action(
                "debug.clear",
                "Remo&ve All Breakpoints and Pins",
                self._clear,
                "Ctrl+Shift+F9",
                enabled=lambda: self._marks.breakpoints or self._marks.pins,
            ),
        ]

    def _flip_breakpoint(self) -> None:
        from genc_studio.runtime.debugging import Breakpoint

        if (key := self._key) is not None and self._marks.breakpoints.pop(key, None) is None:
            self._marks.breakpoints[key] = Breakpoint()
        self._session.marks_changed.emit()

    def _edit_breakpoint(self) -> None:
        from genc_studio.ui.run.mark_forms import edit_breakpoint

        if (key := self._key) is not None:
            edit_breakpoint(self._workspace, self._session, key)

    def _flip_pin(self) -> None:
        if (key := self._key) is not None and self._marks.pins.pop(key, None) is None:
            ran = self._session.results.of_key(key) if self._session.results else None
            if ran is None or ran.shown.output is None:
                self._edit_pin()
            else:
                self._marks.pins[key] = ran.shown.output
        self._session.marks_changed.emit()

    def _edit_pin(self) -> None:
        from genc_studio.ui.run.mark_forms import edit_pin

        if (key := self._key) is not None:
            edit_pin(self._workspace, self._session, key)

    def _clear(self) -> None:
        self._marks.breakpoints.clear()
        self._marks.pins.clear()
        self._session.marks_changed.emit()
