"""From changes inside nested fields to splices, with the lengths above them corrected."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from genc_studio.wire.buffer import Buffer, Splice
from genc_studio.wire.span import Span

NOTHING = Buffer()


class Change(NamedTuple):
    """Replaces bytes in the body of `within`. With None there, no length is corrected."""

    within: Span | None
    start: int
    end: int
    content: Buffer = NOTHING


def to_splices(buffer: Buffer, changes: Iterable[Change]) -> list[Splice]:
    # An insertion at the end of an inner message goes before one at the same offset in its parent.
    ordered = sorted(changes, key=lambda c: (c.start, c.end, -c.within.depth if c.within else 0))
    splices = [Splice(change.start, change.end, change.content) for change in ordered]
    # Spans are made on demand, so one field may be several objects: it is known by depth and start.
    levels: dict[int, dict[int, tuple[Span, int]]] = defaultdict(dict)

    def grow(span: Span | None, growth: int) -> None:
        if span is not None:
            _, so_far = levels[span.depth].get(span.start, (span, 0))
            levels[span.depth][span.start] = span, so_far + growth

    for change, splice in zip(ordered, splices, strict=True):
        grow(change.within, splice.growth)
    for depth in range(max(levels, default=0), 0, -1):
        if depth == 1:
            # Only the records of a stream, which are at this depth, ask for their new body.
            splices.sort(key=_place)
        framing = []
        for span, growth in levels[depth].values():
            around = span.reframe(buffer, growth, partial(_new_body, buffer, span, splices))
            framing += around
            grow(span.parent, growth + sum(splice.growth for splice in around))
        splices += framing
    return sorted(splices, key=_place)


def _place(splice: Splice) -> tuple[int, int]:
    return splice.start, splice.end


def _new_body(buffer: Buffer, span: Span, splices: list[Splice]) -> Buffer:
    first = bisect_left(splices, (span.body, span.body), key=_place)
    last = bisect_right(splices, (span.body_end, span.body_end), key=_place)
    inside = [Splice(start - span.body, end - span.body, new) for start, end, new in splices[first:last]]
    return buffer.slice(span.body, span.body_end).spliced(inside)
