"""Passing over what two long lists have in common by comparing bytes, so that the work follows the changes."""

from __future__ import annotations

from collections.abc import Generator, Hashable, Iterator, Sequence
from typing import NamedTuple

from genc_studio.document.nodes import ListNode
from genc_studio.wire.buffer import Buffer

# Lists are in step again where this many elements in a row are equal.
_IN_A_ROW = 8
# How many elements to look ahead for that, in turn. Lists within the first are not split at all.
_WHOLE = 2000
_WINDOWS = (32, 256, 2048, 16_384, 131_072)
_LARGEST_STEP = 256 << 10


class Stretch(NamedTuple):
    positions: range
    prints: Sequence[Hashable]


def common_length(left: Buffer, right: Buffer) -> Generator[None, None, int]:
    """Of the bytes that both begin with. It pauses often."""
    done, step, most = 0, 1024, min(left.size, right.size)
    # What an edit left alone need not be read.
    if most and left.address_of(0) == right.address_of(0):
        done = min(end - start for _, start, end in (left.pieces[0], right.pieces[0]))
    while done < most:
        a, b = (each.read(done, min(done + step, most)) for each in (left, right))
        if a != b:
            return done + len(a) - ((int.from_bytes(a) ^ int.from_bytes(b)).bit_length() + 7) // 8
        done, step = done + len(a), min(2 * step, _LARGEST_STEP)
        yield None
    return most


def unlike_stretches(ours: ListNode, theirs: ListNode) -> Iterator[tuple[Stretch, Stretch] | None]:
    """Outside these, the lists have equal elements in the same order. None is a chance to pause."""
    left, right = range(len(ours)), range(len(theirs))
    while left or right:
        alike = (yield from _alike(ours, theirs, left.start, right.start)) if left and right else 0
        left, right = left[alike:], right[alike:]
        a, b = list[Hashable](), list[Hashable]()
        for window in (_WHOLE,) if max(len(left), len(right)) <= _WHOLE else _WINDOWS:
            for side, positions, prints in ((ours, left[:window], a), (theirs, right[:window], b)):
                while len(prints) < len(positions):
                    prints += side.fingerprints(positions[len(prints) :])
                    yield None
            if window != _WHOLE and (found := (yield from _back_in_step(a, b, len(right) - len(left)))):
                a, b = a[: found[0]], b[: found[1]]
                break
        yield Stretch(left[: len(a)], a), Stretch(right[: len(b)], b)
        left, right = left[len(a) :], right[len(b) :]


def _alike(ours: ListNode, theirs: ListNode, left: int, right: int) -> Generator[None, None, int]:
    """How many elements from these positions on lie wholly in equal bytes."""
    firsts = ours.span_of(left), theirs.span_of(right)
    if firsts[0].tag != firsts[1].tag or type(firsts[0]) is not type(firsts[1]):
        return 0
    rests = (
        side.revision.buffer.slice(span.start, (span.parent or span).body_end)
        for side, span in zip((ours, theirs), firsts, strict=True)
    )
    length = yield from common_length(*rests)
    counts = []
    for side, position, first in zip((ours, theirs), (left, right), firsts, strict=True):
        end = max(side.count_before(first.start + length), position)
        counts.append(end - position - (end > position and side.span_of(end - 1).end > first.start + length))
    return min(counts)


def _back_in_step(
    a: list[Hashable], b: list[Hashable], growth: int
) -> Generator[None, None, tuple[int, int] | None]:
    """The nearest places from which both go on alike; of equally near ones, those that explain the `growth`."""
    first_in_b: dict[int, int] = {}
    for place in range(len(b) - _IN_A_ROW + 1):
        first_in_b.setdefault(hash(tuple(b[place : place + _IN_A_ROW])), place)
        if not place % 1000:
            yield None
    best: tuple[int, int, int, int] | None = None
    for place in range(len(a) - _IN_A_ROW + 1):
        if best and place > best[0]:
            break
        if (other := first_in_b.get(hash(tuple(a[place : place + _IN_A_ROW])))) is not None:
            found = max(place, other), abs(growth + place - other), place, other
            best = min(best or found, found)
        if not place % 1000:
            yield None
    # It always moves on, though equal elements may be framed in different ways and so not pass as equal bytes.
    return best and ((best[2], best[3]) if best[0] else (_IN_A_ROW, _IN_A_ROW))
