"""Setting and deleting by path, making the messages on the way that do not exist yet."""

from __future__ import annotations

from collections.abc import Sequence

from genc_studio import words
from genc_studio.document import edits
from genc_studio.document.node import Node, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode, RootNode
from genc_studio.document.paths import Step, as_message, field_named, list_position, map_key, path_of, walk
from genc_studio.document.typed_text import body_from_text, changes_from_text
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field, MessageType
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.span import frame
from genc_studio.wire.varint import MAX_FIELD_NUMBER


def set_at(root: Node, steps: Sequence[Step], text: str, kind: str | None = None) -> list[Change] | None:
    """None if the path matches nothing. `kind` says how to write a field that no schema declares."""
    changes: list[Change] = []
    matched = False
    for node, rest in walk(root, steps):
        if any(step.is_all for step in rest):
            continue
        matched = True
        if rest:
            changes += _create(node, rest, text, kind)
        elif kind and not node.field.descriptor and not isinstance(node, ListNode):
            changes += _retype(node, Field(node.field.number, kind), text)
        else:
            try:
                changes += changes_from_text(node, text)
            except StudioError as error:
                advice = (
                    " No schema gives its type: to write another, use --as." if node.field.guessed else ""
                )
                raise StudioError(f"{error}{advice}") from None
    return changes if matched else None


def delete_at(root: Node, steps: Sequence[Step]) -> list[Change]:
    changes: list[Change] = []
    for node, rest in walk(root, steps):
        if not rest:
            # The path of a map's value is also the path of its entry.
            changes += edits.remove(node.parent if isinstance(node.parent, EntryNode) else node)
    return changes


def _retype(node: Node, field: Field, text: str) -> list[Change]:
    (span,) = node.spans
    body = body_from_text(node, field, text)
    if field.tag == span.tag:
        return [Change(span, span.body, span.body_end, body)]
    return [Change(span.parent, span.start, span.end, frame(field.tag, body))]


def _create(node: Node, steps: Sequence[Step], text: str, kind: str | None) -> list[Change]:
    count = 0
    if isinstance(node, RootNode) and (records := node.records) is not None:
        node = records
    if isinstance(node, ListNode) and steps[0].bracket:
        message, field, count = node.parent, node.field, len(node)
    elif isinstance(node, UnsetNode):
        message, field = node.parent, node.field
    elif steps[0].bracket:
        # A second occurrence of an undeclared field that has one.
        assert node.parent is not None
        message, field, count = as_message(node.parent), node.field, 1
    else:
        message = as_message(node[0] if isinstance(node, ListNode) else node)
        field, steps = _field_for(node, message.type, steps, kind), steps[1:]
    return edits.add(message, field, [_build(node, field, count, steps, text, kind)])


def _build(
    near: Node, field: Field, count: int, steps: Sequence[Step], text: str, kind: str | None
) -> Buffer:
    """The body of `field`, holding the value at the end of `steps`."""
    wrappers: list[tuple[Field, Step | None]] = []
    while True:
        if steps and steps[0].bracket:
            if field.is_map:
                wrappers.append((field, steps[0]))
                field = field.message.by_number[2]
            elif field.descriptor and not field.repeated:
                raise StudioError(f"{field.name} is not a list, so [{steps[0].text}] does not apply.")
            elif list_position(steps[0]) != count:
                held = words.count(count, "element")
                raise StudioError(f"{field.name} has {held}. To add one, set {field.name}[{count}].")
            steps = steps[1:]
        elif field.repeated and field.descriptor:
            raise StudioError(f"{field.name} is a list or map. Name an element, as in {field.name}[0].")
        if not steps:
            break
        if not field.is_message or steps[0].bracket:
            raise StudioError(f"{path_of(near) or field.name} has no {steps[0].text} below {field.name}.")
        field, steps, count = _field_for(near, field.message, steps, kind), steps[1:], 0
        wrappers.append((field, None))
    body = body_from_text(near, field, text)
    for outer, key in reversed(wrappers):
        body = edits.entry_body(outer, map_key(outer, key), body) if key else frame(outer.tag, body)
    return body


def _field_for(near: Node, holder: MessageType, steps: Sequence[Step], kind: str | None) -> Field:
    name = steps[0].text
    if not name.isdecimal() or any(
        f.number == int(name)
        for f in [*near.revision.fields_of(holder), *near.revision.chosen_fields(holder)]
    ):
        return field_named(near, holder, name)
    if not 0 < int(name) <= MAX_FIELD_NUMBER:
        raise StudioError(f"Field numbers run from 1 to {MAX_FIELD_NUMBER}.")
    if any(not step.bracket for step in steps[1:]):
        kind = "message"
    if kind is None:
        raise StudioError(f"No schema gives field {name} a type. Say how to write it, as in --as int32.")
    return Field(int(name), kind, message=holder.undeclared_type(int(name)))
