"""Asking the child process one thing, and getting one answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from genc_studio.runtime.worker import Done, Job, Missing, Report
from genc_studio.ui.run.child import Child
from genc_studio.ui.run.weights_offer import WeightsOffer

_Errand = tuple[Job, Callable[[Any], None], Callable[[str], None]]


class Errands(QObject):
    """A newer errand takes the place of one that is still waiting, and the answer to an older one is dropped."""

    def __init__(self, parent: QObject, weights: WeightsOffer) -> None:
        super().__init__(parent)
        self._weights = weights
        self._current: _Errand | None = None
        self._next: _Errand | None = None
        self.child = Child(self)
        self.child.reported.connect(self._receive)

    def ask(self, job: Job, on_answer: Callable[[Any], None], on_error: Callable[[str], None]) -> None:
        self._current, self._next = None, (job, on_answer, on_error)
        if not self.child.busy:
            self._start_next()

    def forget(self) -> None:
        self._current = self._next = None

    def shut_down(self) -> None:
        self.child.kill()

    def _start_next(self) -> None:
        self._current, self._next = self._next, None
        if self._current:
            self.child.start(self._current[0])

    def _receive(self, report: Report) -> None:
        if isinstance(report, Missing):
            self._weights.offer(report.weights)
        elif isinstance(report, Done):
            if report.error and self._current:
                self._current[2](report.error)
            if not self.child.busy:
                self._start_next()
        elif self._current:
            self._current[1](report)
