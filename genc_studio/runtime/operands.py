"""The kinds of value that exist only while a computation runs, and the scopes that hold them."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from typing import Any

from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.pending import Pending, Scheduler
from genc_studio.runtime.value import STRUCT, Value


class Scope:
    """The first `visible` bindings of a table that a block may still be adding to."""

    __slots__ = ("bindings", "outer", "visible")

    def __init__(self, bindings: dict[str, tuple[int, Operand]], outer: Scope | None) -> None:
        self.bindings = bindings
        self.visible = len(bindings)
        self.outer = outer

    def find(self, name: str) -> Operand | None:
        scope: Scope | None = self
        while scope is not None:
            found = scope.bindings.get(name)
            if found is not None and found[0] < scope.visible:
                return found[1]
            scope = scope.outer
        return None


EMPTY_SCOPE = Scope({}, None)


class Function:
    """A lambda or a control intrinsic, with the scope that it was evaluated in."""

    __slots__ = ("node", "scope")

    def __init__(self, node: Value, scope: Scope) -> None:
        self.node = node
        self.scope = scope


class Closure(Function):
    __slots__ = ()


class Control(Function):
    __slots__ = ()


class Tuple:
    """Flattened as it is made, from elements that already are, so flattening never walks a tree."""

    __slots__ = ("elements", "flat", "reread")

    def __init__(self, elements: Sequence[Operand], scheduler: Scheduler) -> None:
        self.elements = elements
        self.reread = False
        flats = [flatten(element) for element in elements]
        control = next((flat for flat in flats if type(flat) is Control), None)
        awaited = [flat for flat in flats if type(flat) is Pending]
        self.flat: Flat
        if control is None and awaited:
            self.flat = joined = scheduler.promise()
            scheduler.after(awaited, lambda: scheduler.settle(joined, _join([flatten(f) for f in flats])))
        else:
            self.flat = control or _join(flats)


def _join(flats: list[Any]) -> Value | Failure:
    failure = next((flat for flat in flats if type(flat) is not Value), None)
    return Value(STRUCT, flats) if failure is None else failure


Operand = Value | Failure | Pending | Tuple | Closure | Control
# A Control here means that the operand cannot become data.
Flat = Value | Failure | Pending | Control
# A step of evaluation yields what it needs, and is sent its value. See `Evaluator.run`.
Steps = Generator[Any, Any, Operand]


def flatten(operand: Operand) -> Flat:
    if type(operand) is Value:
        return operand
    if isinstance(operand, Closure):
        return operand.node.bare()
    flat = operand.flat if isinstance(operand, Tuple) else operand
    return flat.result if isinstance(flat, Pending) and flat.result is not None else flat


def control_as_data(control: Control) -> Failure:
    return Failure(
        Code.INTERNAL, f"{control.node.name} is a function to be called, and cannot be used as data."
    )


def failures_in(operand: Operand) -> list[Failure]:
    failures, seen, waiting = [], set(), [operand]
    while waiting:
        current = waiting.pop()
        if isinstance(flat := flatten(current), Failure) and id(current) not in seen:
            seen.add(id(current))
            if isinstance(current, Tuple):
                waiting += current.elements
            else:
                failures.append(flat)
    return failures
