"""Which entries of a map have which keys. The keys of a huge map would not fit in memory."""

from __future__ import annotations

from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import cached_property

from genc_studio.document.scalars import Scalar

# Stretches of positions with their keys. Given a key, it leaves out the keys of stretches that cannot hold it.
KeyBatches = Callable[[Scalar | None], Iterator[tuple[range, list[Scalar]]]]
# One search of the bytes costs about a twentieth of reading every key.
_MOST_SEARCHES = 8
_BUCKETS = 512


class MapKeys:
    def __init__(self, batches: KeyBatches) -> None:
        self._batches = batches
        # The positions of the keys that were searched for, and once `complete`, of all that are repeated.
        self._known: dict[Scalar, list[int]] = {}
        self._searches = 0
        self.complete = False
        # Pauses often. Whoever needs it done goes on where the last one stopped.
        self.work = self._find_repeated()

    def checking(self, key: Scalar) -> Iterator[None]:
        """Does the work behind `repeats`, with pauses."""
        if self.complete or key in self._known:
            return
        if self._searches < _MOST_SEARCHES:
            yield from self._search(key)
        else:
            # Not `yield from`, which would close the shared work if this one is dropped.
            for _ in self.work:
                yield None

    def repeats(self, key: Scalar) -> list[int]:
        """The positions of the entries with this key, if there are several. The last is in force."""
        deque(self.checking(key), maxlen=0)
        return positions if len(positions := self._known.get(key, [])) > 1 else []

    def positions_of(self, key: Scalar) -> list[int]:
        if key not in self._known and self._searches < _MOST_SEARCHES:
            deque(self._search(key), maxlen=0)
        if key in self._known:
            return self._known[key]
        return self.repeats(key) or ([self._last[key]] if key in self._last else [])

    @cached_property
    def overridden(self) -> list[int]:
        """Positions, in order."""
        deque(self.work, maxlen=0)
        return sorted(position for positions in self._known.values() for position in positions[:-1])

    @cached_property
    def _last(self) -> dict[Scalar, int]:
        return {
            key: n for positions, keys in self._batches(None) for n, key in enumerate(keys, positions.start)
        }

    def _search(self, key: Scalar) -> Iterator[None]:
        self._searches += 1
        found = []
        for positions, keys in self._batches(key):
            found += [n for n, other in enumerate(keys, positions.start) if other == key]
            yield None
        self._known[key] = found

    def _find_repeated(self) -> Iterator[None]:
        buckets = [array("q") for _ in range(_BUCKETS)]
        for _, keys in self._batches(None):
            for code in map(hash, keys):
                buckets[code % _BUCKETS].append(code)
            yield None
        suspects: set[int] = set()
        while buckets:
            if len(set(codes := buckets.pop())) < len(codes):
                suspects.update(code for code, times in Counter(codes).items() if times > 1)
            if len(codes) > _BUCKETS:
                yield None
        found: dict[Scalar, list[int]] = {}
        for positions, keys in self._batches(None) if suspects else ():
            for position, key in enumerate(keys, positions.start):
                if hash(key) in suspects:
                    found.setdefault(key, []).append(position)
            yield None
        self._known.update(found)
        self.complete = True
