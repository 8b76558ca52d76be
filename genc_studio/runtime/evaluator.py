"""GenC's seven constructs."""

from __future__ import annotations

from collections.abc import Generator
from time import perf_counter
from types import GeneratorType
from typing import Any

from genc_studio.runtime.failure import Code, Failure, Halt, invalid
from genc_studio.runtime.fibers import Fibers, Wait
from genc_studio.runtime.host import Host
from genc_studio.runtime.intrinsics import CONTROLS, check_intrinsic
from genc_studio.runtime.leaf_calls import LeafCalls
from genc_studio.runtime.operands import (
    Closure,
    Control,
    Operand,
    Scope,
    Steps,
    Tuple,
    control_as_data,
    failures_in,
    flatten,
)
from genc_studio.runtime.pending import Pending, Scheduler
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import (
    BLOCK,
    CALL,
    INTRINSIC,
    LAMBDA,
    NOTHING,
    REFERENCE,
    SELECTION,
    STR,
    STRUCT,
    Value,
    describe_kind,
)

_ABSENT = Value()
# Nodes that evaluate without steps.
_AT_ONCE = {INTRINSIC, REFERENCE, STR, LAMBDA}
_CALLS_BETWEEN_CHECKS = 1024


class Evaluator:
    """`evaluate` and `apply` return an operand, or the steps that give one. Callers yield either."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.trace = host.trace
        self.scheduler = Scheduler(host.stop)
        self.fibers = Fibers(self.scheduler, host.max_depth)
        self._leaves = LeafCalls(host, self.scheduler, self.fibers)
        self._checked: set[tuple[str, Value | None]] = set()
        self._calls = 0
        self._compounds = {
            CALL: self._call,
            STRUCT: self._struct,
            BLOCK: self._block,
            SELECTION: self._selection,
        }

    def evaluate(self, node: Value | None, scope: Scope) -> Operand | Steps:
        if node is None:
            return _ABSENT
        kind = node.kind
        if kind == INTRINSIC:
            if (node.name, node.argument) not in self._checked:
                if failure := check_intrinsic(node):
                    raise self.trace.rejected(node, failure)
                self._checked.add((node.name, node.argument))
            return Control(node, scope) if node.name in CONTROLS else node
        if kind == REFERENCE:
            bound = scope.find(node.name)
            if bound is None:
                raise self.trace.rejected(
                    node, Failure(Code.NOT_FOUND, f'Nothing here is called "{node.name}".')
                )
            if type(bound) is not Value:
                return self._report(self.trace.started(node), bound)
            self.trace.gave(node, bound, perf_counter())
            return bound
        if (
            kind == CALL
            and node.head
            and node.argument
            and node.head.kind in _AT_ONCE
            and node.argument.kind in _AT_ONCE
        ):
            return self._simple_call(node, scope)
        if kind == LAMBDA:
            return Closure(node, scope)
        compound = self._compounds.get(kind)
        return node if compound is None else self._traced(node, None, compound(node, scope))

    def evaluate_whole(self, node: Value, scope: Scope) -> Operand | Steps:
        """For a value that stands alone, where one with nothing set is an error."""
        if node.kind == NOTHING:
            raise self.trace.rejected(node, Failure(Code.UNIMPLEMENTED, "The value is empty."))
        return self.evaluate(node, scope)

    def apply(
        self, function: Operand, argument: Operand | None, site: Value | None = None
    ) -> Operand | Steps:
        """`site` is the node to blame if it gave no function; by default, the call that is under way."""
        self._calls += 1
        if not self._calls % _CALLS_BETWEEN_CHECKS:
            self.scheduler.catch_up()
        if self._calls > self.host.max_calls:
            raise Halt(
                Code.RESOURCE_EXHAUSTED, f"The run made more calls than the limit of {self.host.max_calls:,}."
            )
        if type(function) is Value and function.kind == INTRINSIC and argument is not None:
            return self._leaves.call(function, argument)
        if isinstance(function, Closure):
            return self._traced(function.node, argument, self._enter(function, argument))
        if isinstance(function, Control):
            return self._traced(
                function.node, argument, CONTROLS[function.node.name].run(self, function, argument)
            )
        return self._call_data(function, argument, site)

    def force(self, operand: Operand) -> Generator[Any, Any, Value]:
        flat = flatten(operand)
        if type(flat) is Pending:
            flat = yield Wait(flat)
        if type(flat) is Value:
            return flat
        if isinstance(flat, Control):
            raise control_as_data(flat)
        assert isinstance(flat, Failure)
        flat.companions = failures_in(operand)
        raise flat.with_traceback(None)

    def select(self, source: Operand, index: int) -> Steps:
        if isinstance(source, Pending):
            source = yield Wait(source)
        if isinstance(source, Failure):
            return source
        if not isinstance(source, Value | Tuple):
            raise invalid("Only a struct has elements to select, and this is a function.")
        if isinstance(source, Value) and source.kind != STRUCT:
            return invalid(f"Only a struct has elements to select, and this is {describe_kind(source)}.")
        if 0 <= index < len(source.elements):
            return source.elements[index]
        message = f"There is no element {index} in a struct of {len(source.elements)}."
        if isinstance(source, Tuple):
            raise Failure(Code.NOT_FOUND, message)
        return Failure(Code.OUT_OF_RANGE, message)

    def _call_data(
        self, function: Value | Failure | Tuple | Pending, argument: Operand | None, site: Value | None
    ) -> Steps:
        """Only a pending result may yet turn out to be a function."""

        def blame(failure: Failure) -> Failure:
            return failure if site is None else self.trace.rejected(site, failure)

        if isinstance(function, Pending):
            result: Operand = yield self.apply((yield Wait(function)), argument, site)
            return result
        if isinstance(function, Tuple):
            raise blame(invalid("A struct cannot be called."))
        if argument is None:
            raise blame(invalid("The call has no argument."))
        flat = flatten(argument)
        if isinstance(flat, Control):
            raise blame(control_as_data(flat))
        if isinstance(function, Failure):
            return function
        flat = (yield Wait(flat)) if isinstance(flat, Pending) else flat
        if isinstance(flat, Failure):
            return flat
        return blame(invalid(f"Only a function can be called, and this is {describe_kind(function)}."))

    def _traced(self, node: Value, argument: Operand | None, steps: Steps) -> Steps:
        call = self.trace.started(node, None if argument is None else flatten(argument))
        try:
            result = yield from steps
        except Failure as failure:
            self.trace.finished(call, failure)
            raise
        return self._report(call, result)

    def _report(self, call: Call, result: Operand) -> Operand:
        flat = flatten(result)
        if type(flat) is Pending:
            flat.listeners.append(lambda: self.trace.finished(call, flatten(flat)))
        else:
            self.trace.finished(call, flat)
        return result

    def _enter(self, closure: Closure, argument: Operand | None) -> Steps:
        node = closure.node
        scope = closure.scope if argument is None else Scope({node.name: (0, argument)}, closure.scope)
        result: Operand = yield self.evaluate(node.head, scope)
        return result

    def _simple_call(self, node: Value, scope: Scope) -> Operand | Steps:
        """The commonest call by far needs no steps of its own, unless its function does."""
        started = perf_counter()
        try:
            result = self.apply(self.evaluate(node.head, scope), self.evaluate(node.argument, scope))  # type: ignore[arg-type]
        except Failure as failure:
            raise self.trace.rejected(node, failure) from None
        if type(result) is not Value:
            return self._traced(node, None, _giving(result))
        self.trace.gave(node, result, started)
        return result

    def _call(self, node: Value, scope: Scope) -> Steps:
        function = yield self.evaluate(node.head, scope)
        argument = None if node.argument is None else (yield self.evaluate(node.argument, scope))
        result: Operand = yield self.apply(function, argument)
        return result

    def _struct(self, node: Value, scope: Scope) -> Steps:
        elements = []
        for element in node.data:
            elements.append((yield self.evaluate(element, scope)))
        return Tuple(elements, self.scheduler)

    def _block(self, node: Value, scope: Scope) -> Steps:
        # Locals share one table, so finding a name does not take longer in a long block.
        outer = scope
        bindings: dict[str, tuple[int, Operand]] = {}
        for local in node.locals:
            value: Any = self.evaluate(local.value, scope)
            if type(value) is GeneratorType:
                value = yield value
            if local.name in bindings:
                outer, bindings = scope, {}
            bindings[local.name] = len(bindings), value
            scope = Scope(bindings, outer)
        result: Operand = yield self.evaluate(node.head, scope)
        return result

    def _selection(self, node: Value, scope: Scope) -> Steps:
        return (yield from self.select((yield self.evaluate(node.head, scope)), node.data))


def _giving(result: Operand | Steps) -> Steps:
    given: Operand = yield result
    return given
