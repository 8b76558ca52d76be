"""One state of a document: its bytes, and how they are to be read."""

from __future__ import annotations

from collections.abc import Sequence

from genc_studio.schema.catalog import Catalog
from genc_studio.schema.shape import message_index, reads_as_text
from genc_studio.schema.types import Field, MessageType
from genc_studio.wire.blocks import BlockCache
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.span import Span
from genc_studio.wire.varint import I32, I64, START_GROUP, VARINT

_PLAIN_KINDS = {VARINT: "uint64", I64: "fixed64", I32: "fixed32", START_GROUP: "group"}


class Revision:
    """Nodes belong to one revision. After an edit, find them again by `id`."""

    def __init__(self, buffer: Buffer, catalog: Catalog, cache: BlockCache | None = None) -> None:
        self.buffer = buffer
        self.catalog = catalog
        self.cache = cache or BlockCache()

    def field_for(self, holder: MessageType, tag: int) -> Field | None:
        """None if nothing is declared with this number and wire type."""
        field = holder.by_tag.get(tag)
        if field is None and holder.extends_to(tag >> 3):
            field = self.catalog.extensions(holder).get(tag >> 3)
        return field if field and tag in field.tags else None

    def fields_of(self, holder: MessageType) -> list[Field]:
        return [*holder.fields, *self.catalog.extensions(holder).values()]

    def guess_field(self, holder: MessageType, samples: Sequence[Span], *, repeated: bool) -> Field:
        """A reading of an undeclared field that suits all the samples."""
        tag = samples[0].tag
        kind = _PLAIN_KINDS.get(tag & 7)
        if kind is None:
            if all(reads_as_text(self.buffer, span) for span in samples):
                kind = "string"
            else:
                kind = "message" if all(message_index(self.buffer, span) for span in samples) else "bytes"
        field = Field(tag >> 3, kind, repeated=repeated, message=holder.undeclared_type(tag >> 3))
        field.guessed = True
        return field
