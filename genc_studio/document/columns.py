"""One value of every message in a long list, through protobuf's parser wherever it can read them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.message import DecodeError

from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode
from genc_studio.document.paths import Step
from genc_studio.document.scalars import Scalar
from genc_studio.document.streams import StreamType
from genc_studio.schema.types import DeclaredType, Field


def column_fields(elements: Node, steps: Sequence[Step]) -> list[Field] | None:
    """None unless the steps are singular declared fields that lead from an element to a scalar."""
    if not isinstance(elements, ListNode) or elements.field.is_map or elements.overridden:
        return None
    if isinstance(elements.parent.type, StreamType) and elements.parent.type.exceptions:
        return None
    fields = [elements.field]
    for step in steps:
        field = (
            fields[-1].message.by_name.get(step.text) if fields[-1].is_message and not step.bracket else None
        )
        if field is None or field.repeated:
            return None
        fields.append(field)
    return fields[1:] if steps and not fields[-1].is_message else None


def column_values(
    elements: ListNode, fields: Sequence[Field]
) -> Iterator[tuple[range, list[Scalar | None] | None]]:
    """Stretches of positions with their values, None for an absent one. A stretch without values needs its nodes."""
    for positions, data in elements.raw_batches():
        try:
            messages = _messages(elements, positions, data)
        except DecodeError:
            messages = None
        yield positions, None if messages is None else _values(messages, fields)


def _messages(elements: ListNode, positions: range, data: bytes | None) -> list[Any] | None:
    holder, held = elements.parent.type, elements.field.message
    if data is None or not isinstance(held, DeclaredType):
        return None
    if isinstance(holder, DeclaredType):
        return [each for _, listed in holder.message_class.FromString(data).ListFields() for each in listed]
    buffer, spans = elements.revision.buffer, [elements.occurrences[position] for position in positions]
    if any(span.missing or span.flaw(buffer) for span in spans):
        return None
    return [held.message_class.FromString(buffer.read(span.body, span.body_end)) for span in spans]


def _values(held: list[Any], fields: Sequence[Field]) -> list[Any]:
    for field in fields:
        name, always = field.name, not field.has_presence
        held = [
            getattr(each, name) if each is not None and (always or each.HasField(name)) else None
            for each in held
        ]
    return held
