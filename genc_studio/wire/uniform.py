"""Fields that all have one length-delimited tag, which protobuf's parser reads far faster than Python can."""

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
        parsed = _holder(tag >> 3).FromString(data)
    except DecodeError:
        return None
    return None if len(UnknownFieldSet(parsed)) else parsed.body


@cache
def _holder(number: int) -> Any:
    file = FileDescriptorProto(name="holder.proto")
    file.message_type.add(name="Holder").field.add(
        name="body", number=number, type="TYPE_BYTES", label="LABEL_REPEATED"
    )
    pool = DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Holder"))
