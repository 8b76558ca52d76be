"""Follows the data through a computation, to infer types and to find what would go wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from genc_studio.runtime.authoring.leaf_rules import LEAF_RULES, Known, Remark, twice_in, wants
from genc_studio.runtime.authoring.shapes import (
    FUNCTION,
    LITERALS,
    SOME_STRUCT,
    TEXT,
    TRUTH,
    Shape,
    contradicts,
    declared_shape,
    describe,
    either,
)
from genc_studio.runtime.intrinsics import INTRINSICS, check_intrinsic
from genc_studio.runtime.value import (
    BLOCK,
    BOOLEAN,
    CALL,
    INTRINSIC,
    LAMBDA,
    NOTHING,
    REFERENCE,
    SELECTION,
    STRUCT,
    Local,
    Value,
)
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.trampoline import Recursive, unwind

# A lambda, for its parameter, or a block's local.
Binder = Value | Local
Inferring = Recursive[Shape | None]
_LOSE_LABELS = (REFERENCE, CALL, SELECTION, BLOCK, STRUCT)


class _Binding(NamedTuple):
    binder: Binder
    shape: Shape | None


class Analysis:
    """Each node is visited once, so a function that is called by name is checked for any input."""

    def __init__(self, computation: Value, known: Known | None = None) -> None:
        self.computation = computation
        self.shapes: dict[Value, Shape | None] = {}
        self.remarks: list[tuple[Value, Remark]] = []
        # Of every reference, or None if it is unbound.
        self.binders: dict[Value, Binder | None] = {}
        # The labels that the computation's argument should have.
        self.wanted_labels: list[str] = []
        self.wants_text = False
        self._known = known or Known()
        self._scope: dict[str, list[_Binding]] = {}
        self._argument_users: set[Value] = {computation}
        unwind(self._as_function(computation, None) if _is_function(computation) else self._of(computation))
        self.remarks.sort(key=lambda entry: entry[0].offset or 0)

    def _remark(self, node: Value, text: str, **details: Any) -> None:
        self.remarks.append((node, Remark(text, **details)))

    def _note(self, node: Value, shape: Shape | None) -> Shape | None:
        self.shapes[node] = shape
        if contradicts(declared := _declared(node), shape):
            self._remark(
                node,
                f"Its type is declared as {describe(declared)}, but it is {describe(shape)}.",
                fails=False,
            )
        return shape

    def _of(self, node: Value | None) -> Inferring:
        if node is None:
            return None
        if _is_function(node):
            yield self._as_function(node, None)
            return self.shapes[node]
        shape: Shape | None = LITERALS.get(node.kind)
        if node.kind == REFERENCE:
            shape = self._look_up(node)
        elif node.kind == STRUCT:
            shape = yield self._struct(node)
        elif node.kind == SELECTION:
            shape = self._selected(node, (yield self._of(node.head)))
        elif node.kind == BLOCK:
            shape = yield self._block(node)
        elif node.kind == CALL:
            shape = yield self._call(node)
        return self._note(node, shape)

    def _look_up(self, node: Value) -> Shape | None:
        if bindings := self._scope.get(node.name):
            self.binders[node] = bindings[-1].binder
            return bindings[-1].shape
        self.binders[node] = None
        # Suggestions cost time for each name in scope.
        names = [name for name, bound in self._scope.items() if bound] if len(self.remarks) < 20 else []
        self._remark(node, f'Nothing here is called "{node.name}".', meant=_closest(node.name, names))
        return None

    def _struct(self, node: Value) -> Inferring:
        parts = []
        for element in node.elements:
            parts.append((yield self._of(element)))
        for element in (each for each in node.elements if each.label and each.kind in _LOSE_LABELS):
            text = f'The label "{element.label}" is dropped when this runs, since only a literal keeps one.'
            self._remark(element, f"{text} prompt_template_with_parameters fills by position.", fails=False)
        # What is computed may turn out to be a literal with a label of its own.
        known = all(element.kind not in _LOSE_LABELS for element in node.elements)
        labels = [element.label for element in node.elements] if known else None
        if twice := twice_in(filter(None, labels or ())):
            self._remark(
                node, f'The label "{twice}" occurs twice. A template would use the last.', fails=False
            )
        return Shape(STRUCT, parts, labels)

    def _selected(self, node: Value, source: Shape | None) -> Shape | None:
        if source is not None and source.kind != STRUCT:
            self._remark(node, f"Only a struct has elements to select, and this is {describe(source)}.")
        elif node.data < 0:
            self._remark(node, "An index cannot be negative.")
        elif source is not None and source.parts is not None:
            if node.data < len(source.parts):
                return source.parts[int(node.data)]
            self._remark(node, f"There is no element {node.data} in a struct of {len(source.parts)}.")
        return None

    def _block(self, node: Value) -> Inferring:
        seen = set()
        for local in node.locals:
            shape = yield self._of(local.value)
            if local.name in seen:
                text = f'"{local.name}" is bound twice in this block. This one hides the earlier.'
                self._remark(local.value or node, text, fails=False)
            seen.add(local.name)
            self._scope.setdefault(local.name, []).append(_Binding(local, shape))
        result: Shape | None = yield self._of(node.head)
        for local in node.locals:
            self._scope[local.name].pop()
        return result

    def _call(self, node: Value) -> Inferring:
        given = yield self._of(node.argument)
        if node.head is None:
            self._remark(node, "The call has no function.")
            return None
        if node.argument is not None and self.binders.get(node.argument) is self.computation:
            self._argument_users.add(node.head)
        result: Shape | None = yield self._as_function(node.head, given)
        return result

    def _as_function(self, node: Value, given: Shape | None) -> Inferring:
        """Gives the result of calling it."""
        result: Shape | None
        if node.kind == LAMBDA:
            self._scope.setdefault(node.name, []).append(_Binding(node, given))
            result = yield self._filled(node.head) if node.head else self._of(None)
            self._scope[node.name].pop()
        elif node.kind == INTRINSIC:
            signature: tuple[Shape | None, Shape | None] = yield self._intrinsic(node, given)
            given, result = signature
        else:
            shape: Shape | None = yield self._filled(node)
            if shape is not None and shape.kind != FUNCTION:
                self._remark(node, f"A function is needed here, and this is {describe(shape)}.")
            return shape.parts[1] if shape and shape.kind == FUNCTION and shape.parts else None
        self._note(node, Shape(FUNCTION, (given, result)))
        return result

    def _filled(self, node: Value) -> Inferring:
        if node.kind == NOTHING:
            self._remark(node, "This is still empty.")
        return self._of(node)

    def _intrinsic(self, node: Value, given: Shape | None) -> Recursive[tuple[Shape | None, Shape | None]]:
        """Gives its parameter and its result."""
        static = node.argument or Value()
        if failure := check_intrinsic(node):
            self._remark(
                node,
                failure.message,
                meant=None if node.name in INTRINSICS else _closest(node.name, INTRINSICS),
            )
            yield self._of(node.argument)
            return given, None
        if control := _CONTROLS.get(node.name):
            return given, (yield control(self, node, static.elements, given))
        rule = LEAF_RULES.get(node.name)
        if rule is None:
            return given, None
        signature = rule(static, given, self._known)
        self.remarks += ((node, remark) for remark in signature.remarks)
        if node in self._argument_users:
            self.wants_text |= signature.parameter is TEXT or node.name.startswith("model_inference")
            self.wanted_labels += (label for label in signature.labels if label not in self.wanted_labels)
        return given or signature.parameter, signature.result

    def _chain(self, node: Value, steps: Sequence[Value], state: Shape | None) -> Inferring:
        if node in self._argument_users:
            self._argument_users.add(steps[0])
        for step in steps:
            state = yield self._as_function(step, state)
        return state

    def _breakable_chain(self, _node: Value, steps: Sequence[Value], state: Shape | None) -> Inferring:
        endings = []
        for step in steps:
            result = yield self._as_function(step, state)
            if result is None or result.kind == BOOLEAN:
                endings.append(state)
            state = state if result and result.kind == BOOLEAN else result
        return either([*endings, state])

    def _rounds(self, node: Value, parts: Sequence[Value], given: Shape | None) -> Inferring:
        """From the second round on, the body's input is its own result, so nothing is assumed of it."""
        return either([given, (yield self._breakable_chain(node, parts[1:], None))])

    def _repeat(self, _node: Value, parts: Sequence[Value], given: Shape | None) -> Inferring:
        result: Shape | None = yield self._as_function(parts[1], given)
        return result if parts[0].data > 0 else given

    def _while(self, _node: Value, parts: Sequence[Value], given: Shape | None) -> Inferring:
        self.remarks += (
            (parts[0], r) for r in wants(TRUTH, (yield self._as_function(parts[0], given)), "The loop")
        )
        return either([given, (yield self._as_function(parts[1], given))])

    def _conditional(self, node: Value, parts: Sequence[Value], given: Shape | None) -> Inferring:
        self.remarks += ((node, remark) for remark in wants(TRUTH, given, "It"))
        return either([(yield self._filled(parts[0])), (yield self._filled(parts[1]))])

    def _fallback(self, node: Value, candidates: Sequence[Value], given: Shape | None) -> Inferring:
        if not candidates:
            self._remark(node, "The fallback has no candidates.")
        if node in self._argument_users:
            self._argument_users.update(candidates)
        results = []
        for candidate in candidates:
            results.append((yield self._as_function(candidate, given)))
        return either(results)

    def _map(self, node: Value, _parts: Sequence[Value], given: Shape | None) -> Inferring:
        assert node.argument is not None
        self.remarks += ((node, remark) for remark in wants(SOME_STRUCT, given, "It"))
        elements = given.parts if given and given.kind == STRUCT else None
        result = yield self._as_function(node.argument, either(elements or ()))
        return SOME_STRUCT if elements is None else Shape(STRUCT, [result] * len(elements))

    def _elsewhere(self, node: Value, parts: Sequence[Value], _given: Shape | None) -> Inferring:
        """The scope does not travel, and the other side has its own models and functions."""
        here = self._scope, self._known
        self._scope, self._known = {}, Known()
        yield self._of(parts[node.name == "delegate"])
        self._scope, self._known = here
        return None


_CONTROLS: dict[str, Callable[[Analysis, Value, Sequence[Value], Shape | None], Inferring]] = {
    "conditional": Analysis._conditional,
    "serial_chain": Analysis._chain,
    "breakable_chain": Analysis._breakable_chain,
    "repeat": Analysis._repeat,
    "while": Analysis._while,
    "repeated_conditional_chain": Analysis._rounds,
    "fallback": Analysis._fallback,
    "parallel_map": Analysis._map,
    "delegate": Analysis._elsewhere,
    "confidential_computation": Analysis._elsewhere,
}


def _is_function(node: Value) -> bool:
    return node.kind in (LAMBDA, INTRINSIC)


def _closest(name: str, names: Iterable[str]) -> str | None:
    return next(
        iter(get_close_matches(name[:100], [each for each in names if len(each) < 100], 1, 0.7)), None
    )


def _declared(node: Value) -> Shape | None:
    try:
        parsed: Any = builtin_type(GENC_VALUE).message_class.FromString(node.extra) if node.extra else None
    except DecodeError:
        return None
    return parsed and declared_shape(parsed.type)
