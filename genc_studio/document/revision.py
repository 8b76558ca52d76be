"""One state of a document: its bytes, and how they are to be read."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from genc_studio.schema.catalog import Catalog
from genc_studio.schema.shape import message_index, reads_as_text
from genc_studio.schema.types import Field, MessageType
from genc_studio.wire.blocks import BlockCache
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.span import Span
from genc_studio.wire.varint import I32, I64, START_GROUP, VARINT

_PLAIN_KINDS = {VARINT: "uint64", I64: "fixed64", I32: "fixed32", START_GROUP: "group"}


class Reading(NamedTuple):
    """The user's name and type for an undeclared field, or the type of the messages in a bytes field."""

    kind: str
    name: str = ""
    packed: bool = False
    # Empty for a message without a schema.
    type_name: str = ""


# By the name of the type that holds the field, and the field's tag.
Readings = Mapping[tuple[str, int], Reading]


class Revision:
    """Nodes belong to one revision. After an edit, find them again by `id`."""

    # Set by the window: blots out what should not be on screen, keeping the length.
    mask: Callable[[bytes], bytes] = bytes

    def __init__(
        self,
        buffer: Buffer,
        catalog: Catalog,
        cache: BlockCache | None = None,
        readings: Readings | None = None,
    ) -> None:
        self.buffer = buffer
        self.catalog = catalog
        self.cache = cache or BlockCache()
        self.readings = readings or {}

    def field_for(self, holder: MessageType, tag: int) -> Field | None:
        """None if nothing is declared with this number and wire type."""
        field = holder.by_tag.get(tag)
        if field is None and holder.extends_to(tag >> 3):
            field = self.catalog.extensions(holder).get(tag >> 3)
        return field if field and tag in field.tags else None

    def fields_of(self, holder: MessageType) -> list[Field]:
        return [*holder.fields, *self.catalog.extensions(holder).values()]

    def chosen_field(self, holder: MessageType, tag: int, *, repeated: bool = False) -> Field | None:
        reading = self.readings.get((holder.name, tag))
        if reading is None:
            return None
        named = self.catalog.find(reading.type_name, holder.pool) if reading.type_name else None
        held = named or holder.undeclared_type(tag >> 3)
        return Field(
            tag >> 3, reading.kind, name=reading.name, repeated=repeated, packed=reading.packed, message=held
        )

    def chosen_fields(self, holder: MessageType) -> list[Field]:
        tags = (tag for name, tag in self.readings if name == holder.name and not self.field_for(holder, tag))
        return [field for tag in tags if (field := self.chosen_field(holder, tag))]

    def guess_field(self, holder: MessageType, samples: Sequence[Span], *, repeated: bool) -> Field:
        """A reading of an undeclared field that suits all the samples."""
        tag = samples[0].tag
        if chosen := self.chosen_field(holder, tag, repeated=repeated):
            return chosen
        kind = _PLAIN_KINDS.get(tag & 7)
        if kind is None:
            if all(reads_as_text(self.buffer, span) for span in samples):
                kind = "string"
            else:
                kind = "message" if all(message_index(self.buffer, span) for span in samples) else "bytes"
        field = Field(tag >> 3, kind, repeated=repeated, message=holder.undeclared_type(tag >> 3))
        field.guessed = True
        return field
