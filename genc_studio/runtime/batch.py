"""One computation on many inputs, each in a run of its own."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, islice
from queue import SimpleQueue
from typing import NamedTuple

from genc_studio.errors import StudioError
from genc_studio.runtime.failure import Code
from genc_studio.runtime.host import Host
from genc_studio.runtime.records import Error, Outcome, Safety, worst_safety
from genc_studio.runtime.run import run
from genc_studio.runtime.value import Value

# A finished run holds its values in cycles.
_ROWS_BETWEEN_COLLECTIONS = 500


class RowResult(NamedTuple):
    # From 0.
    position: int
    outcome: Outcome
    # Of each model call that was kept.
    safeties: tuple[Safety, ...]

    @property
    def safety(self) -> Safety | None:
        return worst_safety(self.safeties)


def run_batch(
    computation: Value,
    rows: Iterable[tuple[int, Value | StudioError]],
    new_host: Callable[[], Host],
    width: int,
) -> Generator[tuple[RowResult, Host]]:
    """Gives rows as they finish. Closing it stops those under way."""
    finished: SimpleQueue[Future[tuple[RowResult, Host]]] = SimpleQueue()
    under_way: set[Host] = set()
    rows, turns = iter(rows), threading.Lock()
    threads = ThreadPoolExecutor(width, "row")
    try:
        for done in count(1):
            for position, given in islice(rows, width - len(under_way)):
                under_way.add(host := new_host())
                host.turns = turns
                threads.submit(_run_row, computation, position, given, host).add_done_callback(finished.put)
            if not under_way:
                return
            result, host = finished.get().result()
            under_way.remove(host)
            yield result, host
            if not done % _ROWS_BETWEEN_COLLECTIONS:
                gc.collect()
    finally:
        for host in under_way:
            host.stop.set()
        threads.shutdown(wait=False)


def _run_row(
    computation: Value, position: int, given: Value | StudioError, host: Host
) -> tuple[RowResult, Host]:
    if isinstance(given, StudioError):
        outcome = Outcome(None, Error(Code.INVALID_ARGUMENT, str(given), None, ""), 0)
    else:
        outcome = run(computation, given, host)
    if host.screen:
        host.screen.finish()
    return RowResult(position, outcome, tuple(host.trace.safeties())), host
