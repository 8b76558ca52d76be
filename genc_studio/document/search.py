"""Finding values and fields, and replacing what was found."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from genc_studio.document import edits, scalars
from genc_studio.document.node import Node, ScalarNode, lineage
from genc_studio.document.nodes import ANY, EntryNode, MessageNode, RootNode
from genc_studio.document.paths import parse_path, path_of, resolve
from genc_studio.document.visit import Screen, visit
from genc_studio.errors import StudioError
from genc_studio.patterns import compile_re2
from genc_studio.schema.types import WIRE_TYPES, Field, MessageType
from genc_studio.wire.changes import Change
from genc_studio.wire.varint import VARINT

VALUE, NAME, REGEX, PATH = MODES = ("Value", "Field name", "Regex", "Path")
_NUMERIC_KINDS = [
    kind for kind in WIRE_TYPES if kind not in ("string", "bytes", "message", "group", "enum", "bool")
]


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
    matches = _name_matcher(query) if query.mode == NAME else _value_matcher(query)
    screen = _screen(root, query) if query.mode == VALUE else None
    return (
        node
        if node is not None and matches(node) and not any(each.overridden for each in lineage(node))
        else None
        for node in visit(root, screen)
    )


def _name_matcher(query: Query) -> Callable[[Node], bool]:
    search = query.pattern().search

    def matches(node: Node) -> bool:
        is_field = isinstance(node.parent, MessageNode) and not isinstance(node.parent, EntryNode)
        return is_field and bool(search(node.field.name))

    return matches


def _as_numbers(text: str) -> dict[str, scalars.Scalar]:
    """What the text would be in each kind of number that can hold it."""
    numbers = {}
    for kind in _NUMERIC_KINDS:
        with contextlib.suppress(StudioError):
            numbers[kind] = scalars.from_text(Field(1, kind), text)
    return numbers


def _value_matcher(query: Query) -> Callable[[Node], bool]:
    in_text, in_bytes = query.pattern().search, query.pattern(binary=True).search
    numbers = _as_numbers(query.text)

    def matches(node: Node) -> bool:
        if not isinstance(node, ScalarNode):
            return False
        field, value = node.field, node.value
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

    return matches


def _screen(root: Node, query: Query) -> Screen | None:
    """Bytes that hold no encoding of a possible match are passed over unread."""
    text = query.text
    if text.lower() in ("true", "false", "nan") or (query.ignore_case and not text.isascii()):
        return None
    search = query.pattern().search
    enums = [("int32", v.number) for enum in _enums_within(root) for v in enum.values if search(v.name)]
    needles = set()
    for kind, number in [*_as_numbers(text).items(), *enums]:
        encoded = scalars.encode(kind, number)
        needles.add(encoded)
        if WIRE_TYPES[kind] == VARINT:
            # A varint may be padded, and a 32-bit one may have anything in its upper bits.
            needles.add(bytes(byte | 0x80 for byte in encoded[:4]))
        elif not number:
            needles.add(bytes(3))
    spelled = text.encode(errors="surrogateescape")

    def screen(_type: MessageType, data: bytes) -> bool:
        found = spelled.lower() in data.lower() if query.ignore_case else spelled in data
        return found or any(needle in data for needle in needles)

    return screen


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
