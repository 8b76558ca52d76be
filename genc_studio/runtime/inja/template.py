"""Text, tags and statements. The whole template is compiled before anything is rendered."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from genc_studio.runtime.inja.data import InjaError, as_text, truth
from genc_studio.runtime.inja.expressions import UNDEFINED, Expression, Names, TagReader, steps_of
from genc_studio.runtime.inja.functions import checked_length

_OPENER = re.compile(r"\{[{%#]-?|^##", re.MULTILINE)
_CLOSERS = {"{{": "}}", "{%": "%}", "##": "\n"}
_AFTER_TAG, _AFTER_COMMENT = re.compile(r"[ \t\r\n]*"), re.compile(r"[ \t]*(?:\r\n|[\r\n])?")
_ENDINGS = ("else", "endif", "endfor", "endblock")

Part = str | Callable[[Names], Iterator[str]]


class Template:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._parts = self._parts_until()[0]

    def render(self, data: Any, stopped: Callable[[], bool]) -> str:
        pieces = []
        length = 0
        for piece in _render(self._parts, Names(data, stopped)):
            checked_length(length := length + len(piece))
            if piece:
                pieces.append(piece)
        return "".join(pieces)

    def _parts_until(self, *endings: str) -> tuple[list[Part], str, TagReader]:
        """Also gives the statement that ended them, and a reader that stands just after its keyword."""
        parts: list[Part] = []
        while opener := _OPENER.search(self._text, self._position):
            before = self._text[self._position : opener.start()]
            # Spaces go only if they are all that stands on the line, or since the last tag.
            if opener[0].endswith("-") and (bare := before.rstrip(" \t"))[-1:] in ("", "\n", "\r"):
                before = bare
            parts.append(before)
            reader = TagReader(self._text, opener.end(), _CLOSERS.get(opener[0][:2], ""))
            if opener[0].startswith("{#"):
                self._skip_comment(reader)
            elif opener[0].startswith("{{"):
                parts.append(_printing(self._last_expression(reader)))
            elif (keyword := reader.name()) in endings:
                return parts, keyword, reader
            else:
                parts.append(self._statement(keyword, reader))
        reader = TagReader(self._text, len(self._text), "")
        if endings:
            raise reader.error(f"{endings[-1]} is missing")
        return [*parts, self._text[self._position :]], "", reader

    def _skip_comment(self, reader: TagReader) -> None:
        end = self._text.find("#}", reader.position)
        if end < 0:
            raise reader.error("the comment is not closed")
        self._move_to(
            end + 2, _AFTER_COMMENT if end > reader.position and self._text[end - 1] == "-" else None
        )

    def _move_to(self, position: int, skipping: re.Pattern[str] | None) -> None:
        skipped = skipping and skipping.match(self._text, position)
        self._position = skipped.end() if skipped else position

    def _close(self, reader: TagReader) -> None:
        strips = reader.close()
        self._move_to(reader.position, _AFTER_TAG if strips else None)

    def _last_expression(self, reader: TagReader) -> Expression:
        expression = reader.expression()
        self._close(reader)
        return expression

    def _body(self, ending: str) -> list[Part]:
        parts, _, reader = self._parts_until(ending)
        self._close(reader)
        return parts

    def _statement(self, keyword: str, reader: TagReader) -> Part:
        if keyword == "if":
            return self._conditional(reader)
        if keyword == "for":
            variables = [reader.name(), *([reader.name()] if reader.take(",") else [])]
            if reader.name() != "in":
                raise reader.error("expected in")
            return _loop(variables, self._last_expression(reader), self._body("endfor"))
        if keyword == "set":
            steps = steps_of(reader.name())
            if not reader.take("="):
                raise reader.error("expected =")
            return _assignment(steps, self._last_expression(reader))
        if keyword == "block":
            reader.name()
            self._close(reader)
            body = self._body("endblock")
            return lambda names: _render(body, names)
        if keyword in ("include", "extends"):
            raise reader.error(f"{keyword} is not allowed, since templates may not read files")
        raise reader.error(
            f"{keyword} does not belong here" if keyword in _ENDINGS else f"{keyword} is not a statement"
        )

    def _conditional(self, reader: TagReader) -> Part:
        branches: list[tuple[Expression, list[Part]]] = []
        ending = "else"
        while ending == "else":
            condition = self._last_expression(reader)
            body, ending, reader = self._parts_until("else", "endif")
            branches.append((condition, body))
            following = reader.name(optional=True)
            if following != ("if" if following and ending == "else" else ""):
                raise reader.error(f"{following} does not belong here")
            if not following:
                self._close(reader)
                if ending == "else":
                    branches.append((lambda _: True, self._body("endif")))
                break
        return lambda names: _render(next((body for test, body in branches if truth(test(names))), []), names)


def _render(parts: list[Part], names: Names) -> Iterator[str]:
    for part in parts:
        if isinstance(part, str):
            yield part
        else:
            yield from part(names)


def _printing(expression: Expression) -> Part:
    return lambda names: iter([as_text(expression(names))])


def _assignment(steps: list[str], expression: Expression) -> Part:
    def assign(names: Names) -> Iterator[str]:
        value, holder = expression(names), names.variables
        # Copies on the way down, so that the data that a variable was set from stays as it is.
        for step in steps[:-1]:
            inner = holder.get(step)
            if not isinstance(inner, dict | None):
                raise InjaError(f"{step} is not an object")
            holder[step] = dict(inner or {})
            holder = holder[step]
        holder[steps[-1]] = value
        return iter(())

    return assign


def _loop(variables: list[str], source: Expression, body: list[Part]) -> Part:
    def loop(names: Names) -> Iterator[str]:
        items = source(names)
        if not isinstance(items, dict if len(variables) == 2 else list):
            raise InjaError(
                f"for {', '.join(variables)} needs an {'object' if len(variables) == 2 else 'array'}"
            )
        outer = {name: names.variables.get(name, UNDEFINED) for name in (*variables, "loop")}
        parent = {} if outer["loop"] is UNDEFINED else {"parent": outer["loop"]}
        for index, item in enumerate(sorted(items) if isinstance(items, dict) else items):
            if names.stopped():
                raise InjaError("the run was stopped")
            state = {
                "index": index,
                "index1": index + 1,
                "is_first": index == 0,
                "is_last": index == len(items) - 1,
            }
            values = (item, items[item]) if isinstance(items, dict) else (item,)
            names.variables.update(zip(variables, values, strict=True), loop={**state, **parent})
            yield from _render(body, names)
        for name, value in outer.items():
            if value is UNDEFINED:
                names.variables.pop(name, None)
            else:
                names.variables[name] = value

    return loop
