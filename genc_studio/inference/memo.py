"""A cache around a function that works in batches."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")
_MOST_ENTRIES = 20_000


class Memo(Generic[Key, Result]):
    def __init__(self, work: Callable[[Sequence[Key]], Sequence[Result]]) -> None:
        self._work = work
        self._recent: OrderedDict[Key, Result] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, keys: Sequence[Key]) -> list[Result]:
        with self._lock:
            known = {key: self._recent[key] for key in keys if key in self._recent}
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(new, self._work(new), strict=True))
        with self._lock:
            for key, result in known.items():
                self._recent[key] = result
                self._recent.move_to_end(key)
            while len(self._recent) > _MOST_ENTRIES:
                self._recent.popitem(last=False)
        return [known[key] for key in keys]
