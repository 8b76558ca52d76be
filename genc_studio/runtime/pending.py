"""Results that are still under way, and the threads that produce them."""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue

from genc_studio.runtime.failure import Code, Failure, Halt
from genc_studio.runtime.value import Value

Settled = Value | Failure
# Past this many unfinished results the evaluator waits, so a long loop does not queue without bound.
_BACKLOG = 10_000


class Pending:
    __slots__ = ("listeners", "result")

    def __init__(self) -> None:
        self.result: Settled | None = None
        self.listeners: list[Callable[[], None]] = []


class Lane:
    """Calls that wait on the same thing, of which at most `width` run at once, in all runs together."""

    def __init__(self, name: str, width: int) -> None:
        self.name = name
        self.width = width
        self.places = threading.Semaphore(width)


class Scheduler:
    """Results settle, and their listeners run, on the evaluator's thread alone."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._unsettled = 0
        self._closed = False
        self._finished: SimpleQueue[tuple[Pending, Settled]] = SimpleQueue()
        self._ready: deque[Callable[[], None]] = deque()
        self._lanes: dict[Lane, tuple[SimpleQueue[Callable[[], None] | None], list[threading.Thread]]] = {}

    def promise(self) -> Pending:
        self._unsettled += 1
        return Pending()

    def settle(self, pending: Pending, result: Settled) -> None:
        self._unsettled -= 1
        self.announce(pending, result)

    def announce(self, pending: Pending, result: Settled) -> None:
        """For one that was not promised here, and so is never waited for at the end."""
        pending.result = result
        self._ready += pending.listeners
        pending.listeners = []

    def after(self, awaited: Sequence[Pending], action: Callable[[], None]) -> None:
        """All of `awaited`, which is not empty, are still unsettled."""
        remaining = len(awaited)

        def count_down() -> None:
            nonlocal remaining
            remaining -= 1
            if not remaining:
                action()

        for pending in awaited:
            pending.listeners.append(count_down)

    def submit(self, lane: Lane, work: Callable[[], Settled], pending: Pending) -> None:
        jobs, threads = self._lanes.setdefault(lane, (SimpleQueue(), []))
        jobs.put(lambda: self._finished.put((pending, work())))
        if len(threads) < lane.width:
            # Unlike those of ThreadPoolExecutor, a daemon thread stuck in a call does not block the exit.
            threads.append(
                threading.Thread(target=self._serve, args=(lane, jobs), name=lane.name, daemon=True)
            )
            threads[-1].start()

    def _serve(self, lane: Lane, jobs: SimpleQueue[Callable[[], None] | None]) -> None:
        while job := jobs.get():
            with lane.places:
                if not (self._stop.is_set() or self._closed):
                    job()

    def catch_up(self) -> None:
        self.wait_while(lambda: self._unsettled > _BACKLOG or not self._finished.empty())

    def finish(self) -> None:
        """Calls whose results nothing uses still run."""
        self.wait_while(lambda: self._unsettled > 0)

    def close(self) -> None:
        self._closed = True
        for jobs, threads in self._lanes.values():
            for _ in threads:
                jobs.put(None)

    def wait_while(self, unfinished: Callable[[], bool]) -> None:
        while True:
            while self._ready:
                self._ready.popleft()()
            if self._stop.is_set():
                raise Halt(Code.CANCELLED, "The run was stopped.")
            if not unfinished():
                return
            with contextlib.suppress(Empty):
                self.settle(*self._finished.get(timeout=0.05))
