"""A span of a revision, read through a descriptor. A node is made only when something asks for it."""

from __future__ import annotations

import codecs
import contextlib
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from genc_studio.document import scalars
from genc_studio.document.revision import Revision
from genc_studio.document.scalars import Scalar
from genc_studio.document.streams import StreamField
from genc_studio.schema.types import Field
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.index import NO_DEADLINE
from genc_studio.wire.span import Span, shortfall
from genc_studio.wire.varint import LEN

if TYPE_CHECKING:
    from genc_studio.document.nodes import MessageNode

# Stands in the place of a field for nodes that are not one.
NO_FIELD = Field(0, "bytes", name="unreadable")
_CHECKED_TEXT = 1 << 20
# A multiple of three, so that pieces in base64 can be joined.
PIECE = 3 << 15


class Node:
    position: int | None = None
    """Its place in the parent, if that is a list."""

    _overridden = False

    def __init__(self, revision: Revision, parent: Node | None, field: Field, spans: Sequence[Span]) -> None:
        self.revision = revision
        self.parent = parent
        self.field = field
        self.spans = spans

    @property
    def overridden(self) -> bool:
        """Whether protobuf would not use this occurrence."""
        return self._overridden

    @cached_property
    def id(self) -> Hashable:
        """Survives edits, moves and undo: it is the address of the node's tag."""
        return self.revision.buffer.address_of(self.spans[0].start)

    @property
    def extent(self) -> tuple[int, int] | None:
        return (self.spans[0].start, self.spans[-1].end) if self.spans else None

    @property
    def body(self) -> Buffer:
        """The bytes without tag and length. For a message, a file that holds it alone."""
        return Buffer.join(*(self.revision.buffer.slice(span.body, span.body_end) for span in self.spans))

    @property
    def problem(self) -> str | None:
        if not self.spans:
            return None
        last = self.spans[-1]
        if last.missing:
            name = "The record" if isinstance(self.field, StreamField) else self.field.name
            name = f"Field {name}" if name.isdecimal() else name
            return f"{name} at offset {last.start} {shortfall(last.length + last.missing, last.length)}."
        return last.flaw(self.revision.buffer)

    @property
    def badly_framed(self) -> bool:
        """Whether its length or checksum is wrong, which its body alone would not show."""
        return bool(self.spans and (self.spans[-1].missing or self.spans[-1].flaw(self.revision.buffer)))

    @property
    def children(self) -> Sequence[Node]:
        return ()

    def load(self, deadline: float = NO_DEADLINE) -> bool:
        """Does a slice of the work behind `children`. True once there is none left."""
        return True

    def child_at(self, offset: int) -> Node | None:
        return None


class UnsetNode(Node):
    """A declared field that the message does not hold."""

    parent: MessageNode

    def __init__(self, parent: MessageNode, field: Field) -> None:
        super().__init__(parent.revision, parent, field, ())

    @cached_property
    def id(self) -> Hashable:
        return self.parent.id, self.field.number

    @property
    def value(self) -> Scalar:
        return scalars.default(self.field)


class FaultNode(Node):
    """Bytes that cannot be read, from the fault to the end of their message."""

    def __init__(self, parent: Node, span: Span, reason: str) -> None:
        super().__init__(parent.revision, parent, NO_FIELD, [span])
        self._reason = reason

    @property
    def problem(self) -> str:
        return self._reason


class ScalarNode(Node):
    parent: Node

    @property
    def packed(self) -> bool:
        return not self.spans[0].tag

    @cached_property
    def id(self) -> Hashable:
        # A packed element has no tag, and an edit replaces all its bytes.
        return (self.parent.id, self.position) if self.packed else super().id

    @cached_property
    def value(self) -> Scalar:
        raw = self.head(self.spans[0].length)
        return raw if self._overlong else scalars.decode(self.field.kind, raw)

    def pieces(self) -> Iterator[Scalar]:
        """The value; or, if it is long text or bytes, its parts in order."""
        span, read = self.spans[0], self.revision.buffer.read

        def chunks() -> Iterator[bytes]:
            return (read(at, min(at + PIECE, span.body_end)) for at in range(span.body, span.body_end, PIECE))

        if span.length > PIECE and self.field.kind == "bytes":
            return chunks()
        if span.length > PIECE and self.field.kind == "string":
            with contextlib.suppress(UnicodeDecodeError):
                deque(codecs.iterdecode(chunks(), "utf-8"), maxlen=0)
                return codecs.iterdecode(chunks(), "utf-8")
        return iter([self.value])

    def head(self, length: int) -> bytes:
        span = self.spans[0]
        return self.revision.buffer.read(span.body, min(span.body + length, span.body_end))

    @property
    def implied(self) -> bool:
        """Whether the field has no presence and holds its default, which means the same as absence."""
        field = self.field
        if field.has_presence or field.repeated or self.parent.field.is_map:
            return False
        if field.wire_type == LEN:
            return not self.spans[0].length
        return scalars.encode(field.kind, self.value) == scalars.encode(field.kind, scalars.default(field))

    @property
    def _overlong(self) -> bool:
        return self.packed and self.spans[0].length > 10

    @property
    def _outside_enum(self) -> bool:
        enum = self.field.enum
        return bool(enum and enum.is_closed and (self._overlong or self.value not in enum.values_by_number))

    @property
    def overridden(self) -> bool:
        return self._overridden or self._outside_enum

    @property
    def problem(self) -> str | None:
        span = self.spans[0]
        if framing := super().problem:
            return framing
        where = f"{self.field.name} at offset {span.start}"
        if self._overlong:
            return f"{where} is a number longer than ten bytes."
        if self.field.kind == "string" and span.length <= _CHECKED_TEXT and isinstance(self.value, bytes):
            return f"{where} is not valid UTF-8."
        if self._outside_enum:
            return f"{where} is not a value of {self.field.enum.name}, so protobuf ignores it."
        return None


def node_at(root: Node, offset: int) -> Node:
    """The innermost node that holds the byte at `offset`."""
    node = root
    while (child := node.child_at(offset)) is not None:
        node = child
    return node


def lineage(node: Node) -> list[Node]:
    """From the root down to the node."""
    line = [node]
    while line[-1].parent is not None:
        line.append(line[-1].parent)
    return line[::-1]
