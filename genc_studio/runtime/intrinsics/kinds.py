"""The two kinds of intrinsic, and the static parameters that they accept."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.host import Host, Operation
from genc_studio.runtime.operands import Control, Operand, Steps
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import STR, Value

if TYPE_CHECKING:
    from genc_studio.runtime.evaluator import Evaluator


class Static(NamedTuple):
    """A rule for the unevaluated static parameter."""

    wanted: str
    accepts: Callable[[Value | None], bool]
    # What a struct's elements are, by position. The last name serves for any further ones.
    parts: tuple[str, ...] = ()


class ControlIntrinsic(NamedTuple):
    static: Static
    run: Callable[[Evaluator, Control, Operand | None], Steps]
    about: str


class LeafIntrinsic(NamedTuple):
    static: Static
    prepare: Callable[[Value, Host], Operation]
    about: str
    # The HOST:PORT or file that it would reach, for which the user's consent is needed.
    reaches: Callable[[Value, Host], str | None] | None = None


ANYTHING = Static("anything", lambda _: True)
PRESENT = Static("a function", lambda static: static is not None)
TEXT = Static("a str", lambda static: static is not None and static.kind == STR)


def struct_of(*parts: str, more: bool = False, first: str | None = None) -> Static:
    def accepts(static: Value | None) -> bool:
        elements = static.elements if static else ()
        enough = len(elements) >= len(parts) if more else len(elements) == len(parts)
        return enough and first in (None, elements[0].kind)

    wanted = f"a struct <{', '.join(parts)}{', …' if more else ''}>"
    return Static(f"{wanted} that starts with a literal {first}" if first else wanted, accepts, parts)


def failing(code: Code, message: str) -> Operation:
    """Fails each call afresh, since a failure belongs to the call that caused it."""

    def run(_argument: Value, _call: Call) -> Value:
        raise Failure(code, message)

    return Operation(run)
