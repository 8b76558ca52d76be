"""From what a user types for a field to its bytes."""

from __future__ import annotations

from genc_studio.document import edits, scalars
from genc_studio.document.nodes import ListNode, MessageNode, Node
from genc_studio.errors import StudioError
from genc_studio.schema.types import DeclaredType, Field, MessageType
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change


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
        return Buffer.of(_message_from_text(field.message, text))
    return Buffer.of(scalars.encode(field.kind, scalars.from_text(field, text)))


def _message_from_text(message_type: MessageType, text: str) -> bytes:
    from google.protobuf import text_format

    if not text.strip():
        return b""
    if not isinstance(message_type, DeclaredType):
        raise StudioError("A message without a schema cannot be typed as text. Set its fields one by one.")
    try:
        parsed = text_format.Parse(
            text, message_type.message_class(), descriptor_pool=message_type.pool.descriptors
        )
    except text_format.ParseError as error:
        raise StudioError(f"The text is not a {message_type.name}: {error}") from None
    return parsed.SerializePartialToString()
