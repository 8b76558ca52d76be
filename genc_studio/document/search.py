"""Finding values and fields, and replacing what was found."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from genc_studio.document import edits, scalars
from genc_studio.document.flattening import values_by_field
from genc_studio.document.node import Node, ScalarNode, lineage
from genc_studio.document.nodes import ANY, EntryNode, MessageNode, RootNode
from genc_studio.document.paths import parse_path, path_of, resolve
from genc_studio.document.visit import Screen, visit
from genc_studio.errors import StudioError
from genc_studio.patterns import compile_re2
from genc_studio.schema.types import WIRE_TYPES, Field, MessageType
from genc_studio.wire.changes import Change

VALUE, NAME, REGEX, PATH = MODES = ("Value", "Field name", "Regex", "Path")
_NUMERIC_KINDS = [
    kind for kind in WIRE_TYPES if kind not in ("string", "bytes", "message", "group", "enum", "bool")
]
# Says whether a node matches, in as many tries as a long value has parts.
_Matcher = Callable[[Node], Iterable[object]]
# What means something else once values are put together as lines.
_ABSOLUTE = re.compile(r"\\[Az]|\(\?\w*-")


class Query(NamedTuple):
    """By value, text matches anywhere in a string, bytes or enum name, and a number must be equal."""

    text: str
    mode: str = VALUE
    ignore_case: bool = False

    def pattern(self, *, binary: bool = False) -> Any:
        text = self.text.encode(errors="surrogateescape") if binary else self.text
        if self.mode != REGEX:
            return re.compile(re.escape(text), re.IGNORECASE if self.ignore_case else 0)
        return compile_re2(text, ignore_case=self.ignore_case)


def find(root: Node, query: Query) -> Iterator[Node | None]:
    """None is a chance to pause. Overridden values are not found."""
    if query.mode == PATH:
        return resolve(root, parse_path(query.text))
    return _matches(root, query, _name_matcher(query) if query.mode == NAME else _value_matcher(query))


def _matches(root: Node, query: Query, matcher: _Matcher) -> Iterator[Node | None]:
    for node in visit(root, _screen(root, query)):
        for found in matcher(node) if node is not None else ():
            if node is not None and found:
                line = lineage(node)
                for entry in line:
                    yield from entry.parent.keys.checking(entry.key) if isinstance(entry, EntryNode) else ()
                yield None if any(each.overridden for each in line) else node
                break
            yield None
        else:
            yield None


def _name_matcher(query: Query) -> _Matcher:
    search = query.pattern().search

    def matches(node: Node) -> Iterable[object]:
        is_field = isinstance(node.parent, MessageNode) and not isinstance(node.parent, EntryNode)
        return [is_field and search(node.field.name)]

    return matches


def _as_numbers(text: str) -> dict[str, scalars.Scalar]:
    """What the text would be in each kind of number that can hold it."""
    numbers = {}
    for kind in _NUMERIC_KINDS:
        with contextlib.suppress(StudioError):
            numbers[kind] = scalars.from_text(Field(1, kind), text)
    return numbers


def _value_matcher(query: Query) -> _Matcher:
    in_text, in_bytes = query.pattern().search, query.pattern(binary=True).search
    numbers, spelled = _as_numbers(query.text), _spelling(query)

    def in_node(node: Node) -> Iterator[bool]:
        if isinstance(node, ScalarNode):
            for piece in [node.value] if query.mode == REGEX else _overlapping(node, 4 * len(query.text)):
                hopeless = query.mode == VALUE and isinstance(piece, bytes) and not spelled(piece)
                yield not hopeless and matches(node.field, piece)

    def matches(field: Field, value: scalars.Scalar) -> bool:
        if isinstance(value, bytes):
            return bool(in_bytes(value))
        if (
            query.mode == REGEX
            or isinstance(value, str)
            or (field.enum and value in field.enum.values_by_number)
        ):
            return bool(in_text(scalars.to_text(field, value)))
        if isinstance(value, bool):
            return query.text.lower() == str(value).lower()
        wanted = numbers.get("int32" if field.enum else field.kind)
        return wanted == value or (wanted != wanted and value != value)

    return in_node


def _overlapping(node: ScalarNode, overlap: int) -> Iterator[Any]:
    before: Any = None
    for piece in node.pieces():
        yield (before := piece if before is None else before[-overlap:] + piece)


def _spelling(query: Query) -> Callable[[bytes], bool]:
    """Says whether bytes may hold the text."""
    spelled = query.text.encode(errors="surrogateescape")
    if query.ignore_case:
        return lambda data: not spelled.isascii() or spelled.lower() in data.lower()
    return lambda data: spelled in data


def _screen(root: Node, query: Query) -> Screen:
    """Bytes that hold no possible match are passed over: first by their look, then by their values."""
    by_look = _screen_by_look(root, query) if query.mode == VALUE else lambda _: True
    by_values = _screen_by_values(query)
    unsure = root.revision.readings or (query.mode == REGEX and _ABSOLUTE.search(query.text))

    def screen(message_type: MessageType, data: bytes) -> bool:
        if not by_look(data):
            return False
        fields = None if unsure else values_by_field(message_type, data)
        return fields is None or any(by_values(field, values) for field, values in fields)

    return screen


def _screen_by_look(root: Node, query: Query) -> Callable[[bytes], bool]:
    if query.text.lower() in ("true", "false", "nan"):
        return lambda _: True
    search, spelled = query.pattern().search, _spelling(query)
    enums = [("int32", v.number) for enum in _enums_within(root) for v in enum.values if search(v.name)]
    numbers = [*_as_numbers(query.text).items(), *enums]
    traces = {trace for kind, number in numbers for trace in scalars.traces(kind, number)}
    return lambda data: spelled(data) or any(trace in data for trace in traces)


def _screen_by_values(query: Query) -> Callable[[Field, Any], object]:
    lines = query._replace(text=f"(?m){query.text}") if query.mode == REGEX else query
    in_text, in_bytes = lines.pattern().search, lines.pattern(binary=True).search
    numbers = _as_numbers(query.text)

    def may_match(field: Field, values: Any) -> object:
        if query.mode == NAME:
            return in_text(field.name)
        if field.is_message:
            return False
        if field.kind == "bytes":
            return in_bytes(b"\n".join(values[:]))
        wanted = numbers.get("int32" if field.enum else field.kind)
        if wanted is not None and (wanted != wanted or wanted in values[:]):
            return True
        if query.mode == VALUE and field.kind == "bool":
            return query.text.lower() in ("true", "false")
        as_text = query.mode == REGEX or field.kind == "string" or field.enum
        return as_text and in_text(scalars.to_lines(field, values[:]))

    return may_match


def _enums_within(near: Node) -> set[Any]:
    revision, root = near.revision, lineage(near)[0]
    assert isinstance(root, RootNode)
    waiting = [root.type, *getattr(root.type, "exceptions", {}).values()]
    reached = set(waiting)
    enums = set()
    opened_all = False
    for holder in waiting:
        fields = revision.fields_of(holder)
        enums |= {field.enum for field in fields if field.enum}
        inner: set[MessageType] = {field.message for field in fields if field.is_message}
        if not opened_all and (holder.name == ANY or revision.readings):
            # These may hold a message of any known type.
            opened_all, inner = True, inner | set(revision.catalog.types())
        waiting += inner - reached
        reached |= inner
    return enums


def replace(found: Iterable[Node], query: Query, replacement: str) -> list[Change]:
    """Within text, each match is replaced; any other value is replaced whole. One that is refused stops all."""
    changes: list[Change] = []
    new_keys = set()
    in_text, in_bytes = query.pattern(), query.pattern(binary=True)
    template = replacement if query.mode == REGEX else replacement.replace("\\", "\\\\")
    for node in found:
        if not isinstance(node, ScalarNode):
            continue
        old = node.value
        try:
            if query.mode in (VALUE, REGEX) and isinstance(old, str | bytes):
                new = (
                    in_text.sub(template, old)
                    if isinstance(old, str)
                    else in_bytes.sub(template.encode(), old)
                )
            else:
                new = scalars.from_text(node.field, replacement)
            if isinstance(node.parent, EntryNode) and node.field.number == 1:
                if (key := (node.parent.parent.id, new)) in new_keys:
                    raise StudioError("Two keys of the map would become the same.")
                new_keys.add(key)
            changes += edits.set_value(node, new)
        except (StudioError, IndexError, re.error) as error:
            raise StudioError(f"Nothing was replaced. At {path_of(node)}: {error}") from None
    return changes
