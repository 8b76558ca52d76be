"""Reads the inside of a tag, and compiles expressions to functions of the names in scope."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from genc_studio.runtime.inja.data import DECODER, InjaError, truth
from genc_studio.runtime.inja.functions import FUNCTIONS, OPERATORS

UNDEFINED = object()
NAME = re.compile(r"[A-Za-z_@$][A-Za-z0-9_./-]*")
_SYMBOL = re.compile(r"[=!<>]=|[<>+*/%^-]|(?:and|or|in)(?![A-Za-z0-9_./-])")
_CONSTANTS = {"true": True, "false": False, "null": None}
# `not` takes what binds more tightly than multiplication.
_NOT_LEVEL = 5


def steps_of(name: str) -> list[str]:
    return re.split(r"[./]", name)


def look_up(holder: Any, steps: Sequence[str]) -> Any:
    for step in steps:
        if isinstance(holder, list) and re.fullmatch(r"0|[1-9][0-9]{0,17}", step) and int(step) < len(holder):
            holder = holder[int(step)]
        elif isinstance(holder, dict) and step in holder:
            holder = holder[step]
        else:
            return UNDEFINED
    return holder


class Names:
    """Loop and `set` variables share one table, which is consulted before the data."""

    def __init__(self, data: Any, stopped: Callable[[], bool]) -> None:
        self.data = data
        self.variables: dict[str, Any] = {}
        self.stopped = stopped

    def find(self, steps: Sequence[str]) -> Any:
        found = look_up(self.variables, steps)
        return look_up(self.data, steps) if found is UNDEFINED else found


Expression = Callable[[Names], Any]


class _Name:
    def __init__(self, name: str) -> None:
        self.name = name
        self.steps = steps_of(name)

    def __call__(self, names: Names) -> Any:
        if (found := names.find(self.steps)) is UNDEFINED:
            raise InjaError(f"{self.name} is not defined")
        return found


class TagReader:
    def __init__(self, text: str, position: int, closer: str) -> None:
        self.text = text
        self.position = position
        self._closer = closer
        self._blank = re.compile(r"[ \t\r]*" if closer == "\n" else r"[ \t\r\n]*")

    def error(self, reason: str) -> InjaError:
        line, column = (
            self.text.count("\n", 0, self.position) + 1,
            self.position - self.text.rfind("\n", 0, self.position),
        )
        return InjaError(f"line {line}, column {column}: {reason}")

    def _skip_blank(self) -> None:
        self.position = self._blank.match(self.text, self.position).end()  # type: ignore[union-attr]

    def take(self, literal: str) -> bool:
        self._skip_blank()
        found = self.text.startswith(literal, self.position)
        self.position += len(literal) * found
        return found

    def name(self, *, optional: bool = False) -> str:
        self._skip_blank()
        found = NAME.match(self.text, self.position)
        if found is None and not optional:
            raise self.error("expected a name")
        self.position = found.end() if found else self.position
        return found[0] if found else ""

    def close(self) -> bool:
        """True if the closer asks for the whitespace after it to be removed."""
        if self._closer != "\n" and self.take(f"-{self._closer}"):
            return True
        if not self.take(self._closer) and not (self._closer == "\n" and self.position == len(self.text)):
            raise self.error(f"expected {self._closer.strip() or 'the end of the line'}")
        return False

    def expression(self, least: int = 1) -> Expression:
        left = self._operand()
        while True:
            self._skip_blank()
            found = _SYMBOL.match(self.text, self.position)
            if found is None or self.text.startswith((self._closer, f"-{self._closer}"), self.position):
                return left
            level = OPERATORS[found[0]][0] if found[0] in OPERATORS else 1
            if level < least:
                return left
            self.position = found.end()
            left = _combine(found[0], left, self.expression(level + (found[0] != "^")))

    def _operand(self) -> Expression:
        if self.take("("):
            inner = self.expression()
            if not self.take(")"):
                raise self.error("expected )")
            return inner
        name = self.name(optional=True)
        if name == "not":
            negated = self.expression(_NOT_LEVEL)
            return lambda names: not truth(negated(names))
        if name and name not in _CONSTANTS:
            return self._call(name) if self.take("(") else _Name(name)
        try:
            literal, self.position = (
                (_CONSTANTS[name], self.position) if name else DECODER.raw_decode(self.text, self.position)
            )
        except ValueError:
            raise self.error("expected a name or a JSON value") from None
        return lambda _: literal

    def _call(self, name: str) -> Expression:
        arguments: list[Expression] = []
        while not self.take(")"):
            if arguments and not self.take(","):
                raise self.error("expected , or )")
            arguments.append(self.expression())
        result = self._function(name, arguments)
        if not self.take("."):
            return result
        field = _Name(self.name())
        return lambda names: field(Names(result(names), names.stopped))

    def _function(self, name: str, arguments: list[Expression]) -> Expression:
        if (name, len(arguments)) == ("default", 2):
            first, second = arguments
            if not isinstance(first, _Name):
                return first
            return lambda names: second(names) if (found := names.find(first.steps)) is UNDEFINED else found
        if (name, len(arguments)) == ("exists", 1):
            return lambda names: look_up(names.data, steps_of(arguments[0](names))) is not UNDEFINED
        function = FUNCTIONS.get((name, len(arguments)))
        if function is None:
            raise self.error(f"there is no function {name} of {len(arguments)} arguments")
        return lambda names: function(*(argument(names) for argument in arguments))


def _combine(symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol == "and":
        return lambda names: truth(left(names)) and truth(right(names))
    if symbol == "or":
        return lambda names: truth(left(names)) or truth(right(names))
    apply = OPERATORS[symbol][1]
    return lambda names: apply(left(names), right(names))
