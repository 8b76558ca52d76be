"""Handing work to protobuf's own parser, where it is sure to give the same answer as the nodes."""

from __future__ import annotations

from typing import Any

from google.protobuf.message import DecodeError, Message

from genc_studio.schema.types import DeclaredType, MessageType

# The parser holds the interpreter's lock, for about a millisecond per megabyte.
BULK_LIMIT = 1 << 20


def parse(message_type: MessageType, data: bytes | None) -> Message | None:
    """None if there is no schema, or the bytes are damaged or nest too deeply for the parser."""
    if data is None or not isinstance(message_type, DeclaredType):
        return None
    try:
        return message_type.message_class.FromString(data)
    except DecodeError:
        return None


def parse_exactly(message_type: MessageType, data: bytes | None) -> Message | None:
    """As `parse`, and also None if the bytes hold unknown fields."""
    if (message := parse(message_type, data)) is None:
        return None
    message.DiscardUnknownFields()
    known = message.SerializePartialToString()
    # Most writers encode as protobuf does, which spares a second look.
    if known == data or len(known) == len(message.FromString(data or b"").SerializePartialToString()):
        return message
    return None


def elements_of(batch: Message) -> Any:
    """Of a message that holds one list and nothing else."""
    return next((elements for _, elements in batch.ListFields()), [])
