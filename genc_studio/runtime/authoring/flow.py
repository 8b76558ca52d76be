"""A computation as boxes and arrows: where its data comes from, and where it goes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from genc_studio.runtime.authoring.analysis import Analysis, Binder
from genc_studio.runtime.intrinsics import check_intrinsic
from genc_studio.runtime.value import (
    BLOCK,
    CALL,
    INTRINSIC,
    LAMBDA,
    REFERENCE,
    SELECTION,
    STRUCT,
    Value,
)
from genc_studio.trampoline import Recursive, unwind

# Past these, groups start folded and the rest of a long list is left out.
MOST_BOXES, DEEPEST = 3000, 12


class Role(Enum):
    STEP = auto()
    DATA = auto()
    # The computation's input and result, and a name from outside the group.
    TERMINAL = auto()
    # Where arrows part or meet.
    JUNCTION = auto()
    DECISION = auto()
    CHAIN = auto()
    BRANCH = auto()
    FALLBACK = auto()
    LOOP = auto()
    MAP = auto()


_GROUPS = {
    "serial_chain": Role.CHAIN,
    "breakable_chain": Role.CHAIN,
    "conditional": Role.BRANCH,
    "fallback": Role.FALLBACK,
    "repeat": Role.LOOP,
    "while": Role.LOOP,
    "repeated_conditional_chain": Role.LOOP,
    "parallel_map": Role.MAP,
}
GROUP_ROLES = frozenset(_GROUPS.values())


class Box:
    def __init__(self, role: Role, title: str = "", node: Value | None = None) -> None:
        self.role = role
        self.title = title
        self.node = node
        # Of a group that is not folded.
        self.inner: Flow | None = None


class Arrow(NamedTuple):
    source: Box
    target: Box
    label: str
    # For a branch: the condition on which it is taken.
    when: bool | None = None


class Flow:
    """Each box comes after those that feed it."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.boxes: list[Box] = []
        self.arrows: list[Arrow] = []


class _Output(NamedTuple):
    box: Box
    name: str = ""


_Building = Recursive[_Output]


def flow_of(analysis: Analysis, is_folded: Callable[[Value], bool]) -> Flow:
    builder, flow, root = _Builder(analysis, is_folded), Flow(0), analysis.computation
    if root.kind in (LAMBDA, INTRINSIC):
        given = builder.add(flow, Box(Role.TERMINAL, root.name if root.kind == LAMBDA else "input"))
        result = unwind(builder.applied(flow, root, given))
    else:
        result = unwind(builder.evaluated(flow, root))
    builder.add(flow, Box(Role.TERMINAL, "result"), result)
    return flow


class _Builder:
    def __init__(self, analysis: Analysis, is_folded: Callable[[Value], bool]) -> None:
        self._binders = analysis.binders
        self._is_folded = is_folded
        self._count = 0
        self._bound: dict[tuple[Binder | None, Flow], _Output] = {}
        # Locals that hold a function. Each is drawn where it is first called.
        self._uncalled: dict[Binder | None, Value] = {}

    def add(self, flow: Flow, box: Box, *inputs: _Output | None) -> _Output:
        self._count += 1
        flow.boxes.append(box)
        flow.arrows += (Arrow(given.box, box, given.name) for given in inputs if given)
        return _Output(box)

    def _room_for(self, flow: Flow, rest: int, given: _Output | None = None) -> _Output | None:
        """None if there is room. Otherwise the box that stands for the rest."""
        return (
            None
            if self._count < MOST_BOXES
            else self.add(flow, Box(Role.TERMINAL, f"{rest:,} more, not drawn"), given)
        )

    def evaluated(self, flow: Flow, node: Value | None) -> _Building:
        if node is None or (node.kind in (CALL, BLOCK, STRUCT, SELECTION) and self._count >= MOST_BOXES):
            return self.add(flow, Box(Role.DATA, node.title if node else "not set", node))
        result: _Output
        if node.kind in (LAMBDA, INTRINSIC):
            result = yield self.applied(flow, node, None)
        elif node.kind == REFERENCE:
            outside = Box(Role.TERMINAL, node.name, node)
            result = self._bound.get((self._binders.get(node), flow)) or self.add(flow, outside)
        elif node.kind == CALL and node.head:
            given = (yield self.evaluated(flow, node.argument)) if node.argument else None
            result = yield self.applied(flow, node.head, given)
        elif node.kind == BLOCK:
            result = yield self._block(flow, node)
        elif node.kind == SELECTION:
            source = yield self.evaluated(flow, node.head)
            result = self.add(flow, Box(Role.DATA, f"element {node.data}", node), source)
        else:
            parts = []
            for number, element in enumerate(node.elements):
                rest = self._room_for(flow, len(node.elements) - number)
                part = rest or (yield self.evaluated(flow, element))
                parts.append(part._replace(name=element.label or part.name))
                if rest:
                    break
            result = self.add(flow, Box(Role.DATA, node.title, node), *parts)
        return result

    def _block(self, flow: Flow, node: Value) -> _Building:
        for number, local in enumerate(node.locals):
            if self._room_for(flow, len(node.locals) - number):
                break
            if local.value and local.value.kind in (LAMBDA, INTRINSIC):
                self._uncalled[local] = local.value
            else:
                self._bound[local, flow] = _Output((yield self.evaluated(flow, local.value)).box, local.name)
        result: _Output = yield self.evaluated(flow, node.head)
        for local in node.locals:
            if local in self._uncalled:
                yield self.applied(flow, self._uncalled.pop(local), None)
        return result

    def applied(self, flow: Flow, function: Value, given: _Output | None) -> _Building:
        result: _Output
        if function.kind == LAMBDA:
            if given:
                name = "" if given.box.title == function.name else function.name
                self._bound[function, flow] = _Output(given.box, name)
            result = yield self.evaluated(flow, function.head)
        elif function.kind == REFERENCE and self._binders.get(function) in self._uncalled:
            result = yield self.applied(flow, self._uncalled.pop(self._binders[function]), given)
        elif function.kind == REFERENCE:
            result = self.add(flow, Box(Role.STEP, f"call {function.name}", function), given)
        elif function.kind != INTRINSIC and (function.head or function.elements):
            made = yield self.evaluated(flow, function)
            result = self.add(flow, Box(Role.DATA, "call"), made._replace(name="function"), given)
        else:
            role = (
                _GROUPS.get(function.name)
                if function.kind == INTRINSIC and not check_intrinsic(function)
                else None
            )
            result = self.add(flow, Box(role or Role.STEP, function.title, function), given)
            if role and flow.depth < DEEPEST and self._count < MOST_BOXES and not self._is_folded(function):
                result.box.inner = Flow(flow.depth + 1)
                yield self._fill(result.box.inner, role, function)
        return result

    def _fill(self, flow: Flow, role: Role, node: Value) -> Recursive[None]:
        static = node.argument or Value()
        parts = [static] if role == Role.MAP else static.elements[node.name.startswith("repeat") :]
        if role in (Role.BRANCH, Role.FALLBACK):
            start = self.add(flow, Box(Role.DECISION if role == Role.BRANCH else Role.JUNCTION))
            self.add(flow, Box(Role.JUNCTION), *(yield self._alternatives(flow, role, parts, start)))
            return
        # A loop's way back runs between two junctions.
        state = self.add(flow, Box(Role.JUNCTION)) if role == Role.LOOP else None
        for number, part in enumerate(parts):
            if rest := self._room_for(flow, len(parts) - number, state):
                state = rest
                break
            if state and node.name == "while" and number:
                state = state._replace(name="while true")
            state = yield self.applied(flow, part, state)
        if role == Role.LOOP:
            self.add(flow, Box(Role.JUNCTION), state)

    def _alternatives(
        self, flow: Flow, role: Role, parts: Sequence[Value], start: _Output
    ) -> Recursive[list[_Output]]:
        results: list[_Output] = []
        for number, part in enumerate(parts):
            if rest := self._room_for(flow, len(parts) - number, start):
                return [*results, rest]
            if role == Role.FALLBACK:
                results.append((yield self.applied(flow, part, start._replace(name=f"try {number + 1}"))))
                continue
            boxes, arrows = len(flow.boxes), len(flow.arrows)
            results.append((yield self.evaluated(flow, part)))
            fed = {arrow.target for arrow in flow.arrows[arrows:]}
            firsts = (box for box in flow.boxes[boxes:] if box not in fed)
            flow.arrows += [Arrow(start.box, box, ("then", "else")[number], not number) for box in firsts]
        return results
