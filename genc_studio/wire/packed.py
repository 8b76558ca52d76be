"""The elements of one packed field."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from itertools import compress, count

from genc_studio.wire.blocks import BLOCK_SIZE, Block, BlockCache, Layout
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.index import NO_DEADLINE, Index, Occurrences
from genc_studio.wire.span import Damage, Span
from genc_studio.wire.varint import CONTINUATION_BYTES, FIXED_WIDTH, MAX_VARINT_WIDTH

_IS_LAST_BYTE = bytes(byte < 0x80 for byte in range(0x100))
_SUMMED_AT_ONCE = 60_000


class _Varints(Layout):
    """Varints are known by their last bytes."""

    def read_span(self, buffer: Buffer, start: int, parent: Span) -> Span:
        for at in range(start, parent.body_end, 64):
            if length := buffer.read(at, min(at + 64, parent.body_end)).translate(_IS_LAST_BYTE).find(1) + 1:
                return Span.bare(start, at + length, parent)
        raise Damage(start, "is cut short", "number")

    def scan(self, buffer: Buffer, start: int, stop: int, parent: Span) -> tuple[Block, Damage | None]:
        lasts = buffer.read(start, stop).translate(_IS_LAST_BYTE)
        try:
            size = lasts.rfind(1) + 1 or self.read_span(buffer, start, parent).length
        except Damage as damage:
            return Block.listing([], [], 0), damage
        # The low half of an Adler checksum is one more than the sum of the bytes: the quickest sum in Python.
        pieces = (lasts[at : at + _SUMMED_AT_ONCE] for at in range(0, len(lasts), _SUMMED_AT_ONCE))
        total = sum((zlib.adler32(piece) & 0xFFFF) - 1 for piece in pieces)

        def offsets() -> list[int]:
            return [0, *compress(count(1), buffer.read(start, start + size - 1).translate(_IS_LAST_BYTE))]

        return Block({0: total or 1}, size, offsets), None


_VARINTS = _Varints()


class PackedRun:
    """Varints have to be counted, so a run of them is only as long as `load` has found it to be."""

    def __init__(self, buffer: Buffer, span: Span, wire_type: int, cache: BlockCache | None = None) -> None:
        self.span = span
        self._buffer = buffer
        self._width = FIXED_WIDTH.get(wire_type, 0)
        self._index = Index(buffer, span, cache, _VARINTS)
        self._counted: Occurrences | None = None

    def load(self, deadline: float = NO_DEADLINE) -> bool:
        if not (self._width or self._index.complete):
            self._index.advance(deadline)
            self._counted = None
        return bool(self._width) or self._index.complete

    @property
    def _varints(self) -> Occurrences:
        if self._counted is None:
            self._counted = Occurrences([self._index], (0,))
        return self._counted

    def __len__(self) -> int:
        return self.span.length // self._width if self._width else len(self._varints)

    def __getitem__(self, position: int) -> Span:
        if not self._width:
            return self._varints[position]
        start = self.span.body + position * self._width
        return Span.bare(start, start + self._width, self.span)

    def count_before(self, offset: int) -> int:
        if not self._width:
            return self._varints.count_before(offset)
        return max(0, min(-((self.span.body - offset) // self._width), len(self)))

    def stretches(self) -> Iterator[range]:
        if not self._width:
            return self._varints.stretches()
        step = BLOCK_SIZE // self._width + 1
        return (range(len(self))[first : first + step] for first in range(0, len(self), step))

    def read(self, positions: range, largest: int) -> bytes | None:
        if not self._width:
            return self._varints.read(positions, largest)
        return self._buffer.read(self[positions.start].start, self[positions.stop].start)

    @property
    def leftover(self) -> int:
        """How many bytes at the end are not a whole element."""
        if self._width:
            return self.span.length % self._width
        tail = self._buffer.read(
            max(self.span.body, self.span.body_end - MAX_VARINT_WIDTH), self.span.body_end
        )
        return len(tail) - len(tail.rstrip(CONTINUATION_BYTES))
