"""A document's bytes as a list of pieces of sources, so that an edit copies nothing."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from genc_studio.progress import Progress, unwatched
from genc_studio.wire.source import CHUNK, Source

Piece = tuple[Source, int, int]


class Splice(NamedTuple):
    """Replaces the bytes from `start` up to `end`."""

    start: int
    end: int
    content: Buffer

    @property
    def growth(self) -> int:
        return self.content.size - (self.end - self.start)


class Buffer:
    """Immutable, so a save, a run or a comparison can hold one while editing goes on."""

    __slots__ = ("_by_address", "_starts", "pieces", "size")

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces: list[Piece] = []
        self._starts: list[int] = []
        self._by_address: list[tuple[int, int, int]] | None = None
        self.size = 0
        for source, start, end in pieces:
            # Joining neighbours makes an undone edit give back the very same pieces.
            if self.pieces and self.pieces[-1][0] is source and self.pieces[-1][2] == start:
                self.pieces[-1] = (source, self.pieces[-1][1], end)
            elif end > start:
                self.pieces.append((source, start, end))
                self._starts.append(self.size)
            self.size += end - start

    @classmethod
    def of(cls, content: bytes | Source) -> Buffer:
        source = content if isinstance(content, Source) else Source(content)
        return cls([(source, 0, source.size)])

    @classmethod
    def join(cls, *parts: bytes | Buffer) -> Buffer:
        buffers = (part if isinstance(part, Buffer) else cls.of(part) for part in parts)
        return cls(piece for buffer in buffers for piece in buffer.pieces)

    def read(self, start: int = 0, end: int | None = None) -> bytes:
        if end is None or end > self.size:
            end = self.size
        if start >= end:
            return b""
        number = bisect_right(self._starts, start) - 1
        source, first, last = self.pieces[number]
        shift = first - self._starts[number]
        if end + shift <= last:
            return source.read(start + shift, end + shift)
        return b"".join(source.read(first, last) for source, first, last in self._cut(start, end))

    def chunks(self, progress: Progress = unwatched) -> Iterator[bytes]:
        for start in range(0, self.size, CHUNK):
            progress(start / self.size)
            yield self.read(start, start + CHUNK)

    def slice(self, start: int, end: int) -> Buffer:
        """The same bytes, not a copy: they keep their addresses wherever they are spliced in."""
        return Buffer(self._cut(start, end))

    def copy(self) -> Buffer:
        """Equal bytes at new addresses."""
        return Buffer.of(self.read())

    def _cut(self, start: int, end: int) -> Iterator[Piece]:
        number = bisect_right(self._starts, start) - 1
        while start < end:
            source, first, last = self.pieces[number]
            shift = first - self._starts[number]
            yield source, start + shift, min(last, end + shift)
            start = last - shift
            number += 1

    def spliced(self, splices: Sequence[Splice]) -> Buffer:
        """`splices` are in order, do not overlap, and count offsets in this buffer."""
        pieces: list[Piece] = []
        position = 0
        for start, end, content in splices:
            if start < position:
                raise ValueError("splices overlap")
            pieces += self._cut(position, start)
            pieces += content.pieces
            position = end
        pieces += self._cut(position, self.size)
        return Buffer(pieces)

    def inverse(self, splices: Sequence[Splice]) -> list[Splice]:
        """What turns `self.spliced(splices)` back into this buffer."""
        undo = []
        shift = 0
        for splice in splices:
            start = splice.start + shift
            undo.append(Splice(start, start + splice.content.size, self.slice(splice.start, splice.end)))
            shift += splice.growth
        return undo

    def address_of(self, offset: int) -> int:
        """Names the byte at `offset` for good: edits around it, moves and undo leave this unchanged."""
        number = bisect_right(self._starts, offset) - 1
        source, first, _ = self.pieces[number]
        return source.address + first + offset - self._starts[number]

    def stretches_not_in(self, other: Buffer, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The parts of a range whose bytes came from an edit since `other`."""
        for source, first, last in self._cut(start, end):
            if other.offset_of(source.address + first) is None:
                yield start, start + last - first
            start += last - first

    def offset_of(self, address: int) -> int | None:
        """Where the byte with this address is now, if it is in this buffer."""
        if self._by_address is None:
            self._by_address = sorted(
                (source.address + first, last - first, start)
                for (source, first, last), start in zip(self.pieces, self._starts, strict=True)
            )
        number = bisect_right(self._by_address, address, key=lambda entry: entry[0]) - 1
        if number < 0:
            return None
        first, length, start = self._by_address[number]
        return start + address - first if address < first + length else None
