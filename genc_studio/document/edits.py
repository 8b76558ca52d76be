"""Edits as users mean them, each turned into changes to the bytes. Nothing here alters a document."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from genc_studio.document import scalars
from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode, MapNode, MessageNode, OverriddenList, RootNode
from genc_studio.document.revision import Revision
from genc_studio.document.scalars import Scalar
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field
from genc_studio.wire.blocks import FIELDS
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.index import Index
from genc_studio.wire.span import Span, frame
from genc_studio.wire.varint import (
    FIXED_WIDTH,
    LEN,
    VARINT,
    encode_field,
    read_varint,
)


def set_value(node: Node, value: Scalar) -> list[Change]:
    # NaN and -0.0 are why values are compared by their bytes.
    encoded = scalars.encode(node.field.kind, value)
    if isinstance(node, ScalarNode) and scalars.encode(node.field.kind, node.value) == encoded:
        return []
    return set_body(node, Buffer.of(encoded))


def set_body(node: Node, body: Buffer) -> list[Change]:
    """Replaces what lies after the tag and length."""
    if isinstance(node, ListNode):
        raise StudioError(f"{node.field.name} is a list. Choose one of its elements.")
    if node.parent is None and isinstance(node, MessageNode) and node.layout is not FIELDS:
        raise StudioError("This is a stream. Choose one of its records.")
    if node.parent is not None and node.field.kind != "bytes":
        check_body(node.field, body)
    if isinstance(node, UnsetNode):
        changes = add(node.parent, node.field, [body])
    else:
        first, *others = node.spans
        # The new body is whole, so a length that promised more is corrected too.
        if first.missing:
            whole = Change(first.parent, first.start, first.end, first.sibling(body))
        else:
            whole = Change(first, first.body, first.body_end, body)
        changes = [whole, *_cut(others)]
    if isinstance(node, EntryNode):
        changes += _rekey(node, key_of(node.parent.parent, node.field, body))
    elif isinstance(node.parent, EntryNode) and node.field.number == 1 and not node.overridden:
        changes += _rekey(node.parent, scalars.decode(node.field.kind, body.read()))
    return changes


def check_body(field: Field, body: Buffer) -> None:
    """Refuses bytes that would damage the file, or that protobuf would refuse in this field."""
    if field.is_message:
        index = Index(body, Span.bare(0, body.size))
        index.advance()
        if not index.intact:
            raise StudioError(
                f"These bytes are not a message. {index.damage or 'The last field is cut short.'}"
            )
    elif field.kind == "string":
        if isinstance(scalars.decode("string", body.read()), bytes):
            raise StudioError(f"{field.name} is a string, and these bytes are not UTF-8 text.")
    elif field.wire_type == VARINT:
        try:
            whole = read_varint(body.read(0, 10))[1] == body.size
        except (IndexError, ValueError):
            whole = False
        if not whole:
            raise StudioError(f"{field.name} holds one varint, which these bytes are not.")
    elif field.wire_type != LEN and body.size != FIXED_WIDTH[field.wire_type]:
        raise StudioError(f"{field.name} holds {FIXED_WIDTH[field.wire_type]} bytes, not {body.size:,}.")


def default_body(message: MessageNode, field: Field) -> Buffer:
    """What a newly added field or element holds."""
    if field.is_map:
        value = field.message.by_number[2]
        return entry_body(field, _free_key(message, field), default_body(message, value))
    return Buffer() if field.is_message else Buffer.of(scalars.encode(field.kind, scalars.default(field)))


def entry_body(field: Field, key: Scalar, value: Buffer) -> Buffer:
    key_field, value_field = field.message.by_number[1], field.message.by_number[2]
    encoded_key = encode_field(key_field.tag, scalars.encode(key_field.kind, key))
    return Buffer.join(encoded_key, frame(value_field.tag, value))


def add(message: MessageNode, field: Field, bodies: Sequence[Buffer], at: int | None = None) -> list[Change]:
    """Sets a field that is absent, or adds elements before position `at`, by default at the end.

    Other members of its oneof, and map entries with the same keys, make way.
    """
    if message.too_deep:
        raise StudioError(message.problem)
    existing = list_of(message, field)
    changes = list(_cut(_oneof_spans(message, field)))
    if isinstance(existing, MapNode):
        replaced = {n for body in bodies for n in existing.positions_of(key_of(message, field, body))}
        changes += _cut(existing.occurrences[position] for position in replaced)
    if existing is not None and len(existing):
        return [*changes, _insertion(existing, len(existing) if at is None else at, bodies)]
    if field.packed:
        content = frame(field.packed_tag, Buffer.join(*bodies))
    else:
        content = Buffer.join(*(message.layout.frame(field.tag, body) for body in bodies))
    within, offset = _place_for(message, field)
    return [*changes, Change(within, offset, offset, content)]


def remove(node: Node) -> list[Change]:
    """Overridden occurrences go too, or an old value would come back."""
    parent = node.parent
    if parent is None:
        raise StudioError("The root cannot be removed.")
    if isinstance(node, UnsetNode):
        return []
    if isinstance(node, EntryNode) and not node.overridden:
        return list(_cut(node.parent.occurrences[n] for n in node.parent.positions_of(node.key)))
    if isinstance(node, ScalarNode) and node.packed:
        (span,) = node.spans
        assert span.parent is not None
        return list(_cut([span.parent if span.length == span.parent.length else span]))
    holder = parent.parent if isinstance(parent, OverriddenList) else parent
    if isinstance(node, FaultNode) or not isinstance(holder, MessageNode):
        return list(_cut(node.spans))
    if isinstance(holder, EntryNode) and node.field.number == 1 and not node.overridden:
        raise StudioError("A map entry needs its key. Remove the entry instead.")
    if node.overridden:
        own = [e.spans[0] for e in node] if isinstance(node, OverriddenList) else list(node.spans)
        # Were only this one to go, the occurrences of a message on either side of it could merge.
        live = {s.start for c in holder.children if c.field.oneof and not c.overridden for s in c.spans}
        earlier = [
            s for s in _oneof_spans(holder, node.field) if s.start < own[-1].start and s.start not in live
        ]
        return list(_cut({span.start: span for span in [*earlier, *own]}.values()))
    member = next(member for member in holder.members if member.field.tag == node.field.tag)
    return list(_cut(_oneof_spans(holder, node.field) or member.spans))


def duplicate(node: Node) -> list[Change]:
    siblings = _list_around(node, "duplicated")
    assert node.position is not None
    body = node.body.copy()
    if isinstance(node, EntryNode):
        value = node.value_node
        copied = value.body.copy() if value.spans else default_body(node, value.field)
        body = entry_body(node.field, _free_key(siblings.parent, node.field, node.key), copied)
    return [_insertion(siblings, node.position + 1, [body])]


def move(node: Node, to: int) -> list[Change]:
    """Moves an element so that it has position `to`."""
    siblings = _list_around(node, "moved")
    assert node.position is not None
    if isinstance(siblings, MapNode):
        raise StudioError("The entries of a map have no order.")
    if to == node.position or not 0 <= to < len(siblings):
        return []
    insertion = _insertion(siblings, to + (to > node.position), [node.body], after=to > node.position)
    (span,) = node.spans
    if span.tag and insertion.within and insertion.within.depth < span.depth:
        # The very same bytes move, so the element and all within it keep their ids.
        insertion = insertion._replace(content=node.revision.buffer.slice(span.start, span.end))
    return [*remove(node), insertion]


def list_of(message: MessageNode, field: Field) -> ListNode | None:
    lists = (child for child in message.children if isinstance(child, ListNode) and not child.overridden)
    return next((found for found in lists if found.field.tag == field.tag), None)


def key_of(message: MessageNode, field: Field, body: Buffer) -> Scalar:
    """The key that a map entry with this body would have."""
    entry = RootNode(Revision(body, message.revision.catalog), field.message)
    key = entry.get_or_unset(field.message.by_number[1])
    assert isinstance(key, ScalarNode | UnsetNode)
    return key.value


def _cut(spans: Iterable[Span]) -> Iterator[Change]:
    return (Change(span.parent, span.start, span.end) for span in spans)


def _oneof_spans(message: MessageNode, field: Field) -> list[Span]:
    rivals = (member for member in message.members if field.oneof and member.field.oneof == field.oneof)
    return [span for member in rivals for span in member.spans]


def _list_around(node: Node, verb: str) -> ListNode:
    if not isinstance(node.parent, ListNode) or node.parent.overridden:
        raise StudioError(f"Only an element of a list can be {verb}.")
    if node.spans[0].missing:
        raise StudioError(f"An element that is cut short cannot be {verb}.")
    return node.parent


def _insertion(siblings: ListNode, at: int, bodies: Sequence[Buffer], *, after: bool = True) -> Change:
    """New elements take the form of their neighbour, packed or not."""
    after = (after and at > 0) or at == len(siblings)
    (neighbour,) = siblings[at - after].spans
    if after and neighbour.missing:
        raise StudioError("Nothing can follow an element that is cut short.")
    offset = neighbour.end if after else neighbour.start
    content = Buffer.join(*(neighbour.sibling(body) for body in bodies))
    return Change(neighbour.parent, offset, offset, content)


def _place_for(message: MessageNode, field: Field) -> tuple[Span, int]:
    """Before the first field with a higher number, as a writer would put it, and before any damage."""
    index = message.indexes[-1]
    last = index.last()
    end = last.start if last and last.missing else index.position
    firsts = (member.spans[0] for member in message.members if member.field.number > field.number)
    return index.span, min([end, *(span.start for span in firsts if span.start >= index.span.body)])


def _rekey(entry: EntryNode, key: Scalar) -> Iterator[Change]:
    if key == entry.key:
        return iter(())
    if entry.parent.positions_of(key):
        raise StudioError(f"The map already has the key {scalars.to_text(entry.key_node.field, key)}.")
    hidden = [] if entry.overridden else entry.parent.positions_of(entry.key)[:-1]
    return _cut(entry.parent.occurrences[position] for position in hidden)


def _free_key(message: MessageNode, field: Field, like: Scalar = "key") -> Scalar:
    kind = field.message.by_number[1].kind
    keys: Iterable[Scalar] = count()
    if kind == "bool":
        keys = (False, True)
    elif kind == "string":
        keys = (f"{like!s}_{number}" if number > 1 else str(like) for number in count(1))
    existing = list_of(message, field)
    for key in keys:
        if not isinstance(existing, MapNode) or not existing.positions_of(key):
            return key
    raise StudioError(f"{field.name} already has both true and false as keys.")
