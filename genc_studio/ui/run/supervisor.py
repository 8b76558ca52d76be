"""What runs and batches share: a child process, the question of consent, and the offer of weights."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer

from genc_studio.runtime.run_job import Circumstances, Consent
from genc_studio.runtime.setup import Setup
from genc_studio.runtime.worker import Done, Job, Missing, Report
from genc_studio.ui.page import Page
from genc_studio.ui.run.child import Child
from genc_studio.ui.run.consent import MOST_LISTED, ask_consent
from genc_studio.ui.run.weights_offer import WeightsOffer
from genc_studio.ui.safety.policies import safety_of
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace

Refused = frozenset[str]


def setup_of(session: Session) -> Setup:
    return Setup.stored()._replace(allow=session.run_input.allowed)


def circumstances_of(session: Session, refused: Refused) -> Circumstances:
    given = session.run_input
    return Circumstances(
        setup_of(session), safety_of(session) if given.scored and not given.remote else None, refused
    )


class Supervisor(QObject):
    def __init__(self, workspace: Workspace, weights: WeightsOffer, repaint_ms: int) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.weights = weights
        self.running: Page | None = None
        self._consent: Consent | None = None
        self._ask: Callable[[Consent], None] = lambda _: None
        self.child = Child(self)
        self.child.reported.connect(self._receive)
        # Reports can come much faster than the panes can be redrawn.
        self._repaint = QTimer(self, singleShot=True, interval=repaint_ms)
        self._repaint.timeout.connect(lambda: self.running and self._announce(self.running.session))
        workspace.page_closing.connect(self._forget)

    def stop(self) -> None:
        if self.running:
            self.child.kill()
            self._end("Stopped.")

    def shut_down(self) -> None:
        self.stop()
        self.child.kill()

    def _launch(self, page: Page, job: Job, refused: Refused, again: Callable[[Refused], None]) -> None:
        """`again` starts the same work once the user has been asked for consent."""
        self.running, self._consent = page, None
        self._ask = partial(self._ask_consent, page, refused, again)
        self.child.start(job)
        self._workspace.run_state_changed.emit()

    def _take(self, session: Session, report: Report) -> None:
        raise NotImplementedError

    def _announce(self, session: Session) -> None:
        raise NotImplementedError

    def _conclude(self, session: Session, reason: str | None) -> None:
        raise NotImplementedError

    def _receive(self, report: Report) -> None:
        if (page := self.running) is None:
            return
        if isinstance(report, Done):
            self._end(
                report.error
                or (self._consent and "Nothing has run: the computation needs your consent first.")
            )
            if self._consent:
                QTimer.singleShot(0, page, partial(self._ask, self._consent))
        elif isinstance(report, Consent):
            self._consent = report
        elif isinstance(report, Missing):
            self.weights.offer(report.weights)
        else:
            self._take(page.session, report)
            if not self._repaint.isActive():
                self._repaint.start()

    def _ask_consent(
        self, page: Page, refused: Refused, again: Callable[[Refused], None], consent: Consent
    ) -> None:
        self._workspace.setCurrentWidget(page)
        given = page.session.run_input
        if (allowed := ask_consent(page, consent, remote=bool(given.remote))) is not None:
            given.allowed += consent.wanted[:MOST_LISTED] if allowed else ()
            again(refused.union(() if allowed else consent.wanted))

    def _end(self, reason: str | None) -> None:
        page, self.running = self.running, None
        if page is not None:
            self._conclude(page.session, reason)
            self._announce(page.session)
        self._workspace.run_state_changed.emit()

    def _forget(self, page: Page) -> None:
        if page is self.running:
            self.stop()
