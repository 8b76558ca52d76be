"""Handing work to protobuf's own parser, where it is sure to give the same answer as the nodes."""

from __future__ import annotations

from functools import cache
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message

from genc_studio.document.scalars import Scalar
from genc_studio.schema.types import DeclaredType, Field, MessageType

# The parser holds the interpreter's lock, for about a millisecond per megabyte.
BULK_LIMIT = 4 << 20


def parse_exactly(message_type: MessageType, data: bytes) -> Message | None:
    """None if the bytes are damaged, nest too deeply for the parser, or hold unknown fields."""
    if not isinstance(message_type, DeclaredType):
        return None
    try:
        message = message_type.message_class.FromString(data)
    except DecodeError:
        return None
    whole = len(message.SerializePartialToString())
    message.DiscardUnknownFields()
    return message if len(message.SerializePartialToString()) == whole else None


def map_keys(field: Field, entries: bytes) -> list[Scalar] | None:
    """The key of each entry, duplicates included."""
    try:
        parsed = _keys_only(field.number, field.message.by_number[1].descriptor.type).FromString(entries)
    except DecodeError:
        return None
    return [entry.key for entry in parsed.entry]


@cache
def _keys_only(number: int, key_type: Any) -> Any:
    file = FileDescriptorProto(name="keys.proto", syntax="proto3")
    file.message_type.add(name="Entry").field.add(name="key", number=1, type=key_type, label="LABEL_OPTIONAL")
    file.message_type.add(name="Map").field.add(
        name="entry", number=number, type="TYPE_MESSAGE", type_name="Entry", label="LABEL_REPEATED"
    )
    pool = DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Map"))
