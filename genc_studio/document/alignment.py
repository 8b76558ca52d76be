"""Lining up two lists, so that an insertion shows as one, and not as a change to all that follows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from google.protobuf.message import DecodeError

from genc_studio.document import scalars
from genc_studio.document.bulk import BULK_LIMIT
from genc_studio.document.likeness import Stretch, unlike_stretches
from genc_studio.document.node import Node, ScalarNode
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.schema.types import DeclaredType

# Matching takes time with the number of pairs of equal elements. Past this, lists are compared by position.
_MOST_EQUAL_PAIRS = 5_000_000
_MOST_WEIGHED_PAIRS = 2500


class Match(NamedTuple):
    """Positions in both lists. On a side that lacks the element, it is where the element would go."""

    left: int
    right: int
    in_left: bool = True
    in_right: bool = True


def align(ours: Sequence[Node], theirs: Sequence[Node]) -> Iterator[Match | None]:
    """Leaves out elements that are known to be equal. None is a chance to pause."""
    if isinstance(ours, ListNode) and isinstance(theirs, ListNode):
        for pair in unlike_stretches(ours, theirs):
            yield from _align(ours, theirs, *pair) if pair else [None]
    elif len(ours) and len(theirs):
        yield from _align(
            ours, theirs, *(Stretch(range(len(s)), [object()] * len(s)) for s in (ours, theirs))
        )
    else:
        yield from _pair(ours, theirs, range(len(ours)), range(len(theirs)))


def _align(ours: Sequence[Node], theirs: Sequence[Node], a: Stretch, b: Stretch) -> Iterator[Match | None]:
    if len(a.prints) == len(b.prints):
        # Lists that differ only in their encoding would otherwise be lined up by that.
        for place in compress(count(), map(ne, a.prints, b.prints)):
            if _meaning(ours[a.positions[place]]) != _meaning(theirs[b.positions[place]]):
                break
            yield None
        else:
            return
    for left, right in _unlike(a.prints, b.prints, a.positions.start, b.positions.start):
        if len(left) == len(right) == 1:
            yield Match(left.start, right.start)
            continue
        # Elements whose bytes differ may still mean the same.
        meanings: tuple[list[Hashable], list[Hashable]] = [], []
        for side, positions, found in zip((ours, theirs), (left, right), meanings, strict=True):
            for position in positions if left and right else ():
                found.append(_meaning(side[position]))
                yield None
        for stretches in _unlike(*meanings, left.start, right.start) if left and right else [(left, right)]:
            yield from _pair(ours, theirs, *stretches)


def _unlike(
    a: Sequence[Hashable], b: Sequence[Hashable], a_start: int, b_start: int
) -> Iterator[tuple[range, range]]:
    shorter = min(len(a), len(b))
    head = next(compress(count(), map(ne, a, b)), shorter)
    tail = min(next(compress(count(), map(ne, reversed(a), reversed(b))), shorter), shorter - head)
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    stretches = [(0, len(a), 0, len(b))] if a or b else []
    if len(a) > 1 or len(b) > 1:
        times = Counter(a)
        if sum(map(times.__getitem__, b)) <= _MOST_EQUAL_PAIRS:
            opcodes = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
            stretches = [tuple(bounds) for kind, *bounds in opcodes if kind != "equal"]  # type: ignore[misc]
        elif len(a) == len(b):
            stretches = [(n, n + 1, n, n + 1) for n in compress(count(), map(ne, a, b))]
    for a_first, a_end, b_first, b_end in stretches:
        yield (
            range(a_start + head + a_first, a_start + head + a_end),
            range(b_start + head + b_first, b_start + head + b_end),
        )


def _meaning(node: Node) -> Hashable:
    if node.badly_framed:
        return object()
    if isinstance(node, ScalarNode):
        return hash(scalars.encode(node.field.kind, node.value))
    body = node.body
    if body.size > BULK_LIMIT:
        return object()
    if isinstance(node, MessageNode) and isinstance(node.type, DeclaredType):
        try:
            return hash(
                node.type.message_class.FromString(body.read()).SerializePartialToString(deterministic=True)
            )
        except DecodeError:
            pass
    return hash(body.read())


def _pair(ours: Sequence[Node], theirs: Sequence[Node], left: range, right: range) -> Iterator[Match]:
    """Every element of the shorter stretch is paired, with the one that it is most like."""
    flipped = len(left) > len(right)
    (few, short), (many, long) = (
        ((theirs, right), (ours, left)) if flipped else ((ours, left), (theirs, right))
    )
    weigh = len(short) != len(long) and 0 < len(short) * len(long) <= _MOST_WEIGHED_PAIRS
    traits = {position: _traits(many[position]) for position in long} if weigh else {}
    position = long.start

    def match(in_short: int, in_long: int, paired: bool) -> Match:
        return Match(in_long, in_short, True, paired) if flipped else Match(in_short, in_long, paired, True)

    for own in short:
        partner = position
        if weigh:
            mine = _traits(few[own])
            partner = max(
                range(position, long.stop - (short.stop - own) + 1), key=lambda n: len(mine & traits[n])
            )
        yield from (match(own, skipped, False) for skipped in range(position, partner))
        yield match(own, partner, True)
        position = partner + 1
    yield from (match(short.stop, skipped, False) for skipped in range(position, long.stop))


def _traits(node: Node) -> set[Hashable]:
    if not isinstance(node, MessageNode):
        text = node.body.read(0, 200)
        return {text[start : start + 3] for start in range(len(text))}
    read = node.revision.buffer.read
    return {
        read(s.start, min(s.end, s.start + 200)) for child in node.children[:50] for s in [child.spans[0]]
    }
