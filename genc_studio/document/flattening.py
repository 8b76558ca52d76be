"""All the values in some bytes, field by field, with no Python object for each message.

The bytes are parsed as a twin of their type, in which no message field is repeated and every other field
is. Protobuf then merges all the messages at one place, and strings their values together.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.unknown_fields import UnknownFieldSet

from genc_studio.document.bulk import parse
from genc_studio.document.nodes import ANY
from genc_studio.schema.pool import TypePool
from genc_studio.schema.types import Field, MessageType


def values_by_field(message_type: MessageType, data: bytes) -> list[tuple[Field, Any]] | None:
    """Overridden values too. None unless the type explains every byte, which it does not within an Any."""
    top = parse(_twin(message_type), data) if message_type.descriptor else None
    if top is None:
        return None
    found = []
    waiting = [(message_type, top)]
    for holder, merged in waiting:
        if len(UnknownFieldSet(merged)):
            return None
        for descriptor, held in merged.ListFields():
            field = holder.by_number[descriptor.number]
            found.append((field, () if field.is_message else held))
            if field.is_message:
                waiting.append((field.message, held))
    return found


@lru_cache(maxsize=200)
def _twin(top: MessageType) -> MessageType:
    held = dict.fromkeys([top, *(field.message for field in top.fields_within if field.is_message)])
    names = {each: f"M{number}" for number, each in enumerate(held)}
    file = FileDescriptorProto(name="twin", syntax="proto3")
    for each, name in names.items():
        twin = file.message_type.add(name=name)
        for field in each.fields if each.name != ANY else ():
            # A group, which proto3 lacks, is left unknown.
            if field.kind == "message":
                twin.field.add(
                    name=f"f{field.number}",
                    number=field.number,
                    type="TYPE_MESSAGE",
                    type_name=names[field.message],
                )
            elif field.kind != "group":
                kind = "TYPE_INT32" if field.enum else field.descriptor.type
                twin.field.add(
                    name=f"f{field.number}", number=field.number, type=kind, label="LABEL_REPEATED"
                )
    pool = TypePool()
    pool.add(file.name, {file.name: file})
    return pool.find("M0") or MessageType()
