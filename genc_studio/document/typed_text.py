"""From what a user types for a field to its bytes."""

from __future__ import annotations

import json

from genc_studio.document import edits, scalars
from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.containers import JSON, TEXT

_TIMES = ("google.protobuf.Timestamp", "google.protobuf.Duration")


def changes_from_text(node: Node, text: str) -> list[Change]:
    field = node.field
    if isinstance(node, ListNode) or (field.repeated and not node.spans):
        raise StudioError(f"{field.name} is a list or map. Name an element, as in {field.name}[0].")
    if field.is_message or isinstance(node, MessageNode):
        return edits.set_body(node, body_from_text(node, field, text))
    return edits.set_value(node, scalars.from_text(field, text))


def body_from_text(near: Node, field: Field, text: str) -> Buffer:
    """A scalar in the form that `get` prints, or a message in text format."""
    if field.is_message:
        from genc_studio.document.text.encode import encode_text

        # A time or a duration may be typed as the tree shows it.
        if field.message.name in _TIMES and text.strip().lstrip("-")[:1].isdecimal():
            return Buffer.of(encode_text(json.dumps(text.strip()), JSON, field.message, near.revision))
        return Buffer.of(encode_text(text, TEXT, field.message, near.revision))
    return Buffer.of(scalars.encode(field.kind, scalars.from_text(field, text)))
