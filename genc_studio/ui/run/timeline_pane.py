"""The timeline, and going back to any moment of a run."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from time import monotonic

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from genc_studio import words
from genc_studio.runtime.intrinsics import CONTROLS
from genc_studio.runtime.records import Status
from genc_studio.runtime.value import INTRINSIC, REFERENCE, Value
from genc_studio.ui.previews import one_line
from genc_studio.ui.run.marks import key_of, offset_in
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.run.timeline import Timeline, tracks_of
from genc_studio.ui.widgets import IconButton, Label, button, column, row
from genc_studio.ui.workspace import Workspace

_HINT = "Click a moment to see the tree as it was then. A pale bar is the wait for the first token."
_NAMED_BY_URI = ("model_inference", "custom_function")


def _describe(computation: Value) -> dict[int, tuple[str, bool]]:
    """Each node that does work, in the order of the tree: its title, and whether that work is other nodes'."""
    described = {}
    for node in computation.descendants():
        if node.offset is not None and node.kind != REFERENCE:
            uri = node.argument.text if node.name in _NAMED_BY_URI and node.argument else ""
            title = one_line(f"{node.name.partition('_')[0]} {uri}" if uri else node.title)
            described[node.offset] = (
                title,
                node.kind != INTRINSIC or (node.name in CONTROLS and node.name != "delegate"),
            )
    return dict(sorted(described.items()))


class TimelinePane(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._described: tuple[RunResults | None, dict[int, tuple[str, bool]]] = None, {}
        self._drawn: object = None
        # The run's time at the last report, and when that came.
        self._latest = (0.0, 0.0)
        self._length = 0.0
        self.timeline = Timeline()
        self.status = Label(meaning="dim")
        self._to_end = button("Back to the End", lambda: self._choose(math.inf, None))
        self.groups = QCheckBox("Groups too")
        self.groups.setToolTip("Also show chains, loops and other nodes that only call others")
        self.groups.toggled.connect(self._draw_afresh)
        back = IconButton("previous", "Step Back in Time (Ctrl+[)", lambda: self.step(-1))
        forward = IconButton("next", "Step Forward in Time (Ctrl+])", lambda: self.step(1))
        controls = row(back, forward, self.status, self._to_end, self.groups, margin=4)
        controls.setStretch(2, 1)
        controls.addStrut(self._to_end.sizeHint().height())
        layout = column(controls, self.timeline)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.timeline)
        self.timeline.chosen.connect(self._choose)
        self.timeline.stepped.connect(self.step)
        # Bars keep growing while a call is silent.
        self._ticker = QTimer(self, singleShot=True, interval=150)
        self._ticker.timeout.connect(self._show_run)
        workspace.results_changed.connect(self._notice_results)
        workspace.selection_changed.connect(self._show_selection)

    def showEvent(self, _event: QShowEvent) -> None:
        self._show_run()

    def hideEvent(self, _event: QHideEvent) -> None:
        # Nothing else on screen would say that the tree is in the past.
        if self._workspace.results and self._workspace.results.moment is not None:
            self._choose(math.inf, None)

    def _draw_afresh(self) -> None:
        self._drawn = None
        self._show_run()

    def _notice_results(self) -> None:
        if not (self._ticker.isActive() and self._workspace.results and self._workspace.results.active):
            self._show_run()

    def _nodes(self, results: RunResults) -> dict[int, tuple[str, bool]]:
        if self._described[0] is not results and results.nodes:
            self._described = results, _describe(results.computation)
        return self._described[1]

    def _show_run(self) -> None:
        if not self.isVisible():
            return
        results = self._workspace.results
        if results is None or not results.nodes:
            self.timeline.show_tracks(None, [], 0)
            self.status.say("No calls yet. Press F5 to run.")
            self._to_end.hide()
            self._drawn = None
            return
        if results.active or self._drawn is not results:
            self._draw(results)
            self._drawn = None if results.active else results
        moment = results.moment
        self._to_end.setVisible(moment is not None)
        self.status.say(
            _HINT if moment is None else f"The tree shows the run {words.duration(moment)} after its start."
        )
        self._show_selection()

    def _draw(self, results: RunResults) -> None:
        tracks = []
        for offset, (title, is_group) in self._nodes(results).items():
            if (node := results.nodes.get(offset)) and (self.groups.isChecked() or not is_group):
                tracks += tracks_of(
                    offset, title, [c for c in node.calls.values() if c.status != Status.WAITING]
                )
        length = max((call.started + (call.seconds or 0) for _, call in results.calls()), default=0)
        if results.active and not results.pause and not results.outcome:
            self._latest = self._latest if length == self._latest[0] else (length, monotonic())
            length += monotonic() - self._latest[1]
            self._ticker.start()
        self._length = length
        self.timeline.show_tracks(results, tracks, length)

    def _show_selection(self) -> None:
        if self.isVisible() and (page := self._workspace.page) and (results := self._workspace.results):
            self.timeline.reveal(offset_in(results.buffer, key_of(page.tree.current_item.run_node)))

    def _choose(self, moment: float, offset: int | None) -> None:
        """With NaN, the moment stays as it is."""
        session, results = self._workspace.session, self._workspace.results
        if session is None or results is None:
            return
        if not math.isnan(moment) and (results.pause or not results.active):
            results.moment = None if moment > self._length else moment
            session.results_changed.emit()
        if offset is not None:
            session.select(results.node_for(session.document.root, offset))

    def step(self, by: int) -> None:
        """To the next start or end of a call."""
        if (results := self._workspace.results) is None:
            return
        nodes = self._nodes(results)
        calls = [(offset, call) for offset, call in results.calls() if offset in nodes]
        events = sorted((c.started + after, offset) for offset, c in calls for after in {0, c.seconds or 0})
        if events:
            now = (events[-1][0] if results.moment is None else results.moment,)
            place = bisect_left(events, now) - 1 if by < 0 else bisect_right(events, (*now, math.inf))
            self._length = max(self._length, events[-1][0])
            self._choose(*events[max(place, 0)] if place < len(events) - 1 else (math.inf, events[-1][1]))
