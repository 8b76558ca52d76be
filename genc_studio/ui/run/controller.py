"""Starting, steering and stopping runs, and carrying their reports to the session."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from genc_studio.errors import StudioError
from genc_studio.inference.weights import SCORER
from genc_studio.runtime.answers import Reuse, newest_answers
from genc_studio.runtime.debugging import Go, Motion, Pause, Watch
from genc_studio.runtime.records import Outcome
from genc_studio.runtime.run_job import RunJob, Updates
from genc_studio.runtime.stand_ins import StandIns
from genc_studio.runtime.worker import Report
from genc_studio.safety.choice import BUILTIN, same_policy
from genc_studio.ui import dialogs
from genc_studio.ui.dialogs import Button
from genc_studio.ui.page import Page
from genc_studio.ui.run.alone import job_for_part
from genc_studio.ui.run.arguments import argument_of
from genc_studio.ui.run.marks import offset_in
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.run.run_input import NO_CALL
from genc_studio.ui.run.supervisor import Refused, Supervisor, circumstances_of
from genc_studio.ui.run.weights_offer import WeightsOffer
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer


class Plan(NamedTuple):
    """Nodes are given by their keys."""

    reuse: bool = False
    motion: Motion = Motion.CONTINUE
    target: int | None = None
    alone: int | None = None


class RunController(Supervisor):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, WeightsOffer(workspace), repaint_ms=30)
        self._results = RunResults(Buffer())
        self.weights.installed.connect(self.run_again)
        workspace.page_added.connect(self._follow_marks)
        for page in workspace.pages:
            self._follow_marks(page)

    def _follow_marks(self, page: Page) -> None:
        page.session.marks_changed.connect(partial(self._send_marks, page))

    def start(
        self, plan: Plan | None = None, page: Page | None = None, refused: Refused = frozenset()
    ) -> None:
        plan, page = plan or Plan(), page or self._workspace.page
        assert page is not None
        if self.running not in (None, page) and not self._may_abandon(page):
            return
        self.stop()
        session = page.session
        if session.results:
            session.results.moment = None
        session.results = self._results = results = RunResults(session.document.buffer)
        try:
            job = _job(session, plan, refused)
        except StudioError as error:
            results.end(str(error))
        else:
            results.argument, results.called, results.partial = job.argument, job.call, job.part is not None
            results.remote, results.debugged = bool(job.remote), job.watch.may_pause or job.go != Go()
            results.safety = safety = job.circumstances.safety
            results.scoring = safety is not None and (SCORER.installed or safety.scorer.target != BUILTIN)
            results.title = "one node" if job.part else "re-run" if plan.reuse else ""
            page.banners.clear("policy")
            if results.policy and (gap := results.policy.gap):
                page.banners.post("policy", gap, "warning")
            self._launch(page, job, refused, partial(self.start, plan, page))
        session.results_changed.emit()

    def _may_abandon(self, page: Page) -> bool:
        if self.running is None or self._results.outcome:
            return True
        question = f"Stop the {'paused ' * bool(self._results.pause)}run of {self.running.session.name}?"
        return (
            dialogs.ask(page, question, "Only one computation runs at a time.", Button.Cancel, Button.Yes)
            == Button.Yes
        )

    def proceed(self, plan: Plan) -> None:
        """Of a run that is paused or, with `INTO`, that is to pause."""
        assert self.running is not None
        session, results = self.running.session, self._results
        self.child.order(Go(plan.motion, offset_in(results.buffer, plan.target), results.replacement))
        results.pause = results.replacement = results.moment = None
        for node in results.nodes.values():
            node.chosen = None
        session.results_changed.emit()
        self._workspace.run_state_changed.emit()

    def run_again(self) -> None:
        session = self._workspace.session
        if (
            session
            and session.results
            and session.is_computation
            and not self.running
            and self._workspace.commit_edits()
        ):
            self.start()

    def shut_down(self) -> None:
        super().shut_down()
        self.weights.cancel()

    def _send_marks(self, page: Page) -> None:
        if page is self.running and self._results.debugged:
            self.child.order(_watch(page.session, self._results.buffer))

    def _take(self, session: Session, report: Report) -> None:
        results = self._results
        if isinstance(report, Updates):
            results.update(report.nodes)
            results.answers += report.answers
            results.amendments = report.amendments
        elif isinstance(report, Outcome):
            results.outcome = report
        elif isinstance(report, Pause):
            results.pause = report
            for frame in reversed(report.frames):
                if node := results.nodes.get(frame.offset):
                    node.chosen = frame.number
            session.select(results.node_for(session.document.root, report.frames[0].offset))
            session.results_changed.emit()
            self._workspace.run_state_changed.emit()

    def _announce(self, session: Session) -> None:
        session.results_changed.emit()

    def _conclude(self, session: Session, reason: str | None) -> None:
        self._results.end(reason)
        if self._results.nodes or self._results.outcome:
            session.remember_run(self._results)


def _watch(session: Session, buffer: Buffer) -> Watch:
    marks = session.marks
    points = {
        at: point for key, point in marks.breakpoints.items() if (at := offset_in(buffer, key)) is not None
    }
    pins = {at: value for key, value in marks.pins.items() if (at := offset_in(buffer, key)) is not None}
    return Watch(points, pins, marks.on_failure, marks.on_flag)


def _job(session: Session, plan: Plan, refused: Refused) -> RunJob:
    given, buffer = session.run_input, session.document.buffer
    circumstances = circumstances_of(session, refused)
    remote = circumstances.setup.executors.get(given.remote, given.remote) or None
    watch, go = _watch(session, buffer), Go(plan.motion, offset_in(buffer, plan.target))
    if remote and given.enforce:
        raise StudioError(
            "A remote run cannot enforce a safety policy. Run on this machine, or choose Observe."
        )
    if remote and (plan != Plan() or watch != Watch()):
        raise StudioError(
            "A remote run cannot pause, reuse answers or use pins. Run on this machine for that."
        )
    job = RunJob(buffer.read(), argument_of(given), given.mode != NO_CALL, circumstances, remote, watch, go)
    if plan.alone is not None:
        return job_for_part(session, plan.alone, job)
    if not plan.reuse:
        session.trace = None
        return job
    last = next((run for run in reversed(session.history) if not run.partial), None)
    job = job._replace(
        earlier=newest_answers(run.answers for run in session.history),
        amendments=last.amendments if last else (),
    )
    if (trace := session.trace) is None:
        return job
    if (trace.buffer.pieces, trace.argument) != (buffer.pieces, job.argument):
        return job._replace(reuse=Reuse.LACKING)
    stand_ins = StandIns(trace.recording.nodes, same_policy=same_policy(trace.safety, circumstances.safety))
    earlier = newest_answers([job.earlier, trace.answers])
    return job._replace(earlier=earlier, amendments=trace.amendments, reuse=Reuse.ALL, stand_ins=stand_ins)
