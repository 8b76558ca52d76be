"""The elements of one packed field."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from genc_studio.wire.buffer import Buffer
from genc_studio.wire.span import Span
from genc_studio.wire.varint import FIXED_WIDTH, MAX_VARINT_WIDTH

_STEP = 16 << 10
_CONTINUATION_BYTES = bytes(range(0x80, 0x100))
_LAST_BYTE = re.compile(rb"[\x00-\x7f]")


class PackedRun:
    def __init__(self, buffer: Buffer, span: Span, wire_type: int) -> None:
        self.span = span
        self._buffer = buffer
        self._width = FIXED_WIDTH.get(wire_type, 0)
        self._step_ends: tuple[int, list[int]] = (-1, [])
        # Varints are counted by their last bytes, a step at a time.
        steps = () if self._width else range(span.body, span.body_end, _STEP)
        counts = (len(self._read_step(start).translate(None, _CONTINUATION_BYTES)) for start in steps)
        self._counts = [0, *accumulate(counts)]

    def __len__(self) -> int:
        return self.span.length // self._width if self._width else self._counts[-1]

    def __getitem__(self, position: int) -> Span:
        start = self._end_of(position - 1) if position else self.span.body
        return Span.bare(start, self._end_of(position), self.span)

    @property
    def leftover(self) -> int:
        """How many bytes at the end are not a whole element."""
        if self._width:
            return self.span.length % self._width
        tail = self._buffer.read(
            max(self.span.body, self.span.body_end - MAX_VARINT_WIDTH), self.span.body_end
        )
        return len(tail) - len(tail.rstrip(_CONTINUATION_BYTES))

    def _end_of(self, position: int) -> int:
        if self._width:
            return self.span.body + (position + 1) * self._width
        step = bisect_right(self._counts, position) - 1
        return self._ends_in(step)[position - self._counts[step]]

    def _ends_in(self, step: int) -> list[int]:
        if self._step_ends[0] != step:
            start = self.span.body + step * _STEP
            self._step_ends = step, [start + hit.end() for hit in _LAST_BYTE.finditer(self._read_step(start))]
        return self._step_ends[1]

    def _read_step(self, start: int) -> bytes:
        return self._buffer.read(start, min(start + _STEP, self.span.body_end))
