"""A stream of records, presented as a message with one list, so that every tool works on it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from genc_studio.schema.types import Field, MessageType
from genc_studio.wire.blocks import Layout
from genc_studio.wire.records import RECORD, SKIPPED, TRAILER


class StreamField(Field):
    declared = True


class StreamType(MessageType):
    short_name = "stream"

    def __init__(
        self, layout: Layout, record_type: MessageType, exceptions: Mapping[int, MessageType]
    ) -> None:
        """`exceptions` gives single records, such as a header, a type of their own."""
        super().__init__("stream")
        self.layout = layout
        self.records = _records_of(record_type)
        self.exceptions = dict(exceptions)

    def field_at(self, position: int) -> Field:
        return _records_of(self.exceptions[position]) if position in self.exceptions else self.records

    @cached_property
    def fields(self) -> list[Field]:
        return [self.records]

    @cached_property
    def by_tag(self) -> dict[int, Field]:
        trailer = StreamField(TRAILER >> 3, "string", name="trailer")
        skipped = StreamField(SKIPPED >> 3, "bytes", name="damaged", repeated=True)
        return {field.tag: field for field in (self.records, trailer, skipped)}


def _records_of(record_type: MessageType) -> Field:
    return StreamField(RECORD >> 3, "message", name="records", repeated=True, message=record_type)
