"""The fields of one message, found as far as anyone has needed them."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, cycle, pairwise
from operator import sub
from time import perf_counter

from genc_studio.wire.blocks import BLOCK_SIZE, FIELDS, Block, BlockCache, Layout
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.span import Damage, Span

NO_DEADLINE = math.inf
_FEW_FIELDS = 50


class Index:
    __slots__ = ("_cache", "blocks", "buffer", "damage", "layout", "position", "span")

    def __init__(
        self, buffer: Buffer, span: Span, cache: BlockCache | None = None, layout: Layout = FIELDS
    ) -> None:
        self.buffer = buffer
        self.span = span
        self.layout = layout
        self.blocks: list[tuple[int, Block]] = []
        self.position = span.body
        self.damage: Damage | None = None
        # A small message is scanned again faster than a cache is kept up.
        self._cache = cache if span.length > BLOCK_SIZE else None

    @property
    def complete(self) -> bool:
        return self.position >= self.span.body_end or self.damage is not None

    def advance(self, deadline: float = NO_DEADLINE) -> bool:
        """Scans at least one block, then on until `perf_counter()` passes the deadline. True when done.

        After an edit it goes as far as before in one call, since the blocks are cached.
        """
        cache, end = self._cache, self.span.body_end
        # A block of a few huge fields is hardly any work, so a node's index takes several of those.
        credit = _FEW_FIELDS if cache else 1
        while self.position < end and self.damage is None:
            block = cache.get(self.position, self.layout) if cache else None
            # The last block is never cached, so a cached one that reaches the end came from another reading.
            if block is None or self.position + block.size >= end:
                # Blocks grow, so that the start of a message comes quickly and a huge one has few.
                size = min(BLOCK_SIZE + (self.position - self.span.body) // 16, 4 * BLOCK_SIZE)
                stop = min(self.position + size, end)
                # Stopping where a known block begins lets the scan fall back into step after an edit.
                known = cache.next_start(self.position, end) if cache else end
                catching_up = cache and known <= stop + size
                if credit <= 0 and not catching_up and perf_counter() > deadline:
                    break
                block = self._scan(min(stop, known), up_to_known=known <= stop)
                credit -= sum(block.counts.values())
            self.blocks.append((self.position, block))
            self.position += block.size
        return self.complete

    def _scan(self, stop: int, *, up_to_known: bool) -> Block:
        start, block = self.position, None
        if self.blocks and not up_to_known:
            block = self.layout.scan_like(self.blocks[-1][1], self.buffer, start, stop)
        if block is None:
            block, self.damage = self.layout.scan(self.buffer, start, stop, self.span)
        # The last block depends on where the message ends, and not on its own bytes alone.
        if self._cache and not self.damage and start + block.size < self.span.body_end:
            self._cache.put(start, self.layout, block)
        return block

    def span_at(self, start: int) -> Span:
        return self.layout.read_span(self.buffer, start, self.span)

    @property
    def count(self) -> int:
        return sum(count for _, block in self.blocks for count in block.counts.values())

    def __iter__(self) -> Iterator[Span]:
        """The fields found so far, in file order."""
        return (self.span_at(start + offset) for start, block in self.blocks for offset in block.offsets)

    def sizes(self) -> dict[int, list[int]]:
        """Of the fields with each tag, in file order."""
        found = defaultdict[int, list[int]](list)
        for _, block in self.blocks:
            sizes = map(sub, [*block.offsets[1:], block.size], block.offsets)
            for tag, size in zip(block.tags or cycle(block.counts), sizes, strict=False):
                found[tag].append(size)
        return found

    def last(self) -> Span | None:
        for start, block in reversed(self.blocks):
            if block.offsets:
                return self.span_at(start + block.offsets[-1])
        return None

    @property
    def intact(self) -> bool:
        """Whether everything scanned so far is whole fields."""
        last = self.last()
        return self.damage is None and not (last and last.missing)


class Occurrences(Sequence[Span]):
    """The fields with given tags across the parts of a message, in file order, made on demand."""

    __slots__ = ("_blocks", "_ends", "_indexes", "_tags")

    def __init__(self, indexes: Sequence[Index], tags: tuple[int, ...]) -> None:
        self._indexes = indexes
        self._tags = tags
        self._blocks: list[tuple[int, Block, Index]] = []
        self._ends: list[int] = []
        total = 0
        for index in indexes:
            for start, block in index.blocks:
                before = total
                for tag in tags:
                    total += block.counts.get(tag, 0)
                if total > before:
                    self._blocks.append((start, block, index))
                    self._ends.append(total)

    def __len__(self) -> int:
        return self._ends[-1] if self._ends else 0

    def __getitem__(self, position: int) -> Span:  # type: ignore[override]
        if position < 0:
            position += len(self)
        number = bisect_right(self._ends, position)
        start, block, index = self._blocks[number]
        return index.span_at(start + block.offsets_of(self._tags)[position - self._ends[number]])

    def __iter__(self) -> Iterator[Span]:
        for start, block, index in self._blocks:
            for offset in block.offsets_of(self._tags):
                yield index.span_at(start + offset)

    def narrowed(self, tag: int) -> Occurrences:
        return Occurrences(self._indexes, (tag,))

    def count_before(self, offset: int) -> int:
        """How many begin before `offset`."""
        number = bisect_right(self._blocks, offset - 1, key=lambda entry: entry[0]) - 1
        if number < 0:
            return 0
        start, block, _ = self._blocks[number]
        offsets = block.offsets_of(self._tags)
        return self._ends[number] - len(offsets) + bisect_right(offsets, offset - 1 - start)

    @property
    def size(self) -> int:
        """Of them all, with tags and lengths."""
        total = 0
        for _, block, _ in self._blocks:
            starts, ends = self._bounds(block) if block.tags else ([0], [block.size])
            total += sum(ends) - sum(starts)
        return total

    def stretches(self) -> Iterator[range]:
        """Their positions a block at a time, for bulk work."""
        return (range(first, end) for first, end in pairwise([0, *self._ends]))

    def read(self, positions: range, largest: int) -> bytes | None:
        """Part or all of a stretch as fields of a message, unless they are too large or badly framed."""
        number = bisect_right(self._ends, positions.start)
        start, block, index = self._blocks[number]
        whole = not block.tags and len(positions) == sum(block.counts.values())
        if whole and index.layout.holds_fields and block.size <= largest:
            return index.buffer.read(start, start + block.size)
        items = self.items(positions, largest)
        return index.layout.as_fields(items) if len(items) == len(positions) else None

    def items(self, positions: range, largest: int) -> list[bytes]:
        """The bytes of each, from the first position up to the end of its stretch or to one that is too large."""
        number = bisect_right(self._ends, positions.start)
        start, block, index = self._blocks[number]
        before = self._ends[number - 1] if number else 0
        starts, ends = (
            each[positions.start - before : positions.stop - before] for each in self._bounds(block)
        )
        # Only the last in a block can be large.
        count = len(ends) - (ends[-1] - starts[-1] > largest)
        first = starts[0]
        data = index.buffer.read(start + first, start + ends[count - 1]) if count else b""
        return [data[a - first : b - first] for a, b in zip(starts[:count], ends, strict=False)]

    def _bounds(self, block: Block) -> tuple[Sequence[int], Sequence[int]]:
        ends = [*block.offsets[1:], block.size]
        if block.tags:
            ends = list(compress(ends, map(self._tags.__contains__, block.tags)))
        return block.offsets_of(self._tags), ends
