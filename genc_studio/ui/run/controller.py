"""Starting and stopping runs, and carrying their reports to the session."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject, QTimer

from genc_studio.errors import StudioError
from genc_studio.inference.weights import SCORER
from genc_studio.runtime.encode import encode
from genc_studio.runtime.records import Outcome
from genc_studio.runtime.setup import Setup
from genc_studio.runtime.value import from_json, from_python
from genc_studio.runtime.worker import Consent, Done, Missing, Report, RunJob, Updates
from genc_studio.ui.page import Page
from genc_studio.ui.run.child import Child
from genc_studio.ui.run.consent import MOST_LISTED, ask_consent
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.run.run_input import JSON, NO_ARGUMENT, NO_CALL, RunInput
from genc_studio.ui.run.weights_offer import WeightsOffer
from genc_studio.ui.workspace import Workspace

_REPAINT_INTERVAL_MS = 30


class RunController(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.running: Page | None = None
        self._refused: frozenset[str] = frozenset()
        self._consent: Consent | None = None
        self.child = Child(self)
        self.child.reported.connect(self._receive)
        self.weights = WeightsOffer(workspace)
        self.weights.installed.connect(self.run_again)
        # Reports can come much faster than the panes can be redrawn.
        self._repaint = QTimer(self, singleShot=True, interval=_REPAINT_INTERVAL_MS)
        self._repaint.timeout.connect(self._announce)
        workspace.page_closing.connect(self._forget)

    def start(self, page: Page | None = None, refused: frozenset[str] = frozenset()) -> None:
        page = page or self._workspace.page
        assert page is not None
        self.stop()
        session, given = page.session, page.session.run_input
        session.results = results = RunResults(session.document.buffer)
        try:
            setup = Setup.stored()._replace(allow=given.allowed)
            remote = setup.executors.get(given.remote, given.remote) or None
            job = RunJob(
                results.buffer.read(),
                _argument(given),
                given.mode != NO_CALL,
                given.scored,
                setup,
                remote,
                refused,
            )
        except StudioError as error:
            results.end(str(error))
        else:
            results.scoring = given.scored and SCORER.installed and not remote
            results.remote = bool(remote)
            self._refused, self._consent = refused, None
            self.running = page
            self.child.start(job)
            self._workspace.run_state_changed.emit()
        session.results_changed.emit()

    def stop(self) -> None:
        if self.running:
            self.child.kill()
            self._end("Stopped.")

    def shut_down(self) -> None:
        self.stop()
        self.child.kill()
        self.weights.cancel()

    def _receive(self, report: Report) -> None:
        page = self.running
        if page is None or (results := page.session.results) is None:
            return
        if isinstance(report, Done):
            self._end(
                report.error
                or ("Nothing has run: the computation needs your consent first." if self._consent else None)
            )
            if self._consent:
                QTimer.singleShot(0, page, partial(self._ask, page, self._consent))
            return
        if isinstance(report, Updates):
            results.update(report.nodes)
        elif isinstance(report, Consent):
            self._consent = report
        elif isinstance(report, Missing):
            self.weights.offer(report.weights)
        elif isinstance(report, Outcome):
            results.outcome = report
        if not self._repaint.isActive():
            self._repaint.start()

    def _ask(self, page: Page, consent: Consent) -> None:
        self._workspace.setCurrentWidget(page)
        asked = consent.wanted[:MOST_LISTED]
        if (allowed := ask_consent(page, consent, remote=bool(page.session.run_input.remote))) is not None:
            page.session.run_input.allowed += asked if allowed else ()
            self.start(page, self._refused.union(() if allowed else consent.wanted))

    def _announce(self) -> None:
        if self.running:
            self.running.session.results_changed.emit()

    def _end(self, reason: str | None) -> None:
        page, self.running = self.running, None
        if page is not None and page.session.results is not None:
            page.session.results.end(reason)
            page.session.results_changed.emit()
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

    def _forget(self, page: Page) -> None:
        if page is self.running:
            self.stop()


def _argument(given: RunInput) -> bytes | None:
    if given.mode in (NO_ARGUMENT, NO_CALL):
        return None
    return encode(from_json(given.text) if given.mode == JSON else from_python(given.text))
