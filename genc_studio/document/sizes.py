"""What makes a file so big: its bytes summed by field, over all the messages at one place."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from genc_studio.document.bulk import parse, parse_exactly
from genc_studio.document.node import Node, node_at
from genc_studio.document.nodes import ListNode, MessageNode, OverriddenList, RootNode
from genc_studio.document.revision import Revision
from genc_studio.document.visit import loading
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.uniform import bodies_of

_MANY = 16


class _Joined(NamedTuple):
    """Many small messages end to end. As one message, they have the same fields with the same sizes."""

    message: MessageNode
    # From an offset in it to the same byte in the file.
    origin: Callable[[int], int]

    @property
    def lists(self) -> list[ListNode]:
        return [ListNode(self.message, member.field, member.spans) for member in self.message.members]


_Parts = Callable[[], Iterator[MessageNode | _Joined | None]]


class SizeGroup:
    """Every occurrence of one field, wherever the path of field names to it is the same."""

    def __init__(self, name: str, parts: _Parts, root: Node) -> None:
        self.name = name
        self.size = 0
        self.count = 0
        self.holds_messages = False
        self.groups: dict[int, SizeGroup] = {}
        self._root = root
        self._largest: tuple[int, Callable[[], Node]] = 0, lambda: root
        self._parts = parts

    @classmethod
    def of(cls, root: MessageNode) -> SizeGroup:
        top = cls(root.field.name, lambda: iter([root]), root)
        top.size, top.count, top.holds_messages = root.body.size, 1, True
        return top

    @property
    def ranked(self) -> list[SizeGroup]:
        return sorted(self.groups.values(), key=lambda group: -group.size)

    @property
    def largest(self) -> Node:
        """The occurrence, or list, that takes the most room."""
        return self._largest[1]()

    def measure(self) -> Iterator[None]:
        """Fills `groups`, pausing often. Their sums grow as it goes."""
        self.groups = {}
        for part in self._parts():
            if isinstance(part, _Joined):
                yield from self._add_joined(part)
            elif part is not None:
                yield from loading(part)
                for child in part.children:
                    self._add_child(child)
            yield None

    def _add_child(self, child: Node) -> None:
        if isinstance(child, ListNode) and not isinstance(child, OverriddenList):
            size, count = child.occurrences.size, len(child)
        else:
            spans = (
                list(map(child.span_of, range(len(child)))) if isinstance(child, ListNode) else child.spans
            )
            size, count = sum(span.end - span.start for span in spans), len(spans)
        self._add(child, size, count, (size, lambda: child))

    def _add_joined(self, part: _Joined) -> Iterator[None]:
        message = part.message
        (index,) = message.indexes
        while not index.advance(deadline=0):
            yield None
        sizes, parsed = index.sizes(), parse(message.type, message.body.read())

        def find(each: ListNode, tag: int, size: int) -> Node:
            return node_at(
                self._root, part.origin(each.occurrences.narrowed(tag)[sizes[tag].index(size)].start)
            )

        for each in part.lists:
            field = each.field
            size, tag = max((max(sizes[tag], default=0), tag) for tag in field.tags)
            count = len(getattr(parsed, field.name) if len(field.tags) > 1 else each.occurrences)
            self._add(
                each,
                sum(sum(sizes[tag]) for tag in field.tags),
                count,
                (size, partial(find, each, tag, size)),
            )

    def _add(self, node: Node, size: int, count: int, largest: tuple[int, Callable[[], Node]]) -> None:
        number = node.field.number
        if number not in self.groups:
            self.groups[number] = SizeGroup(node.field.name, partial(self._below, number), self._root)
        group = self.groups[number]
        group.size += size
        group.count += count
        group.holds_messages |= isinstance(node, MessageNode) or node.field.is_message
        if largest[0] > group._largest[0]:
            group._largest = largest

    def _below(self, number: int) -> Iterator[MessageNode | _Joined | None]:
        for part in self._parts():
            yield None
            origin = part.origin if isinstance(part, _Joined) else None
            for child in part.lists if isinstance(part, _Joined) else part.children if part else ():
                if (
                    child.field.number == number
                    and isinstance(child, ListNode)
                    and (child.field.is_message or not origin)
                ):
                    yield from _parts_of(child, origin)
                elif child.field.number == number and isinstance(child, MessageNode):
                    yield child


def _parts_of(elements: ListNode, origin: Callable[[int], int] | None) -> Iterator[MessageNode | _Joined]:
    """With an `origin`, the list lies in joined messages, and all that is below those can be joined too."""
    for positions in elements.stretches():
        data = elements.batch(positions)
        if data and (origin or (len(positions) >= _MANY and _can_be_joined(elements, data))):
            yield _joined(elements, positions, data, origin or int)
        else:
            yield from (
                each for each in map(elements.__getitem__, positions) if isinstance(each, MessageNode)
            )


def _can_be_joined(elements: ListNode, data: bytes) -> bool:
    holder = elements.batch_type
    plain = not (elements.revision.readings or holder.may_hide_faults or holder.needs_own_printer)
    extended = any(f.is_message and f.message.descriptor.is_extendable for f in holder.fields_within)
    return plain and not extended and elements.field.is_message and parse_exactly(holder, data) is not None


def _joined(elements: ListNode, positions: range, data: bytes, origin: Callable[[int], int]) -> _Joined:
    bodies = (bodies_of(elements.field.tag, data) or [])[:]
    starts = [0, *accumulate(map(len, bodies))]

    def locate(offset: int) -> int:
        number = min(bisect_right(starts, offset), len(positions)) - 1
        return origin(elements.span_of(positions[number]).body + offset - starts[number])

    message = RootNode(
        Revision(Buffer.of(b"".join(bodies)), elements.revision.catalog), elements.field.message
    )
    return _Joined(message, locate)
