"""Inputs and results that the user changed in the debugger, kept so that a re-run is of the same run."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from genc_studio.runtime.value import Value


class Amendment(NamedTuple):
    title: str
    path: str
    number: int
    # Whether it was the result that was changed, and not the input.
    after: bool
    # A digest of what stood there.
    original: bytes
    value: bytes


class Amendments:
    """An earlier change is made again only where the same value turns up at the same call."""

    def __init__(self, computation: Value, earlier: Iterable[Amendment] = ()) -> None:
        self.recorded: list[Amendment] = []
        self.computation = computation
        self._unused: dict[tuple[str, int, bool], list[Amendment]] = {}
        for each in earlier:
            self._unused.setdefault((each.title, each.number, each.after), []).append(each)

    @property
    def expected(self) -> bool:
        return any(self._unused.values())

    def might_change(self, node: Value, number: int, *, after: bool) -> bool:
        return bool(self._unused.get((node.title, number, after)))

    def take(self, node: Value, number: int, original: bytes, *, after: bool) -> bytes | None:
        alike, digest = self._unused[node.title, number, after], sha256(original).digest()
        for each in alike:
            if each.original == digest and (each.path == node.path or self._has_moved(each)):
                alike.remove(each)
                return each.value
        return None

    def record(self, node: Value, number: int, original: bytes, value: bytes, *, after: bool) -> None:
        self.recorded.append(
            Amendment(node.title, node.path, number, after, sha256(original).digest(), value)
        )

    def _has_moved(self, amendment: Amendment) -> bool:
        nodes = self.computation.descendants()
        return not any(node.title == amendment.title and node.path == amendment.path for node in nodes)
