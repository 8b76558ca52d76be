"""Two runs, call by call."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from genc_studio.runtime.decode import decode
from genc_studio.runtime.printing import value_outline
from genc_studio.runtime.recording import Recording
from genc_studio.runtime.records import CallRecord
from genc_studio.runtime.value import REFERENCE, Value

SAME, REMOVED, ADDED = "same", "removed", "added"
_LONGEST_TEXT = 200_000
# Matching words takes time with the square of their number.
_MOST_WORDS = 4000
_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)


class Side(NamedTuple):
    node: Value
    call: CallRecord
    total: int


class Pair(NamedTuple):
    """One of them is None if the call was made in only one run."""

    old: Side | None
    new: Side | None

    @property
    def either(self) -> Side:
        side = self.new or self.old
        assert side is not None
        return side

    @property
    def difference(self) -> str:
        """Empty if there is none."""
        if self.old is None or self.new is None:
            return "only in the first" if self.old else "only in the second"
        old, new = self.old.call, self.new.call
        results = (old.output, old.error and old.error[:2]) != (new.output, new.error and new.error[:2])
        inputs = old.input != new.input
        return (
            "input and result" if inputs and results else "input" if inputs else "result" if results else ""
        )


def compare_runs(old: Recording, new: Recording, moved: Callable[[int], int | None]) -> list[Pair]:
    """In the order in which they finished, so the first difference is the cause of those after it.

    `moved` gives the new offset of an old node that edits have kept. Others are matched by path.
    """
    before, after = _sides(old), _sides(new)
    partners = {offset: to for offset in before if (to := moved(offset)) is not None and to in after}
    taken = set(partners.values())
    free = {_place(sides): offset for offset, sides in after.items() if offset not in taken}
    pairs = []
    for offset, sides in before.items():
        partner = partners[offset] if offset in partners else free.pop(_place(sides), None)
        others = {} if partner is None else after.pop(partner)
        for number in sides.keys() | others.keys():
            pair = Pair(sides.get(number), others.get(number))
            # A call that one run made but did not keep cannot be compared.
            totals = [next(iter(each.values())).total if each else 0 for each in (sides, others)]
            if (pair.old and pair.new) or number >= min(totals):
                pairs.append(pair)
    pairs += (Pair(None, side) for sides in after.values() for side in sides.values())
    return _in_order(pairs)


def _sides(run: Recording) -> dict[int, dict[int, Side]]:
    nodes = {node.offset: node for node in decode(run.computation, traced=True).descendants()}
    return {
        each.offset: {call.number: Side(nodes[each.offset], call, each.total) for call in each.calls}
        for each in run.nodes
        if each.calls and each.offset in nodes and nodes[each.offset].kind != REFERENCE
    }


def _place(sides: Mapping[int, Side]) -> tuple[str, str]:
    node = next(iter(sides.values())).node
    return node.path, node.title


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """The two runs have different clocks, so a call of the first alone goes after its forerunner there."""

    def ended(side: Side | None) -> float:
        return side.call.started + (side.call.seconds or 0) if side else 0

    keyed = [((ended(pair.new), 0.0), pair) for pair in pairs if pair.new]
    latest = -1.0
    for pair in sorted((pair for pair in pairs if pair.old), key=lambda pair: ended(pair.old)):
        if pair.new:
            latest = ended(pair.new)
        else:
            keyed.append(((latest, 1 + ended(pair.old)), pair))
    return [pair for _, pair in sorted(keyed, key=lambda entry: entry[0])]


def input_text(side: Side | None) -> str:
    return (
        ""
        if side is None or side.call.input is None
        else value_outline(decode(side.call.input), _LONGEST_TEXT)
    )


def result_text(side: Side | None) -> str:
    if side is None:
        return ""
    call = side.call
    if call.output is not None:
        return value_outline(decode(call.output), _LONGEST_TEXT)
    return f"{call.error.code}: {call.error.message}" if call.error else call.streamed


def word_differences(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Stretches of text, each `SAME`, `REMOVED` or `ADDED`."""
    before, after = _WORD.findall(old[:_LONGEST_TEXT]), _WORD.findall(new[:_LONGEST_TEXT])
    head = _common(before, after)
    tail = _common(before[head:][::-1], after[head:][::-1])
    yield SAME, "".join(before[:head])
    left, right = before[head : len(before) - tail], after[head : len(after) - tail]
    steps = [("replace", 0, len(left), 0, len(right))]
    if max(len(left), len(right)) <= _MOST_WORDS:
        # Spaces alone must not count as a match, or a rewritten sentence would read as confetti.
        steps = list(SequenceMatcher(str.isspace, left, right, autojunk=False).get_opcodes())
    for step, start, end, new_start, new_end in steps:
        yield SAME if step == "equal" else REMOVED, "".join(left[start:end])
        if step != "equal":
            yield ADDED, "".join(right[new_start:new_end])
    yield SAME, "".join(before[len(before) - tail :])


def _common(first: list[str], second: list[str]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )
