"""A run's own time, which stands still while the run is paused."""

from __future__ import annotations

import contextlib
from bisect import bisect_right
from collections.abc import Iterator
from time import perf_counter


class Clock:
    def __init__(self) -> None:
        began = perf_counter()
        # For each stretch of running: when it began, and what to take from the counter to get the run's time.
        self._stretches = [(began, began)]

    def at(self, counter: float) -> float:
        """The run's time for a reading of `perf_counter`."""
        place = bisect_right(self._stretches, (counter, counter)) - 1
        return counter - self._stretches[max(place, 0)][1]

    def now(self) -> float:
        return self.at(perf_counter())

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        reading = self.now()
        yield
        resumed = perf_counter()
        self._stretches.append((resumed, resumed - reading))
