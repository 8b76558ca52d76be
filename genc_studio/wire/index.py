"""The fields of one message, found as far as anyone has needed them."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import sub
from time import perf_counter

from genc_studio.wire.blocks import BLOCK_SIZE, FIELDS, Block, BlockCache, Layout
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.span import Damage, Span

NO_DEADLINE = math.inf
_unique = itertools.count()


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
        """Scans at least one block, then on until `perf_counter()` passes the deadline. True when done."""
        while not self.complete:
            block = self._cache.get(self.position) if self._cache else None
            # The last block is never cached, so a cached one that reaches the end came from another reading.
            known = block is not None and self.position + block.size < self.span.body_end
            if block is None or not known:
                block = self._scan()
            self.blocks.append((self.position, block))
            self.position += block.size
            if not known and perf_counter() > deadline:
                break
        return self.complete

    def _scan(self) -> Block:
        start, end = self.position, self.span.body_end
        stop = min(start + BLOCK_SIZE, end)
        if self._cache:
            # Stopping where a known block begins lets the scan fall back into step after an edit.
            stop = self._cache.next_start(start, stop)
        block, self.damage = self.layout.scan(self.buffer, start, stop, self.span)
        # The last block depends on where the message ends, and not on its own bytes alone.
        if self._cache and not self.damage and start + block.size < end:
            self._cache.put(start, block)
        return block

    def span_at(self, start: int) -> Span:
        return self.layout.read_span(self.buffer, start, self.span)

    def __iter__(self) -> Iterator[Span]:
        """The fields found so far, in file order."""
        return (self.span_at(start + offset) for start, block in self.blocks for offset in block.offsets)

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
        return sum(sum(sizes) for _, _, _, sizes in self._by_block())

    def fingerprints(self, largest: int) -> Iterator[list[int]]:
        """A hash of each one's bytes, a block at a time. For one larger than `largest`, it differs every time."""
        for buffer, start, offsets, sizes in self._by_block():
            data = buffer.read(start, start + offsets[-1] + min(sizes[-1], largest))
            prints = [hash(data[offset : offset + size]) for offset, size in zip(offsets, sizes, strict=True)]
            yield [*prints[:-1], next(_unique)] if sizes[-1] > largest else prints

    def _by_block(self) -> Iterator[tuple[Buffer, int, Sequence[int], list[int]]]:
        for start, block, index in self._blocks:
            sizes = list(map(sub, [*block.offsets[1:], block.size], block.offsets))
            if block.tags:
                sizes = [size for tag, size in zip(block.tags, sizes, strict=True) if tag in self._tags]
            yield index.buffer, start, block.offsets_of(self._tags), sizes

    def batches(self, largest: int) -> Iterator[tuple[range, bytes | None]]:
        """The same fields a block at a time, for bulk work: their positions, and their bytes if few enough."""
        for (start, block, index), end in zip(self._blocks, self._ends, strict=True):
            offsets = block.offsets_of(self._tags)
            data = index.buffer.read(start, start + block.size) if block.size <= largest else None
            if data and len(offsets) < len(block.offsets):
                ends = dict(zip(block.offsets, [*block.offsets[1:], block.size], strict=True))
                data = b"".join([data[offset : ends[offset]] for offset in offsets])
            yield range(end - len(offsets), end), data
