"""What differs between two messages, by meaning: the order and form of the encoding do not count."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from genc_studio.document import edits, scalars
from genc_studio.document.alignment import align
from genc_studio.document.document import Document
from genc_studio.document.likeness import common_length, unlike_stretches
from genc_studio.document.node import FaultNode, Node, ScalarNode
from genc_studio.document.nodes import EntryNode, ListNode, MapNode, MessageNode, RootNode
from genc_studio.document.scalars import Scalar
from genc_studio.document.visit import loading
from genc_studio.errors import StudioError
from genc_studio.wire.changes import Change
from genc_studio.wire.index import Occurrences
from genc_studio.wire.varint import LEN, START_GROUP


class Difference(NamedTuple):
    """A side is None where it lacks the field or element."""

    left: Node | None
    right: Node | None
    # The messages that hold the field on each side.
    left_parent: MessageNode
    right_parent: MessageNode
    # For an element that one side lacks, where it would go in that side's list.
    place: int | None = None

    @property
    def flipped(self) -> Difference:
        return Difference(self.right, self.left, self.right_parent, self.left_parent, self.place)

    def changes_to_left(self) -> list[Change]:
        """What makes the left side as the right side is."""
        if self.right is None:
            assert self.left is not None
            return edits.remove(self.left)
        if (
            isinstance(self.right, FaultNode | ListNode)
            or isinstance(self.left, FaultNode)
            or self.right.badly_framed
        ):
            raise StudioError("Damaged bytes cannot be copied across.")
        body = self.right.body.copy()
        if self.left is not None:
            return edits.set_body(self.left, body)
        return edits.add(self.left_parent, self.right.field, [body], self.place)


_Pair = tuple[MessageNode, MessageNode]
_Step = Difference | _Pair | None


def share_type(left: Document, right: Document) -> None:
    """Two files are compared under one type, though only one of them may have had a clear one."""
    # A text file's bytes came from its type, so it keeps that.
    model, other = sorted((left, right), key=lambda document: (not document.type_name, not document.text))
    if other.text and model.text and not other.type_name and other.type.descriptor:
        from genc_studio.document.text.text_types import share_inferred_type

        share_inferred_type(model, other)
    elif not other.text:
        other.read_as(model.type, model.exceptions)


def differences(left: MessageNode, right: MessageNode) -> Iterator[Difference | None]:
    """None is a chance to pause, since long stretches may be alike."""
    stack = [
        _in_streams(left, right)
        if isinstance(left, RootNode) and isinstance(right, RootNode)
        else _in_messages(left, right)
    ]
    while stack:
        for step in stack[-1]:
            if step is None or isinstance(step, Difference):
                yield step
            else:
                stack.append(_in_messages(*step))
                break
        else:
            stack.pop()


def _in_streams(left: RootNode, right: RootNode) -> Iterator[_Step]:
    """A stream of one record compares with a single message."""
    yield from chain(loading(left), loading(right))
    sides = [
        root if root.records is None or len(root.records) != 1 else root.records[0] for root in (left, right)
    ]
    if (left.records is None) == (right.records is None):
        yield left, right
    elif any(isinstance(side, RootNode) and side.records is not None for side in sides):
        raise StudioError("One file is a stream of records, and the other is a single message.")
    else:
        assert isinstance(sides[0], MessageNode) and isinstance(sides[1], MessageNode)
        yield sides[0], sides[1]


def _in_messages(left: MessageNode, right: MessageNode) -> Iterator[_Step]:
    if left.too_deep:
        raise StudioError(left.problem)
    yield from loading(left)
    yield from loading(right)
    ours, theirs = _fields(left), _fields(right)
    for key in sorted(ours.keys() | theirs.keys()):
        a, b = ours.get(key), theirs.get(key)
        if isinstance(a, MapNode) or isinstance(b, MapNode):
            yield from _in_maps(a, b, left, right)
        elif isinstance(a, ListNode) or isinstance(b, ListNode):
            if _leftovers(a) != _leftovers(b):
                yield Difference(a, b, left, right)
            yield from _in_lists(_elements(a), _elements(b), left, right)
        else:
            yield from _compare(a, b, left, right)


def _fields(message: MessageNode) -> dict[tuple[int, int], Node]:
    def key(node: Node) -> tuple[int, int]:
        # Text cannot say whether an undeclared message is a group.
        wire_type = node.spans[0].tag & 7
        return (
            node.field.number,
            -1 if node.field.declared else LEN if wire_type == START_GROUP else wire_type,
        )

    return {key(child): child for child in message.children if not child.overridden}


def _leftovers(node: Node | None) -> tuple[list[bytes], bool]:
    """What is wrong with a packed list apart from its elements."""
    if not isinstance(node, ListNode):
        return [], False
    rests = [node.revision.buffer.read(rest.start, rest.end) for rest in node.leftovers]
    return rests, node.problem is not None


def _elements(node: Node | None) -> Sequence[Node]:
    return node if isinstance(node, ListNode) else [] if node is None else [node]


def _compare(a: Node | None, b: Node | None, left: MessageNode, right: MessageNode) -> Iterator[_Step]:
    if a is None or b is None:
        present = a or b
        yield None if isinstance(present, ScalarNode) and present.implied else Difference(a, b, left, right)
        return
    ours, theirs = a.body, b.body
    if a.badly_framed != b.badly_framed:
        yield Difference(a, b, left, right)
    elif ours.size == theirs.size and (yield from common_length(ours, theirs)) == ours.size:
        yield None
    elif isinstance(a, MessageNode) and isinstance(b, MessageNode) and a.type.name == b.type.name:
        yield a, b
    else:
        numbers = isinstance(a, ScalarNode) and isinstance(b, ScalarNode) and a.field.wire_type != LEN
        yield None if numbers and _plain(a) == _plain(b) else Difference(a, b, left, right)


def _plain(node: Node) -> bytes:
    """Without padding, and so that NaN equals itself. An absent map value is its default."""
    return scalars.encode(node.field.kind, getattr(node, "value", b""))


def _in_lists(
    ours: Sequence[Node], theirs: Sequence[Node], left: MessageNode, right: MessageNode
) -> Iterator[_Step]:
    for match in align(ours, theirs):
        if match is None:
            yield None
        elif match.in_left and match.in_right:
            yield from _compare(ours[match.left], theirs[match.right], left, right)
        elif match.in_left:
            yield Difference(ours[match.left], None, left, right, match.right)
        else:
            yield Difference(None, theirs[match.right], left, right, match.left)


def _changed_entries(a: MapNode, b: MapNode) -> Iterator[list[EntryNode | None] | None]:
    """For each key that may differ, the entries in force. None is a chance to pause."""
    # The position and fingerprint of the last entry with each key, among those that are not known to be alike.
    seen: list[dict[Scalar, tuple[int, Hashable]]] = [{}, {}]
    for pair in unlike_stretches(a, b):
        for side, last, (positions, prints) in zip((a, b), seen, pair or (), strict=False):
            done = 0
            while done < len(positions):
                keys = side.keys_from(positions[done:])
                last.update(
                    zip(keys, enumerate(prints[done : done + len(keys)], positions[done]), strict=True)
                )
                done += len(keys)
                yield None
        yield None
    for key in chain(seen[0], (key for key in seen[1] if key not in seen[0])):
        yield from chain(a.keys.checking(key), b.keys.checking(key), [None])
        if a.keys.repeats(key) or b.keys.repeats(key):
            yield [side.entry(found[-1]) if (found := side.positions_of(key)) else None for side in (a, b)]
        elif not (key in seen[0] and key in seen[1] and seen[0][key][1] == seen[1][key][1]):
            yield [
                side.entry(last[key][0]) if key in last else None
                for side, last in zip((a, b), seen, strict=True)
            ]


def _in_maps(a: Node | None, b: Node | None, left: MessageNode, right: MessageNode) -> Iterator[_Step]:
    field = (a if isinstance(a, MapNode) else b or left).field
    maps = (
        side if isinstance(side, MapNode) else MapNode(holder, field, Occurrences((), ()))
        for side, holder in ((a, left), (b, right))
    )
    for entries in _changed_entries(*maps):
        if entries is None:
            yield None
            continue
        ours, theirs = entries
        if ours is None or theirs is None:
            yield Difference(ours, theirs, left, right)
        elif ours.value_node.spans and theirs.value_node.spans:
            yield from _compare(ours.value_node, theirs.value_node, ours, theirs)
        elif _plain_entry(ours.value_node) != _plain_entry(theirs.value_node):
            yield Difference(ours, theirs, left, right)


def _plain_entry(value: Node) -> bytes:
    return value.body.read() if value.field.is_message else _plain(value)


def changes_to_match(target: MessageNode, model: MessageNode) -> list[Change]:
    """Only what differs is touched."""
    unique: dict[object, Change] = {}
    for difference in filter(None, differences(target, model)):
        for change in difference.changes_to_left():
            # Adding a oneof's member removes its rival, which is a difference of its own too.
            unique[(change.start, change.end) if change.end > change.start else object()] = change
    return list(unique.values())
