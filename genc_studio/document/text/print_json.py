"""ProtoJSON, streamed, at any depth.

Parts that protobuf can parse exactly are read from its messages, and the rest from nodes. One
printer writes both.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from json.encoder import encode_basestring as quote
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError, Message

from genc_studio.document import scalars
from genc_studio.document.bulk import BULK_LIMIT, parse_exactly
from genc_studio.document.node import FaultNode, Node, ScalarNode
from genc_studio.document.nodes import ANY, ListNode, MapNode, MessageNode, RootNode
from genc_studio.document.revision import Revision
from genc_studio.document.walk import Report, unfold
from genc_studio.errors import StudioError
from genc_studio.schema.types import DeclaredField, DeclaredType, Field, MessageType
from genc_studio.wire.buffer import Buffer

# The well-known types that ProtoJSON writes as something other than an object of their fields.
SPECIAL_TYPES = {
    f"google.protobuf.{name}"
    for name in (
        *("Timestamp", "Duration", "FieldMask", "Struct", "Value", "ListValue", "DoubleValue", "FloatValue"),
        *("Int64Value", "UInt64Value", "Int32Value", "UInt32Value", "BoolValue", "StringValue", "BytesValue"),
    )
}
_NOT_FINITE = {"inf": '"Infinity"', "-inf": '"-Infinity"', "nan": '"NaN"'}


class _Nested(NamedTuple):
    type: MessageType
    content: MessageNode | Message
    margin: str


def print_json(node: Node, report: Report) -> Iterator[str]:
    """Without a schema, fields are keyed by their numbers."""
    printer = _Printer(node.revision, report)
    if isinstance(node, RootNode) and (records := node.records) is not None:
        report.check_stream(node)
        node = records
    content = printer.content_of(node)
    if isinstance(node, ListNode):
        start = printer.collection(node.field, content, "\n")
    else:
        start = iter([printer.value(node.field, content, "\n")])
    yield from unfold(start, printer.message)
    yield "\n"


class _Printer:
    def __init__(self, revision: Revision, report: Report) -> None:
        self._revision = revision
        self._report = report
        self._fields: dict[Any, Field] = {}
        self._keys: dict[Field, str] = {}
        self._writers: dict[Field, Callable[[Any], str]] = {}

    def value(self, field: Field, content: Any, margin: str) -> str | _Nested:
        if field.is_message:
            return _Nested(field.message, content, margin)
        if field not in self._writers:
            if not field.descriptor:
                return scalar_writer(field)(content)
            self._writers[field] = scalar_writer(field)
        return self._writers[field](content)

    def message(self, nested: _Nested) -> Iterator[str | _Nested]:
        message_type, content, margin = nested
        if message_type.name in SPECIAL_TYPES:
            yield self._special(nested)
            return
        inner = margin + "  "
        text = "{"
        if message_type.name == ANY and (opened := self._open_any(nested)):
            url, message_type, content = opened
            text = f'{{{inner}"@type": {quote(url)},'
            if message_type.name in SPECIAL_TYPES or message_type.name == ANY:
                yield f'{text}{inner}"value": '
                yield _Nested(message_type, content, inner)
                yield margin + "}"
                return
        for field, held in self._members(message_type, content):
            text += inner + self._key(field)
            if field.repeated:
                yield text
                yield from self.collection(field, held, inner)
                text = ","
            elif isinstance(written := self.value(field, held, inner), str):
                text += written + ","
            else:
                yield text
                yield written
                text = ","
        yield "{}" if text == "{" else f"{text[:-1]}{margin}}}"

    def collection(self, field: Field, elements: Any, margin: str) -> Iterator[str | _Nested]:
        inner = margin + "  "
        opener, closer = "{}" if field.is_map else "[]"
        lead = opener + inner
        if field.is_map:
            key_field, field = field.message.by_number[1], field.message.by_number[2]
            pairs = sorted(elements.items()) if hasattr(elements, "items") else elements
            elements = ((quote(scalars.to_text(key_field, key)) + ": ", each) for key, each in pairs)
        else:
            elements = (("", each) for each in elements)
        for key, each in elements:
            # Records, and the elements of an undeclared field, may each be of their own kind.
            own, each = (each.field, self.content_of(each)) if not field.descriptor else (field, each)
            written = self.value(own, each, inner)
            if isinstance(written, str):
                yield lead + key + written
            else:
                yield lead + key
                yield written
            lead = "," + inner
        yield margin + closer if lead[0] == "," else opener + closer

    def _key(self, field: Field) -> str:
        if not field.descriptor:
            return f"{json_key(field)}: "
        if field not in self._keys:
            self._keys[field] = f"{json_key(field)}: "
        return self._keys[field]

    def _members(self, holder: MessageType, content: MessageNode | Message) -> Iterable[tuple[Field, Any]]:
        if isinstance(content, MessageNode):
            self._report.check(content)
            small = sum(span.length for span in content.spans) <= BULK_LIMIT
            parsed = parse_exactly(holder, content.body.read()) if small else None
            if parsed is None:
                return self._members_of_node(content)
            content = parsed
        known = self._fields
        return [(known.get(d) or self._field(holder, d), held) for d, held in content.ListFields()]

    def _field(self, holder: MessageType, descriptor: Any) -> Field:
        assert holder.pool is not None
        return self._fields.setdefault(descriptor, DeclaredField(descriptor, holder.pool))

    def _members_of_node(self, message: MessageNode) -> Iterator[tuple[Field, Any]]:
        for child in sorted(message.children, key=lambda child: child.field.number):
            field = child.field
            if not isinstance(child, MessageNode):
                self._report.check(child)
            cut_short = not field.is_message and not field.repeated and child.spans[-1].missing
            if isinstance(child, FaultNode) or child.overridden or cut_short:
                continue
            if message.type.descriptor and not field.descriptor:
                self._report.leave_out(child)
            elif not (
                child.implied
                if isinstance(child, ScalarNode)
                else isinstance(child, ListNode) and not len(child)
            ):
                yield field, self.content_of(child)

    def content_of(self, node: Node) -> Any:
        if isinstance(node, MapNode):
            return self._entries(node)
        if isinstance(node, ListNode):
            return self._elements(node) if node.field.descriptor else iter(node)
        if not node.field.is_message:
            return node.body.read() if isinstance(node, MessageNode) else getattr(node, "value", b"")
        return node if node.spans else self._detached(node.field.message, b"")

    def _entries(self, node: MapNode) -> Iterator[tuple[Any, Any]]:
        for entry in map(node.entry, range(len(node))):
            if not entry.overridden:
                for part in (entry, *entry.children):
                    self._report.check(part)
                    if part.field.guessed:
                        self._report.leave_out(part)
                key = entry.key
                yield (
                    key.decode(errors="replace") if isinstance(key, bytes) else key,
                    self.content_of(entry.value_node),
                )

    def _elements(self, node: ListNode) -> Iterator[Any]:
        for positions, parsed in node.parsed_batches():
            self._report.reached(node, positions.start)
            if parsed is not None:
                yield from (each for _, held in parsed.ListFields() for each in held)
                continue
            for element in map(node.__getitem__, positions):
                if not isinstance(element, MessageNode):
                    self._report.check(element)
                if not element.overridden:
                    yield self.content_of(element)

    def _detached(self, message_type: MessageType, data: bytes) -> MessageNode:
        return RootNode(Revision(Buffer.of(data), self._revision.catalog), message_type)

    def _open_any(self, nested: _Nested) -> tuple[str, MessageType, MessageNode] | None:
        """None where the type is not loaded; the Any is then written as its two plain fields."""
        held = {field.name: content for field, content in self._members(nested.type, nested.content)}
        url = held.get("type_url", "")
        found = self._revision.catalog.find(url.rpartition("/")[2], nested.type.pool) if url else None
        if found is None:
            if url:
                self._report.unresolved.add(url)
            return None
        payload = nested.content.get("value") if isinstance(nested.content, MessageNode) else None
        return (
            url,
            found,
            payload if isinstance(payload, MessageNode) else self._detached(found, held.get("value", b"")),
        )

    def _special(self, nested: _Nested) -> str:
        from google.protobuf import json_format

        message_type, content, margin = nested
        assert isinstance(message_type, DeclaredType)
        try:
            if isinstance(content, MessageNode):
                node, content = content, message_type.message_class.FromString(content.body.read())
                if parse_exactly(message_type, node.body.read()) is None:
                    self._report.leave_out(node)
            plain = json_format.MessageToDict(content)
        except (DecodeError, ValueError, json_format.Error) as error:
            raise StudioError(f"A {message_type.name} cannot be written as JSON: {error}") from None
        return json.dumps(plain, indent=2, ensure_ascii=False).replace("\n", margin)


def json_key(field: Field) -> str:
    descriptor = field.descriptor
    if not descriptor:
        return quote(field.name)
    return quote(f"[{descriptor.full_name}]" if descriptor.is_extension else descriptor.json_name)


def json_line(node: Node, report: Report) -> str:
    return re.sub(r"\n *", "", "".join(print_json(node, report)))


def scalar_writer(field: Field) -> Callable[[Any], str]:
    kind = field.kind
    if kind == "string":
        return lambda text: quote(text if isinstance(text, str) else text.decode(errors="replace"))
    if kind in ("float", "double"):
        return lambda number: (
            scalars.to_text(field, number) if math.isfinite(number) else _NOT_FINITE[repr(number)]
        )
    if field.enum:
        if field.enum.full_name == "google.protobuf.NullValue":
            return lambda _: "null"
        names = {value.number: quote(value.name) for value in reversed(field.enum.values)}
        return lambda number: names.get(number) or str(number)
    if kind == "bool":
        return lambda flag: "true" if flag else "false"
    if kind == "bytes":
        return lambda data: f'"{scalars.to_text(field, data)}"'
    return '"{}"'.format if kind.endswith("64") else str
