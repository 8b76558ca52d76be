"""Long work in short slices on the event loop. A thread would hold the interpreter's lock, and stall painting."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from genc_studio.errors import StudioError
from genc_studio.progress import read_head

_SLICE = 0.008
_REPORT_INTERVAL = 0.15


class Job(QObject):
    # What the work has yielded since the last time, without the Nones that are only pauses.
    advanced = Signal(object)
    # With the reason, if it failed.
    ended = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._work: Iterator[Any] | None = None
        self._found: list[Any] = []
        self._report_at = 0.0
        # How far through a large file the work has got, or 0.
        self.share_read = 0.0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._work_a_slice)

    @property
    def running(self) -> bool:
        return self._work is not None

    def start(self, work: Callable[[], Iterator[Any]]) -> None:
        def begun() -> Iterator[Any]:
            yield from work()

        self._work, self._found, self._report_at = begun(), [], 0.0
        self.share_read = 0.0
        self._timer.start()

    def stop(self) -> None:
        self._work = None
        self._timer.stop()

    def _work_a_slice(self) -> None:
        work, reason = self._work, ""
        deadline, read_head.share = perf_counter() + _SLICE, self.share_read
        try:
            for result in work or ():
                if result is not None:
                    self._found.append(result)
                if perf_counter() > deadline:
                    self.share_read = read_head.share
                    if deadline > self._report_at:
                        self._report()
                    return
        except StudioError as error:
            reason = str(error)
        self.stop()
        self._report()
        self.ended.emit(reason)

    def _report(self) -> None:
        found, self._found, self._report_at = self._found, [], perf_counter() + _REPORT_INTERVAL
        self.advanced.emit(found)
