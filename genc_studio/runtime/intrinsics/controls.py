"""Intrinsics that decide what is evaluated and called, in the scope that they captured."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from genc_studio.errors import StudioError, explain
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.failure import Code, Failure, Halt, invalid
from genc_studio.runtime.fibers import Fiber, Spawn, Wait
from genc_studio.runtime.intrinsics.models import asks_a_model
from genc_studio.runtime.operands import Control, Operand, Scope, Steps, Tuple, flatten
from genc_studio.runtime.pending import Pending
from genc_studio.runtime.records import Fate
from genc_studio.runtime.stand_ins import play
from genc_studio.runtime.value import BOOLEAN, INTRINSIC, LAMBDA, STR, STRUCT, Value, describe_kind

if TYPE_CHECKING:
    from genc_studio.runtime.evaluator import Evaluator

_MOST_WAITING = 1000


def conditional(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    positive, negative = _parts(control)
    chosen = positive if _truth((yield run.force(_given(control, argument)))) else negative
    result: Operand = yield run.evaluate_whole(chosen, control.scope)
    return result


def serial_chain(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    state = _given(control, argument)
    for step in _parts(control):
        function = yield run.evaluate_whole(step, control.scope)
        state = yield run.apply(function, state, step)
    return state


def breakable_chain(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    state = _given(control, argument)
    for step in _parts(control):
        function = yield run.evaluate_whole(step, control.scope)
        result = yield run.apply(function, state, step)
        forced = yield run.force(result)
        if forced.kind != BOOLEAN:
            state = result
        elif forced.data:
            break
    return state


def repeat(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    state = _given(control, argument)
    steps, body = _parts(control)
    function = yield run.evaluate_whole(body, control.scope)
    for _ in range(steps.data):
        state = yield run.apply(function, state, body)
    return state


def while_loop(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    state = _given(control, argument)
    condition, body = _parts(control)
    test, advance = yield from _evaluate_all(run, (condition, body), control.scope)
    while _truth((yield run.force((yield run.apply(test, state, condition))))):
        state = yield run.apply(advance, state, body)
    return state


def repeated_conditional_chain(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    state = _given(control, argument)
    rounds, *steps = _parts(control)
    functions = yield from _evaluate_all(run, steps, control.scope)
    for _ in range(rounds.data):
        for step, function in zip(steps, functions, strict=True):
            result = yield run.apply(function, state, step)
            forced = yield run.force(result)
            if forced.kind != BOOLEAN:
                state = yield _evaluate_again(run, result, control.scope, whole=True)
            elif forced.data:
                return state
    return state


def fallback(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    failure = Failure(Code.UNAVAILABLE, "The fallback has no candidates.")
    for candidate in _parts(control):
        # Only now is it certain that the previous failure was not the last.
        for each in failure.companions or [failure]:
            run.trace.decided(each, Fate.CAUGHT)
        try:
            function = yield run.evaluate_whole(candidate, control.scope)
            result: Operand = yield run.apply(function, argument, candidate)
            yield run.force(result)
        except Halt:
            raise
        except Failure as raised:
            failure = raised if raised.cause else run.trace.rejected(candidate, raised)
        else:
            return result
    raise failure


def parallel_map(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    items = _given(control, argument)
    forced = yield run.force(items)
    if forced.kind != STRUCT:
        raise invalid(f"parallel_map needs a struct, and was given {describe_kind(forced)}.")
    body = control.node.argument
    assert body is not None
    function = yield run.evaluate_whole(body, control.scope)
    elements = items.elements if isinstance(items, Tuple) else forced.elements

    def mapped(item: Operand) -> Steps:
        result: Operand = yield run.apply(
            function, (yield _evaluate_again(run, item, control.scope, whole=True)), body
        )
        return result

    if isinstance(function, Value):
        # A leaf never waits for its result, so its calls overlap by themselves.
        results = []
        for item in elements:
            plain = type(item) is Value and item.kind == STR
            results.append((yield run.apply(function, item, body) if plain else mapped(item)))
        return Tuple(results, run.scheduler)
    return Tuple((yield _side_by_side(map(mapped, elements))), run.scheduler)


def _side_by_side(tasks: Iterable[Steps]) -> Generator[Any, Any, list[Operand]]:
    """While one element waits, as a fallback does for its model, the next goes ahead. The first failure counts."""
    results: list[Operand] = []
    waiting: deque[Fiber] = deque()
    tasks = iter(tasks)
    while True:
        goes_on = len(waiting) < _MOST_WAITING and not (waiting and waiting[-1].failure)
        if goes_on and (not waiting or waiting[0].stack) and (task := next(tasks, None)):
            waiting.append((yield Spawn(task, waiting[-1].done if waiting else None)))
            continue
        if not waiting:
            return results
        first = waiting.popleft()
        if first.stack:
            yield Wait(first.done)
        if first.failure:
            if waiting and not isinstance(first.failure, Halt):
                yield Wait(waiting[-1].done)
            raise first.failure
        results.append(first.result)


def delegate(run: Evaluator, control: Control, argument: Operand | None) -> Steps:
    name, computation, *_ = _parts(control)
    executor, screen = run.host.executors.get(name.text), run.host.screen
    own = run.trace.call_of(control.node, run.trace.calls_of(control.node) - 1)
    if executor is None:
        flat = argument and flatten(argument)
        if own and (record := run.host.stand_ins.find(own, flat if isinstance(flat, Value) else None)):
            return play(record, own)
        raise Failure(Code.NOT_FOUND, f'No remote executor is called "{name.text}".')
    forced = None if argument is None else (yield run.force(argument))
    run.trace.secrets.add_from(computation.descendants())

    def send(_on_chunk: object = None) -> Value:
        # With no argument, a function is called on nothing, and anything else is only evaluated.
        call = forced is not None or computation.kind in (LAMBDA, INTRINSIC)
        given = forced and encode(forced)
        return decode(executor.run(encode(computation), given, run.host, call=call, timeout=run.host.timeout))

    def ask() -> Value | Failure:
        try:
            # The model calls over there cannot be seen, so the whole is judged as one.
            return (
                screen.through(own, forced or Value(), send)
                if screen and own and asks_a_model(computation)
                else send()
            )
        except Failure as failure:
            return failure
        except (StudioError, OSError) as error:
            return Failure(Code.INTERNAL, explain(error))

    run.scheduler.submit(executor.lane, ask, pending := run.scheduler.promise())
    result: Operand = yield run.evaluate_whole((yield run.force(pending)), control.scope)
    return result


def _parts(control: Control) -> Sequence[Value]:
    return control.node.argument.elements if control.node.argument else ()


def _given(control: Control, argument: Operand | None) -> Operand:
    if argument is None:
        raise invalid(f"{control.node.name} was called without an argument.")
    return argument


def _truth(value: Value) -> bool:
    if value.kind != BOOLEAN:
        raise invalid(f"The condition must be a boolean, and is {describe_kind(value)}.")
    return bool(value.data)


def _evaluate_all(run: Evaluator, nodes: Sequence[Value], scope: Scope) -> Generator[Any, Any, list[Operand]]:
    functions = []
    for node in nodes:
        functions.append((yield run.evaluate_whole(node, scope)))
    return functions


def _evaluate_again(run: Evaluator, forced: Operand, scope: Scope, *, whole: bool = False) -> Operand | Steps:
    """Data is read as syntax, so structs become tuples. A closure keeps its own scope."""
    operand = flatten(forced) if isinstance(forced, Pending) else forced
    if isinstance(operand, Value):
        return run.evaluate_whole(operand, scope) if whole else run.evaluate(operand, scope)
    return _tuple_again(run, operand, scope) if isinstance(operand, Tuple) and not operand.reread else operand


def _tuple_again(run: Evaluator, items: Tuple, scope: Scope) -> Steps:
    elements = []
    for item in items.elements:
        elements.append((yield _evaluate_again(run, item, scope)))
    again = Tuple(elements, run.scheduler)
    # A state that grows each round would otherwise be walked whole each round.
    again.reread = True
    return again
