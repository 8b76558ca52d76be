"""An evaluator that can pause before and after each node, and give pinned results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from queue import SimpleQueue
from typing import Any

from genc_studio.patterns import compile_re2
from genc_studio.runtime.amendments import Amendments
from genc_studio.runtime.debugging import Go, Motion, Pause, Reason, StackFrame, Watch
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.evaluator import Evaluator
from genc_studio.runtime.failure import Failure, Halt
from genc_studio.runtime.host import Host
from genc_studio.runtime.intrinsics.models import asks_a_model
from genc_studio.runtime.operands import EMPTY_SCOPE, Closure, Function, Operand, Scope, Steps, flatten
from genc_studio.runtime.pending import Pending
from genc_studio.runtime.records import Origin, Safety
from genc_studio.runtime.secrets import Secrets
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import (
    BLOCK,
    CALL,
    INTRINSIC,
    LAMBDA,
    SELECTION,
    STRUCT,
    Value,
    searchable_text,
)
from genc_studio.safety.findings import OK

_MOST_FRAMES, _MOST_NAMES = 100, 200
# Stepping passes over literals and references, which do nothing worth watching.
_STEPPED_ON = (INTRINSIC, LAMBDA, CALL, STRUCT, BLOCK, SELECTION)
_compiled = lru_cache(maxsize=64)(compile_re2)


class _Frame:
    __slots__ = ("argument", "node", "number", "scope")

    def __init__(self, node: Value, number: int, argument: Operand | None, scope: Scope) -> None:
        self.node = node
        self.number = number
        self.argument = argument
        self.scope = scope


class Debugger(Evaluator):
    """If it may pause, it awaits each call before the next, so that there is one stack and one order."""

    def __init__(
        self,
        host: Host,
        watch: Watch,
        amendments: Amendments,
        go: Go | None = None,
        orders: SimpleQueue[Any] | None = None,
        on_pause: Callable[[Pause], None] = lambda _: None,
    ) -> None:
        """`orders` brings each `Go`, and a new `Watch` whenever the user changes it."""
        super().__init__(host)
        self._watch, self._amendments, self._go = watch, amendments, go or Go()
        self._orders, self._on_pause = orders or SimpleQueue(), on_pause
        self._may_pause = watch.may_pause or self._go != Go() or amendments.expected
        self._stack: list[_Frame] = []
        self._visits: Counter[Value] = Counter()
        self._stepped_from = 0
        self._failures_seen: set[Failure] = set()

    def evaluate(self, node: Value | None, scope: Scope) -> Operand | Steps:
        if self._stack:
            self._stack[-1].scope = scope
        if node is None or node.offset is None:
            return super().evaluate(node, scope)
        if node.kind not in (INTRINSIC, LAMBDA):
            return self._visit(node, None, scope, lambda _: Evaluator.evaluate(self, node, scope))
        # A function is watched when it is called, unless it cannot even be made.
        try:
            return super().evaluate(node, scope)
        except Failure as failure:
            if self._watch.on_failure:
                self._failures_seen.add(failure)
                self._stack.append(_Frame(node, 0, None, scope))
                self._pause(Reason.FAILURE, after=True, result=failure, changeable=False)
                self._stack.pop()
            raise

    def apply(
        self, function: Operand, argument: Operand | None, site: Value | None = None
    ) -> Operand | Steps:
        node = function.node if isinstance(function, Function) else function
        if not isinstance(node, Value) or node.offset is None or node.kind not in (INTRINSIC, LAMBDA):
            return self._awaited(partial(super().apply, function, argument, site))
        around = self._stack[-1].scope if self._stack else EMPTY_SCOPE
        scope = function.scope if isinstance(function, Function) else around
        if isinstance(function, Closure) and argument is not None:
            scope = Scope({node.name: (0, argument)}, scope)
        return self._visit(node, argument, scope, lambda given: Evaluator.apply(self, function, given, site))

    def force(self, operand: Operand) -> Any:
        return super().force(self._settled(operand))

    def _simple_call(self, node: Value, scope: Scope) -> Steps:
        return self._traced(node, None, self._call(node, scope))

    def _awaited(self, work: Callable[[], Operand | Steps]) -> Steps:
        return self._settled((yield work()))

    def _settled(self, operand: Operand) -> Operand:
        if self._may_pause and isinstance(pending := flatten(operand), Pending):
            self.scheduler.wait_while(lambda: pending.result is None)
            return flatten(pending) if operand is pending else operand
        return operand

    def _visit(
        self,
        node: Value,
        argument: Operand | None,
        scope: Scope,
        work: Callable[[Operand | None], Operand | Steps],
    ) -> Steps:
        if not self._may_pause:
            result: Operand = yield self._pinned(node, argument) or work(argument)
            return result
        frame = _Frame(node, self._visits[node], argument, scope)
        self._visits[node] += 1
        self._stack.append(frame)
        try:
            if changed := self._changing(frame, argument, partial(self._arrive, frame), after=False):
                frame.argument = changed
            number, thrown = self.trace.calls_of(node), False
            try:
                result = self._settled((yield self._pinned(node, frame.argument) or work(frame.argument)))
            except Halt:
                raise
            except Failure as failure:
                result, thrown = failure, True
            call = self.trace.call_of(node, number)
            if changed and call:
                self.trace.marked(call, Origin.CHANGED_INPUT)
            if other := self._changing(frame, result, partial(self._leave, frame, call), after=True):
                self._amend(call or self.trace.started(node), other)
                return other
        finally:
            self._stack.pop()
        if thrown and isinstance(result, Failure):
            raise result
        return result

    def _changing(
        self, frame: _Frame, found: Operand | None, consider: Callable[[Any], Value | None], *, after: bool
    ) -> Value | None:
        """What takes the place of an input or result: the user's change now, or else that of the run before."""

        def original() -> bytes:
            flat = None if found is None else flatten(found)
            return str(flat).encode() if isinstance(flat, Failure) else self.trace.recorded(flat) or b""

        node, number, amendments = frame.node, frame.number, self._amendments
        earlier = amendments.might_change(node, number, after=after) and amendments.take(
            node, number, original(), after=after
        )
        again = self._typed(earlier) if earlier else None
        if changed := consider(again or found) or again:
            amendments.record(node, number, original(), self.trace.secrets.mask(encode(changed)), after=after)
        return changed

    def _pinned(self, node: Value, argument: Operand | None) -> Value | Failure | None:
        if node.offset is None or node.offset not in self._watch.pins:
            return None
        result: Value | Failure
        result = value = self._typed(self._watch.pins[node.offset])
        call = self.trace.started(node, given := None if argument is None else flatten(argument))
        call.origin = Origin.PINNED
        if asks_a_model(node):
            call.safety = Safety()
            prompt = (
                given if isinstance(given, Value) and node.title.startswith("model_inference") else Value()
            )
            try:
                result = (
                    self.host.screen.through(call, prompt, lambda _: value) if self.host.screen else value
                )
            except Failure as failure:
                result = failure
        self.trace.finished(call, result)
        return result

    def _typed(self, encoded: bytes) -> Value:
        """What the user saw had the computation's keys masked. Stored keys are never put into a value."""
        keys = Secrets()
        keys.add_from(self._amendments.computation.intrinsics)
        return keys.unmasked(decode(encoded))

    def _amend(self, call: Call, result: Value) -> None:
        if call.safety and self.host.screen:
            # The scores were those of another text.
            self.host.screen.score_now(call, call.input if isinstance(call.input, Value) else Value(), result)
        self.trace.amended(call, result)

    def _arrive(self, frame: _Frame, argument: Operand | None) -> Value | None:
        frame.argument = argument
        while not self._orders.empty():
            self._obey(self._orders.get())
        depth, motion = len(self._stack), self._go.motion
        steps = motion == Motion.INTO or (motion == Motion.OVER and depth <= self._stepped_from)
        if self._at_breakpoint(frame, frame.argument, after=False):
            return self._pause(Reason.BREAKPOINT, after=False, changeable=frame.argument is not None)
        if frame.node.offset == self._go.target or (steps and frame.node.kind in _STEPPED_ON):
            return self._pause(Reason.STEP, after=False, changeable=frame.argument is not None)
        return None

    def _leave(self, frame: _Frame, call: Call | None, result: Operand) -> Value | None:
        depth, motion = len(self._stack), self._go.motion
        pause = partial(self._pause, after=True, result=result)
        if self._watch.on_failure and isinstance(result, Failure) and result not in self._failures_seen:
            self._failures_seen.add(result)
            return pause(Reason.FAILURE)
        if self._watch.on_flag and call and call.safety and self.host.screen:
            self.host.screen.wait()
            if call.safety.verdict not in (OK, None):
                return pause(Reason.FLAG)
        if self._at_breakpoint(frame, result, after=True):
            return pause(Reason.BREAKPOINT)
        steps = motion == Motion.INTO or (motion != Motion.CONTINUE and depth < self._stepped_from)
        return pause(Reason.STEP) if steps and frame.node.kind in _STEPPED_ON else None

    def _at_breakpoint(self, frame: _Frame, seen: Operand | None, *, after: bool) -> bool:
        point = self._watch.breakpoints.get(frame.node.offset or 0) if frame.node.offset is not None else None
        if point is None or point.call not in (0, frame.number + 1):
            return False
        if after != (point.after or (bool(point.pattern) and frame.argument is None)):
            return False
        flat = None if seen is None else flatten(seen)
        text = (
            searchable_text(flat)
            if isinstance(flat, Value)
            else str(flat)
            if isinstance(flat, Failure)
            else ""
        )
        return not point.pattern or _compiled(point.pattern).search(text) is not None

    def _pause(
        self, reason: Reason, *, after: bool, result: Operand | None = None, changeable: bool = True
    ) -> Value | None:
        """Gives the value that the user put in place of the input or result, if any."""
        record = lru_cache(maxsize=None)(self.trace.recorded)

        def shown(operand: Operand | None) -> bytes | None:
            return None if operand is None else record(flatten(operand))

        frames = [
            StackFrame(
                frame.node.offset or 0,
                frame.node.title,
                frame.number,
                shown(frame.argument),
                [(name, shown(bound)) for name, bound in islice(_visible(frame.scope), _MOST_NAMES)],
            )
            for frame in self._stack[: -_MOST_FRAMES - 1 : -1]
        ]
        flat = None if result is None else flatten(result)
        error = self.trace.error_of(flat) if isinstance(flat, Failure) else None
        with self.trace.clock.stopped():
            self._on_pause(Pause(reason, after, frames, len(self._stack), shown(result), error, changeable))
            while not self._obey(self._orders.get()):
                pass
        # Stepping over the whole computation would only end the run.
        if self._go.motion == Motion.OVER and len(self._stack) == 1 and not after:
            self._stepped_from += 1
        replacement = self._go.replacement
        return self._typed(replacement) if changeable and replacement is not None else None

    def _obey(self, order: Go | Watch) -> bool:
        if isinstance(order, Watch):
            self._watch = order
            return False
        self._go, self._stepped_from = order, len(self._stack)
        return True


def _visible(innermost: Scope) -> Iterator[tuple[str, Operand]]:
    seen = set()
    scope: Scope | None = innermost
    while scope is not None:
        for name, (position, bound) in reversed(scope.bindings.items()):
            if position < scope.visible and name not in seen:
                seen.add(name)
                yield name, bound
        scope = scope.outer
