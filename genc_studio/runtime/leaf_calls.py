"""Calling leaf intrinsics: at once if possible, otherwise when their input and their turn have come."""

from __future__ import annotations

from functools import partial
from typing import Any

from genc_studio.errors import StudioError
from genc_studio.runtime.failure import Code, Failure, Halt
from genc_studio.runtime.fibers import Fibers, Wait
from genc_studio.runtime.host import Host, Operation
from genc_studio.runtime.intrinsics import prepare_leaf
from genc_studio.runtime.operands import Control, Flat, Operand, Steps, control_as_data, flatten
from genc_studio.runtime.pending import Pending, Scheduler, Settled
from genc_studio.runtime.records import Status
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import Value


class LeafCalls:
    def __init__(self, host: Host, scheduler: Scheduler, fibers: Fibers) -> None:
        self._host = host
        self._trace = host.trace
        self._scheduler = scheduler
        self._fibers = fibers
        self._prepared: dict[tuple[str, Value | None], Operation] = {}
        self._last_effect: Pending | None = None

    def call(self, node: Value, argument: Operand) -> Operand | Steps:
        flat = argument if type(argument) is Value else flatten(argument)
        if isinstance(flat, Control):
            raise self._trace.rejected(node, control_as_data(flat))
        operation = self._prepared.get((node.name, node.argument))
        if operation is None:
            operation = self._prepared[node.name, node.argument] = prepare_leaf(node, self._host)
        if type(flat) is Value and operation.lane is None and not operation.has_effect:
            return self._perform(operation, self._trace.started(node, flat))
        if operation.has_effect and self._fibers.current and (turn := self._fibers.current.turn):
            return self._in_turn(turn, operation, node, flat)
        return self._begin(operation, node, flat)

    def _in_turn(self, turn: Pending, operation: Operation, node: Value, argument: Operand) -> Steps:
        """Had the elements of a map gone one by one, an earlier failure would have prevented this effect."""
        if isinstance((yield Wait(turn)), Failure):
            raise Halt(Code.CANCELLED, "An earlier element failed.")
        return self._begin(operation, node, flatten(argument))

    def _begin(self, operation: Operation, node: Value, flat: Flat) -> Operand:
        call = self._trace.started(node, flat)
        awaited = [flat] if isinstance(flat, Pending) else []
        if operation.has_effect and self._last_effect and self._last_effect.result is None:
            awaited.append(self._last_effect)
        if not awaited and operation.lane is None:
            return self._perform(operation, call)
        call.status = Status.WAITING
        pending = self._scheduler.promise()
        if operation.has_effect:
            self._last_effect = pending
        if awaited:
            self._scheduler.after(awaited, partial(self._launch, operation, call, pending))
        else:
            self._launch(operation, call, pending)
        return pending

    def _launch(self, operation: Operation, call: Call, pending: Pending) -> None:
        def perform() -> Settled:
            assert call.input is not None
            call.input = flatten(call.input)
            self._trace.resumed(call)
            return self._perform(operation, call)

        if operation.lane is None:
            self._scheduler.settle(pending, perform())
        else:
            self._scheduler.submit(operation.lane, perform, pending)

    def _perform(self, operation: Operation, call: Call) -> Settled:
        result: Any = call.input
        if isinstance(result, Value):
            try:
                result = operation.run(result, call)
            except Failure as failure:
                result = failure.with_traceback(None)
            except Exception as error:
                # A backend's own error fails its call, as any other does, and not the whole process.
                text = str(error) if isinstance(error, StudioError) else f"{type(error).__name__}: {error}"
                result = Failure(Code.INTERNAL, text)
        self._trace.finished(call, result)
        return result  # type: ignore[no-any-return]
