"""Where one field lies in a buffer."""

from __future__ import annotations

from collections.abc import Callable

from genc_studio import words
from genc_studio.wire.buffer import Buffer, Splice
from genc_studio.wire.varint import (
    END_GROUP,
    FIXED_WIDTH,
    LEN,
    MAX_FIELD_NUMBER,
    START_GROUP,
    VARINT,
    field_framing,
    read_varint,
    reencode_varint,
)

MAX_NESTING = 5000
LONGEST_HEADER = 20


class Damage(Exception):
    """The bytes from `offset` on cannot be read as a field."""

    def __init__(self, offset: int, reason: str, noun: str = "field") -> None:
        super().__init__(f"The {noun} at offset {offset} {reason}.")
        self.offset = offset


class Span:
    """One occurrence of a field: tag from `start`, length from `prefix`, then `body` to `body_end`.

    Only a group has bytes between `body_end` and `end`. `missing` counts bytes that the length
    promises but the enclosing message does not hold.
    """

    __slots__ = ("body", "body_end", "depth", "end", "missing", "parent", "prefix", "start", "tag")

    def __init__(
        self, tag: int, start: int, prefix: int, body: int, body_end: int, end: int, parent: Span | None
    ) -> None:
        self.tag = tag
        self.start = start
        self.prefix = prefix
        self.body = body
        self.body_end = body_end
        self.end = end
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.missing = 0

    @classmethod
    def bare(cls, start: int, end: int, parent: Span | None = None) -> Span:
        """Bytes with neither tag nor length: a whole file, a packed element, an unreadable rest."""
        return cls(0, start, start, start, end, end, parent)

    @property
    def length(self) -> int:
        return self.body_end - self.body

    def sibling(self, body: Buffer) -> Buffer:
        """Another item of this kind, with its tag and length."""
        return frame(self.tag, body) if self.tag else body

    def flaw(self, buffer: Buffer) -> str | None:
        """What is wrong with the framing, such as a checksum, apart from bytes that are missing."""
        return None

    def reframe(self, buffer: Buffer, growth: int, new_body: Callable[[], Buffer]) -> list[Splice]:
        """What must change around the body when it is edited and grows by `growth` bytes."""
        if not growth or self.prefix == self.body:
            return []
        length = reencode_varint(buffer.read(self.prefix, self.body), self.length + self.missing + growth)
        return [Splice(self.prefix, self.body, Buffer.of(length))]


def frame(tag: int, body: Buffer) -> Buffer:
    head, tail = field_framing(tag, body.size)
    return Buffer.join(head, body, tail)


def read_span(buffer: Buffer, start: int, parent: Span) -> Span:
    """The field that begins at `start` in the body of `parent`."""
    span = _read_header(buffer, start, parent)
    if span.tag & 7 == END_GROUP:
        raise Damage(start, f"closes group {span.tag >> 3}, which is not open")
    if span.tag & 7 == START_GROUP:
        closer = _find_group_end(buffer, span, parent)
        span.body_end, span.end = closer.start, closer.end
    return span


def _read_header(buffer: Buffer, start: int, parent: Span) -> Span:
    limit = parent.body_end
    header = buffer.read(start, min(start + LONGEST_HEADER, limit))
    try:
        tag, prefix = read_varint(header)
        wire_type = tag & 7
        number, after = read_varint(header, prefix) if wire_type in (VARINT, LEN) else (0, prefix)
    except IndexError:
        raise Damage(start, "is cut short") from None
    except ValueError:
        raise Damage(start, "has a number longer than ten bytes") from None
    if not 0 < tag >> 3 <= MAX_FIELD_NUMBER or prefix > 5:
        raise Damage(start, f"has the impossible field number {tag >> 3}")
    if wire_type > 5:
        raise Damage(start, f"has the impossible wire type {wire_type}")
    if wire_type == LEN:
        end = min(start + after + number, limit)
        span = Span(tag, start, start + prefix, start + after, end, end, parent)
        span.missing = number - span.length
        return span
    end = start + after + FIXED_WIDTH.get(wire_type, 0)
    if end > limit:
        raise Damage(start, shortfall(FIXED_WIDTH[wire_type], limit - start - after))
    return Span(tag, start, start + prefix, start + prefix, end, end, parent)


def _find_group_end(buffer: Buffer, group: Span, parent: Span) -> Span:
    open_groups = [group.tag]
    position = group.body
    while position < parent.body_end:
        try:
            field = _read_header(buffer, position, parent)
        except Damage as damage:
            raise Damage(group.start, f"is a group that is damaged at offset {damage.offset}") from None
        if field.tag & 7 == START_GROUP:
            open_groups.append(field.tag)
            if len(open_groups) > MAX_NESTING:
                raise Damage(group.start, f"nests groups deeper than the limit of {MAX_NESTING:,}")
        elif field.tag & 7 == END_GROUP:
            if open_groups.pop() + 1 != field.tag:
                raise Damage(group.start, f"is a group that is closed wrongly at offset {position}")
            if not open_groups:
                return field
        position = field.end
    raise Damage(group.start, "is a group that is never closed")


def shortfall(needed: int, remaining: int) -> str:
    return f"needs {words.count(needed, 'byte')}, {remaining:,} {'remains' if remaining == 1 else 'remain'}"
