"""Part of an array, chosen as in numpy: 0, :, 2:10."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np

from genc_studio import words
from genc_studio.document.arrays.elements import Numbers
from genc_studio.document.arrays.formats import Shape
from genc_studio.errors import StudioError

_BOUND = r"\s*(-?[0-9]{1,18})?\s*"
_RANGE = re.compile(rf"{_BOUND}:{_BOUND}(?::{_BOUND})?")


class Part(NamedTuple):
    whole: Shape
    # For each axis of the whole, the one index or the range that is kept.
    kept: tuple[int | range, ...]

    @property
    def shape(self) -> Shape:
        return tuple(len(each) for each in self.kept if isinstance(each, range))

    @property
    def is_whole(self) -> bool:
        return self.kept == tuple(map(range, self.whole))

    def of(self, numbers: Numbers) -> Numbers:
        """A view, not a copy."""
        key = [each if isinstance(each, int) else _as_slice(each) for each in self.kept]
        return numbers[*key, ...]

    def indices(self, position: int) -> tuple[int, ...]:
        """In the whole, of the element at this row-major position in the part."""
        steps = iter(np.unravel_index(position, self.shape))
        return tuple(each if isinstance(each, int) else each[next(steps)] for each in self.kept)

    def position_in_whole(self, position: int) -> int:
        return int(np.ravel_multi_index(self.indices(position), self.whole)) if self.whole else 0

    @property
    def long_axes(self) -> list[int]:
        return [axis for axis, each in enumerate(self.kept) if isinstance(each, range) and len(each) > 1]

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def _as_slice(kept: range) -> slice:
    return slice(kept.start, kept.stop if kept.stop >= 0 else None, kept.step) if kept else slice(0)


def parse_slice(text: str, shape: Shape) -> Part:
    text = text.strip().removeprefix("[").removesuffix("]").replace("…", "...").strip().removesuffix(",")
    terms = [term.strip() for term in text.split(",")] if text else []
    gap = terms.index("...") if "..." in terms else len(terms)
    before, after = terms[:gap], terms[gap + 1 :]
    if (spare := len(shape) - len(before) - len(after)) < 0:
        raise StudioError(f"The array has only {words.count(len(shape), 'axis', 'axes')}.")
    terms = [*before, *[":"] * spare, *after]
    return Part(
        shape,
        tuple(_kept(term, size, axis) for axis, (term, size) in enumerate(zip(terms, shape, strict=True))),
    )


def _kept(term: str, size: int, axis: int) -> int | range:
    if re.fullmatch(r"-?[0-9]{1,18}", term):
        if not -size <= int(term) < size:
            raise StudioError(f"{term} is outside axis {axis}, whose size is {size:,}.")
        return int(term) % size
    found = _RANGE.fullmatch(term)
    if found is None or (found[3] and not int(found[3])):
        raise StudioError(
            f'"{term[:20]}" is not an index or a range. A slice looks like 0, :, 2:10 or ..., ::2.'
        )
    return range(size)[slice(*(int(bound) if bound else None for bound in found.groups()))]
