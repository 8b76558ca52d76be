"""Text format and JSON as one kind of tree, in which everything knows its place in the text.

Protobuf's own parsers keep neither places nor comments, and recurse.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from genc_studio.errors import StudioError
from genc_studio.wire.containers import TEXT
from genc_studio.wire.span import MAX_NESTING

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_EITHER_STRING = _STRING + r"|'(?:[^'\\\n]++|\\.)*+'"
_BLANK = r"(?:[\s\ufeff]++|#[^\r\n]*+)*+"
STRINGS = re.compile(rf"{_BLANK}({_EITHER_STRING})")
# Adjacent strings are one token in text format. The last alternatives are any other character, and the end.
_TEXT_TOKEN = re.compile(
    rf"{_BLANK}((?:{_EITHER_STRING})(?:{_BLANK}(?:{_EITHER_STRING}))*+|(?:-\s*)?[\w.][\w.+/-]*+|.|\Z)"
)
_JSON_TOKEN = re.compile(rf"[\s\ufeff]*+({_STRING}|[\w.+-]++|.|\Z)")
_RECORD_HEADER = re.compile(r"^\ufeff?# record \d+\r?$", re.MULTILINE)
_CLOSERS = {"{": "}", "<": ">", "[": "]"}
_PUNCTUATION = {*"{}<>[]:,;", ""}


class TextError(StudioError):
    def __init__(self, text: str, position: int, reason: str) -> None:
        line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
        super().__init__(
            f"Line {line}, column {column - (line == 1 and text.startswith(chr(0xFEFF)))}: {reason}"
        )
        self.position = position


class Item:
    """A name and its value, or an element of a list. The value is one token, or holds further items."""

    __slots__ = ("at", "end", "items", "name", "number", "opener", "size", "start", "value_start")

    def __init__(self, name: str, start: int, value_start: int) -> None:
        self.name = name
        self.start = start
        self.value_start = value_start
        self.end = value_start
        # One of { < [ for a value with items, but empty for a whole file and for a record of one.
        self.opener = ""
        self.items: list[Item] | None = None
        # Filled in by encoding: its field's number, and the place and size of its bytes, if it has any.
        self.number = 0
        self.at = -1
        self.size = 0


def parse(text: str, form: str) -> tuple[Item, bool]:
    """The whole text, and whether its items are the records of a stream."""
    if form != TEXT:
        top = _Parser(text, _JSON_TOKEN, 0, len(text)).parse(json=True)
        assert top.items is not None
        if len(top.items) == 1 and form == "json":
            return top.items[0], top.items[0].opener == "["
        return top, True
    headers = list(_RECORD_HEADER.finditer(text))
    first = _Parser(text, _TEXT_TOKEN, 0, headers[0].start() if headers else len(text)).parse(json=False)
    if not headers:
        return first, False
    if first.items:
        raise TextError(text, first.items[0].start, 'This field comes before the first "# record" line.')
    first.items, first.end = [], len(text)
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(text)], strict=True):
        record = _Parser(text, _TEXT_TOKEN, header.end(), end).parse(json=False)
        record.start = header.start()
        first.items.append(record)
    return first, True


class _Parser:
    def __init__(self, text: str, pattern: re.Pattern[str], start: int, end: int) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = pattern.finditer(text, start, end)
        self._top = Item("", start, start)
        self._top.items, self._top.end = [], end
        self._advance()

    def _advance(self) -> None:
        if match := next(self._tokens, None):
            self._token, self._position = match[1], match.start(1)

    def _error(self, wanted: str) -> TextError:
        found = "a quote that is not closed" if self._token in ("'", '"') else self._token[:30] or "the end"
        return TextError(self._text, self._position, f"Expected {wanted}, but found {found}.")

    def parse(self, *, json: bool) -> Item:
        stack = [self._top]
        while True:
            holder = stack[-1]
            assert holder.items is not None
            strict = holder.opener == "[" or (json and bool(holder.opener))
            if self._token == _CLOSERS.get(holder.opener, ""):
                if not holder.opener:
                    return holder
                stack.pop().end = self._position + 1
                self._advance()
                self._pass_separator(stack[-1], json)
                continue
            if holder.items and strict:
                if self._token != ",":
                    raise self._error(f", or {_CLOSERS[holder.opener]}")
                self._advance()
            start = self._position
            named = holder.opener == "{" if json else holder.opener != "["
            item = Item(self._name(json, holder) if named else "", start, self._position)
            holder.items.append(item)
            if self._token in _CLOSERS and not (json and self._token == "<"):
                if len(stack) > 2 * MAX_NESTING:
                    raise TextError(
                        self._text, start, f"The text nests deeper than the limit of {MAX_NESTING:,}."
                    )
                item.opener, item.items = self._token, []
                stack.append(item)
                self._advance()
            elif self._token in _PUNCTUATION or (len(self._token) == 1 and not self._token.isalnum()):
                raise self._error("a value")
            else:
                item.end = self._position + len(self._token)
                self._advance()
                self._pass_separator(holder, json)

    def _pass_separator(self, holder: Item, json: bool) -> None:
        if not json and holder.opener != "[" and self._token in (",", ";"):
            self._advance()

    def _name(self, json: bool, holder: Item) -> str:
        """JSON names keep their quotes, and extensions their brackets."""
        name = self._token
        if name == "[" and not json:
            self._advance()
            name = f"[{self._token}]"
            self._advance()
            if self._token != "]":
                raise self._error("]")
        elif not (name.startswith('"') and len(name) > 1 if json else name.replace("_", "a").isalnum()):
            raise self._error("a field name" + (f" or {_CLOSERS[holder.opener]}" if holder.opener else ""))
        self._advance()
        if self._token == ":":
            self._advance()
        elif json or self._token not in _CLOSERS:
            raise self._error(f": after {name}")
        return name
