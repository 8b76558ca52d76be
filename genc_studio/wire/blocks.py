"""Finding field boundaries a block at a time, and remembering blocks across edits."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from genc_studio.wire.buffer import Buffer, Splice
from genc_studio.wire.span import Damage, Span, frame, read_span
from genc_studio.wire.uniform import bodies_of
from genc_studio.wire.varint import LEN, encode_varint

BLOCK_SIZE = 64 << 10
# With fewer fields than this in a block, Python finds them as quickly as the parser copies them.
_MANY = 64
_GUESSES = 20


class Block:
    """Consecutive fields. Offsets are relative, so a block stays true wherever its bytes move."""

    __slots__ = ("_filtered", "_offsets", "counts", "size", "tags")

    def __init__(
        self, counts: dict[int, int], size: int, offsets: Sequence[int] | Callable[[], list[int]]
    ) -> None:
        """Where the fields were only counted, `offsets` finds them when they are first needed."""
        # In order of first occurrence.
        self.counts = counts
        self.size = size
        # Empty if they are all the same.
        self.tags: Sequence[int] = ()
        self._offsets = offsets
        self._filtered: dict[tuple[int, ...], Sequence[int]] = {}

    @classmethod
    def listing(cls, tags: list[int], offsets: list[int], size: int) -> Block:
        if tags and tags.count(tags[0]) == len(tags):
            return cls({tags[0]: len(tags)}, size, array("I", offsets))
        block = cls(Counter(tags), size, array("I", offsets))
        block.tags = array("I", tags)
        return block

    @property
    def offsets(self) -> Sequence[int]:
        if callable(self._offsets):
            self._offsets = array("I", self._offsets())
        return self._offsets

    def offsets_of(self, tags: tuple[int, ...]) -> Sequence[int]:
        """Of the fields with one of these tags, at least one of which is in the block."""
        if not self.tags:
            return self.offsets
        if tags not in self._filtered:
            pairs = zip(self.tags, self.offsets, strict=True)
            self._filtered[tags] = array("I", [offset for tag, offset in pairs if tag in tags])
        return self._filtered[tags]


class Layout:
    """How the items of a body follow one another."""

    # Whether protobuf's parser reads the items as they are.
    holds_fields = True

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
                return Block.listing(tags, offsets, position), damage
            tags.append(span.tag)
            offsets.append(position)
            position = span.end - start
        return Block.listing(tags, offsets, position), None

    def skim(self, data: bytes, position: int, room: int, tags: list[int], offsets: list[int]) -> int:
        """Passes quickly over the commonest items, and stops at any that needs `read_span`."""
        return position

    def scan_like(self, previous: Block, buffer: Buffer, start: int, stop: int) -> Block | None:
        """A quicker `scan`, if the items go on as they did in the previous block. It may stop short."""
        return None

    def as_fields(self, items: Iterable[bytes]) -> bytes | None:
        """The items as fields of a message. None if the framing of one is wrong."""
        return b"".join(items)


class Fields(Layout):
    def scan_like(self, previous: Block, buffer: Buffer, start: int, stop: int) -> Block | None:
        tag, count = next(iter(previous.counts.items()))
        if previous.tags or tag & 7 != LEN or count < _MANY:
            return None
        data = buffer.read(start, stop)
        size = self._likely_boundary(data, tag, max(len(data) - 8 * previous.size // count, 0))
        # The parser starts at a true boundary, so it takes the bytes only if the guess is one too.
        bodies = bodies_of(tag, data[:size])
        if not bodies:
            return None
        return Block(
            {tag: len(bodies)},
            size,
            lambda: list(self.scan(buffer, start, start + size, Span.bare(start, start + size))[0].offsets),
        )

    def _likely_boundary(self, data: bytes, tag: int, position: int) -> int:
        """Where the last of a few fields with this tag begins, if they follow one another."""
        for _ in range(_GUESSES):
            if (position := data.find(encode_varint(tag), position + 1)) < 0:
                break
            tags: list[int] = []
            offsets: list[int] = []
            self.skim(data, position, len(data), tags, offsets)
            if tags[-3:] == [tag] * 3:
                return offsets[-1]
        return 0

    def skim(self, data: bytes, position: int, room: int, tags: list[int], offsets: list[int]) -> int:
        add_tag, add_offset = tags.append, offsets.append
        try:
            while (tag := data[position]) > 7:
                at = position + 1
                if tag > 0x7F:
                    if not 0 < (high := data[at]) < 0x80:
                        break
                    tag += (high << 7) - 0x80
                    at += 1
                wire_type = tag & 7
                if wire_type == 2:
                    length = data[at]
                    if length < 0x80:
                        end = at + 1 + length
                    elif (high := data[at + 1]) < 0x80:
                        end = at + length + (high << 7) - 126
                    else:
                        break
                elif wire_type == 0:
                    end = at + 1
                    while data[end - 1] > 0x7F and end - at < 11:
                        end += 1
                    if end - at == 11:
                        break
                elif wire_type == 5:
                    end = at + 4
                elif wire_type == 1:
                    end = at + 8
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


FIELDS = Fields()


class BlockCache:
    """Blocks by where they start. After an edit, only the blocks that it touched are scanned again."""

    def __init__(self, blocks: dict[int, tuple[Layout, Block]] | None = None) -> None:
        self._blocks = blocks or {}
        self._starts = sorted(self._blocks)

    def get(self, start: int, layout: Layout) -> Block | None:
        known = self._blocks.get(start)
        return known[1] if known and known[0] is layout else None

    def put(self, start: int, layout: Layout, block: Block) -> None:
        if start not in self._blocks:
            insort(self._starts, start)
        self._blocks[start] = layout, block

    def next_start(self, after: int, default: int) -> int:
        number = bisect_right(self._starts, after)
        return min(self._starts[number], default) if number < len(self._starts) else default

    def spliced(self, splices: Sequence[Splice]) -> BlockCache:
        starts = [splice.start for splice in splices]
        shifts = [0, *accumulate(splice.growth for splice in splices)]
        kept = {}
        for start, known in self._blocks.items():
            before = bisect_left(starts, start + known[1].size)
            if not before or splices[before - 1].end <= start:
                kept[start + shifts[before]] = known
        return BlockCache(kept)
