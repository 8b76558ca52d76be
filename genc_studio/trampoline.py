"""Recursion of any depth: a generator yields another to call it, and is sent what that returns."""

from collections.abc import Generator
from typing import Any, TypeVar

Result = TypeVar("Result")
Recursive = Generator[Any, Any, Result]


def unwind(outermost: Recursive[Result]) -> Result:
    stack: list[Recursive[Any]] = [outermost]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as returned:
            stack.pop()
            result = returned.value
    return result  # type: ignore[no-any-return]
