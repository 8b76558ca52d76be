"""Runs steps of evaluation on lists of generators, not on Python's stack.

A step yields a generator to have it run, `Wait` to pause, or `Spawn` to start a fiber beside its own.
Anything else that it yields is sent straight back, so it need not know which it has.
"""

from __future__ import annotations

from collections.abc import Generator
from types import GeneratorType
from typing import Any

from genc_studio.runtime.failure import Code, Failure, Halt
from genc_studio.runtime.pending import Pending, Scheduler
from genc_studio.runtime.value import Value

_NOTHING_WRONG = Value()


class Wait:
    """Is sent the result."""

    __slots__ = ("pending",)

    def __init__(self, pending: Pending) -> None:
        self.pending = pending


class Spawn:
    """The new fiber goes first, until it ends or waits. This one is then sent the fiber."""

    __slots__ = ("after", "steps")

    def __init__(self, steps: Generator[Any, Any, Any], after: Pending | None) -> None:
        self.steps = steps
        self.after = after


class Fiber:
    __slots__ = ("done", "failure", "result", "room", "stack", "turn")

    def __init__(self, steps: Generator[Any, Any, Any], room: int, turn: Pending | None) -> None:
        self.stack = [steps]
        self.room = room
        self.result: Any = None
        self.failure: Failure | None = None
        # Settles when all that comes earlier in the order of evaluation is over. Side effects wait for it.
        self.turn = turn
        # Settles when this fiber is over and its turn has come: to the first failure, if there was one.
        self.done = Pending()


class Fibers:
    def __init__(self, scheduler: Scheduler, max_depth: int) -> None:
        self._scheduler = scheduler
        self._max_depth = max_depth
        self._runnable: list[Fiber] = []
        self.current: Fiber | None = None

    def run(self, steps: Generator[Any, Any, Any]) -> Any:
        main = Fiber(steps, self._max_depth, None)
        self._runnable = [main]
        while main.stack:
            if not self._runnable:
                self._scheduler.wait_while(lambda: not self._runnable)
            self.current = self._runnable.pop()
            self._advance(self.current)
        if main.failure is not None:
            raise main.failure
        return main.result

    def _advance(self, fiber: Fiber) -> None:
        stack, room, result = fiber.stack, fiber.room, fiber.result
        failure: Failure | None = None
        while stack:
            try:
                if failure is None:
                    result = stack[-1].send(result)
                else:
                    thrown, failure = failure, None
                    result = stack[-1].throw(thrown.with_traceback(None))
            except StopIteration as returned:
                stack.pop()
                result = returned.value
                continue
            except Failure as raised:
                stack.pop()
                failure = raised
                continue
            kind = type(result)
            if kind is GeneratorType:
                if len(stack) < room:
                    stack.append(result)
                else:
                    failure = Halt(
                        Code.RESOURCE_EXHAUSTED, f"Calls nest deeper than the limit of {self._max_depth:,}."
                    )
                result = None
            elif kind is Wait:
                if result.pending.result is None:
                    return self._park(fiber, result.pending)
                result = result.pending.result
            elif kind is Spawn:
                fiber.result = Fiber(result.steps, room - len(stack), result.after or fiber.turn)
                self._runnable += fiber, fiber.result
                return None
        fiber.result, fiber.failure = result, failure
        return self._finish(fiber)

    def _park(self, fiber: Fiber, pending: Pending) -> None:
        def resume() -> None:
            fiber.result = pending.result
            self._runnable.append(fiber)

        pending.listeners.append(resume)

    def _finish(self, fiber: Fiber) -> None:
        turn = fiber.turn

        def settle() -> None:
            earlier = turn.result if turn else None
            self._scheduler.announce(
                fiber.done, earlier if isinstance(earlier, Failure) else fiber.failure or _NOTHING_WRONG
            )

        if turn is None or turn.result is not None:
            settle()
        else:
            turn.listeners.append(settle)
