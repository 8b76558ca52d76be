"""Ordering the rows of a table by a column, in pieces: one sort of a million keys would stall the window."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from genc_studio.document import scalars
from genc_studio.document.columns import column_fields, column_values
from genc_studio.document.node import ScalarNode, UnsetNode
from genc_studio.document.nodes import ListNode
from genc_studio.document.paths import Step
from genc_studio.document.table import cell_text, cells
from genc_studio.document.walk import Report
from genc_studio.schema.types import Field

# Numbers come first, then text, then empty cells.
SortKey = float | str | None
_AT_ONCE, _SPACING = 10_000, 997


def sort_keys(table: ListNode, name: str) -> Iterator[Sequence[SortKey]]:
    """For every row in turn, some at a time."""

    def of_row(position: int) -> SortKey:
        node = cells(table[position], only=name).get(name)
        if isinstance(node, ScalarNode | UnsetNode) and not node.field.is_message:
            return _sort_key(node.field, node.value)
        return None if node is None else cell_text(node, Report())

    steps = [Step(part) for part in name.split(".")]
    fields = column_fields(table, steps, of_entries=True)
    batches = column_values(table, fields) if fields else ((each, None) for each in table.stretches())
    for positions, values in batches:
        if fields is None or values is None:
            yield from ([of_row(position)] for position in positions)
        elif set(map(type, values)) in ({str}, {int}) and not fields[-1].enum:
            yield values  # type: ignore[misc]
        else:
            yield [None if value is None else _sort_key(fields[-1], value) for value in values]


def _sort_key(field: Field, value: scalars.Scalar) -> SortKey:
    if isinstance(value, int | float) and not field.enum and not math.isnan(value):
        return value
    return value.decode("latin-1") if isinstance(value, bytes) else scalars.to_text(field, value)


def sorted_rows(rows: Sequence[int], keys: list[Any], *, descending: bool) -> Iterator[Sequence[int]]:
    """A few at a time, and none while it prepares. Rows with equal keys keep their order."""
    key = keys.__getitem__
    numbers, texts, empty = (list[Sequence[int]]() for _ in range(3))
    for start in range(0, len(rows), _AT_ONCE):
        piece = rows[start : start + _AT_ONCE]
        for runs, kind in ((numbers, (int, float)), (texts, (str,))):
            runs.append(array("I", sorted([row for row in piece if isinstance(keys[row], kind)], key=key)))
        empty.append(array("I", [row for row in piece if keys[row] is None]))
        yield ()
    groups = _merged(numbers, key, descending), _merged(texts, key, descending), empty
    for group in reversed(groups) if descending else groups:
        yield from group


def _merged(
    runs: list[Sequence[int]], key: Callable[[int], Any], descending: bool
) -> Iterator[Sequence[int]]:
    """A range of keys at a time. A sample from each run gives ranges of about the size of a run."""
    sample = sorted(key(row) for n, run in enumerate(runs) for row in run[n * 37 % _SPACING :: _SPACING])
    bounds = sorted(set(sample[:: _AT_ONCE // _SPACING + 1]), reverse=descending)
    ranges = [range(len(run)) for run in runs]

    def cut(bound: Any, find: Callable[..., int]) -> Iterator[Sequence[int]]:
        for n, (run, left) in enumerate(zip(runs, ranges, strict=True)):
            at = (left.start if descending else left.stop) if bound is None else find(run, bound, key=key)
            ranges[n] = range(left.start, at) if descending else range(at, left.stop)
            yield run[at : left.stop] if descending else run[left.start : at]

    up_to, through = (bisect_right, bisect_left) if descending else (bisect_left, bisect_right)
    for bound in [*bounds, None]:
        yield sorted(chain.from_iterable(cut(bound, up_to)), key=key, reverse=descending)
        # The rows that equal the bound may be very many, but are in order already.
        yield from cut(bound, through)
