"""Fields that all have one tag, which protobuf's parser reads far faster than Python can."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet


def bodies_of(tag: int, data: bytes) -> Sequence[bytes] | None:
    """None unless the data is whole fields with this tag, and nothing else."""
    try:
        parsed = list_class(tag >> 3, "bytes").FromString(data)
    except DecodeError:
        return None
    return None if len(UnknownFieldSet(parsed)) else parsed.elements


@cache
def list_class(number: int, kind: str) -> Any:
    """Of a message with the one repeated field `elements`, which is packed if it holds numbers."""
    file = FileDescriptorProto(name="holder.proto", syntax="proto3")
    file.message_type.add(name="Holder").field.add(
        name="elements", number=number, type=f"TYPE_{kind.upper()}", label="LABEL_REPEATED"
    )
    pool = DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Holder"))
