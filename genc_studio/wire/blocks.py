"""Finding field boundaries a block at a time, and remembering blocks across edits."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from genc_studio.wire.buffer import Buffer, Splice
from genc_studio.wire.span import Damage, Span, frame, read_span

BLOCK_SIZE = 64 << 10


class Block:
    """Consecutive fields. Offsets are relative, so a block stays true wherever its bytes move."""

    __slots__ = ("_filtered", "counts", "offsets", "size", "tags")

    def __init__(self, tags: list[int], offsets: list[int], size: int) -> None:
        self.size = size
        self.offsets = array("I", offsets)
        uniform = bool(tags) and tags.count(tags[0]) == len(tags)
        # In order of first occurrence.
        self.counts: dict[int, int] = {tags[0]: len(tags)} if uniform else Counter(tags)
        self.tags = () if uniform else array("I", tags)
        self._filtered: dict[tuple[int, ...], Sequence[int]] = {}

    def offsets_of(self, tags: tuple[int, ...]) -> Sequence[int]:
        """Of the fields with one of these tags, at least one of which is in the block."""
        if not self.tags:
            return self.offsets
        if tags not in self._filtered:
            pairs = zip(self.tags, self.offsets, strict=True)
            self._filtered[tags] = array("I", [offset for tag, offset in pairs if tag in tags])
        return self._filtered[tags]


class Layout:
    """How the items of a body follow one another. This one is the fields of a message."""

    def frame(self, tag: int, body: Buffer) -> Buffer:
        return frame(tag, body)

    def read_span(self, buffer: Buffer, start: int, parent: Span) -> Span:
        return read_span(buffer, start, parent)

    def scan(self, buffer: Buffer, start: int, stop: int, parent: Span) -> tuple[Block, Damage | None]:
        """The items that begin from `start` up to `stop`, and the damage that ended the scan early."""
        data = buffer.read(start, stop)
        room = parent.body_end - start
        tags: list[int] = []
        offsets: list[int] = []
        position = 0
        while (position := self.skim(data, position, room, tags, offsets)) < len(data):
            try:
                span = self.read_span(buffer, start + position, parent)
            except Damage as damage:
                return Block(tags, offsets, position), damage
            tags.append(span.tag)
            offsets.append(position)
            position = span.end - start
        return Block(tags, offsets, position), None

    def skim(self, data: bytes, position: int, room: int, tags: list[int], offsets: list[int]) -> int:
        """Passes quickly over the commonest items, and stops at any that needs `read_span`."""
        add_tag, add_offset = tags.append, offsets.append
        try:
            while (tag := data[position]) > 7 and tag < 0x80:
                wire_type = tag & 7
                if wire_type == 2:
                    length = data[position + 1]
                    if length < 0x80:
                        end = position + 2 + length
                    elif (high := data[position + 2]) < 0x80:
                        end = position + length + (high << 7) - 125
                    else:
                        break
                elif wire_type == 0:
                    end = position + 2
                    while data[end - 1] > 0x7F and end - position < 12:
                        end += 1
                    if end - position == 12:
                        break
                elif wire_type == 5:
                    end = position + 5
                elif wire_type == 1:
                    end = position + 9
                else:
                    break
                if end > room:
                    break
                add_tag(tag)
                add_offset(position)
                position = end
        except IndexError:
            pass
        return position


FIELDS = Layout()


class BlockCache:
    """Blocks by where they start. After an edit, only the blocks that it touched are scanned again."""

    def __init__(self, blocks: dict[int, Block] | None = None) -> None:
        self._blocks = blocks or {}
        self._starts = sorted(self._blocks)

    def get(self, start: int) -> Block | None:
        return self._blocks.get(start)

    def put(self, start: int, block: Block) -> None:
        if start not in self._blocks:
            insort(self._starts, start)
        self._blocks[start] = block

    def next_start(self, after: int, default: int) -> int:
        number = bisect_right(self._starts, after)
        return min(self._starts[number], default) if number < len(self._starts) else default

    def spliced(self, splices: Sequence[Splice]) -> BlockCache:
        starts = [splice.start for splice in splices]
        shifts = [0, *accumulate(splice.growth for splice in splices)]
        kept = {}
        for start, block in self._blocks.items():
            before = bisect_left(starts, start + block.size)
            if not before or splices[before - 1].end <= start:
                kept[start + shifts[before]] = block
        return BlockCache(kept)
