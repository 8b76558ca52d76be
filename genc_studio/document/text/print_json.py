"""ProtoJSON, streamed, at any depth.

Parts that protobuf can parse exactly are read from its messages, and the rest from nodes. The
first are written whole, and the others piece by piece.
"""

from __future__ import annotations

import json
import math
from collections import deque
from collections.abc import Callable, Iterator
from json.encoder import encode_basestring as quote
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError, Message

from genc_studio.document import scalars
from genc_studio.document.bulk import BULK_LIMIT, elements_of, parse_exactly
from genc_studio.document.node import PIECE, FaultNode, Node, ScalarNode
from genc_studio.document.nodes import ANY, EntryNode, ListNode, MessageNode, RootNode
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
# Each Any may hold a hundred more levels, which parsed messages take on Python's stack.
_MOST_NESTED_ANYS = 2
_Writer = Callable[[Any], str]


class _Nested(NamedTuple):
    node: Node
    # What starts a line at its level. Empty if all is on one line.
    margin: str


def print_json(node: Node, report: Report, margin: str = "\n") -> Iterator[str]:
    """Without a schema, fields are keyed by their numbers."""
    if isinstance(node, RootNode) and (records := node.records) is not None:
        report.check_stream(node)
        node = records
    printer = _Printer(node.revision, report)
    yield from unfold(iter([_Nested(node, margin)]), printer.expand)
    yield margin


def print_json_lines(elements: ListNode, report: Report) -> Iterator[str]:
    printer = _Printer(elements.revision, report)
    for positions, parsed in elements.parsed_batches():
        report.reached(elements, positions.start)
        if parsed is not None:
            field = elements.batch_type.by_number.get(elements.field.number, elements.field)
            yield "\n".join([*map(printer.writer(field, ""), elements_of(parsed)), ""])
        else:
            rows = map(elements.__getitem__, positions)
            yield from (json_line(row, report) + "\n" for row in rows if not row.overridden)


def _inside(margin: str) -> str:
    return margin and margin + "  "


class _Printer:
    def __init__(self, revision: Revision, report: Report) -> None:
        self._revision = revision
        self._report = report
        self._open_anys = 0
        self._writers: dict[tuple[Field, str], _Writer] = {}

    def expand(self, nested: _Nested) -> Iterator[str | _Nested]:
        node, margin = nested
        field = node.field
        if isinstance(node, ListNode):
            yield from self._collection(node, margin)
        elif field.is_message:
            yield from self._message(
                node if isinstance(node, MessageNode) else self._detached(field.message), margin
            )
        elif isinstance(node, ScalarNode) and node.spans[0].length > PIECE and not node.packed:
            yield '"'
            yield from (scalar_writer(field)(piece)[1:-1] for piece in node.pieces())
            yield '"'
        else:
            yield self.writer(field, margin)(_value_of(node))

    def _message(self, message: MessageNode, margin: str) -> Iterator[str | _Nested]:
        self._report.check(message)
        message_type, inner = message.type, _inside(margin)
        if message_type.name in SPECIAL_TYPES:
            yield self._special_node(message, margin)
            return
        lead = "{"
        if message_type.name == ANY and (opened := self._open_any(message)):
            url, message = opened
            yield f'{{{inner}"@type": {quote(url)}'
            if message.type.name in SPECIAL_TYPES or message.type.name == ANY:
                yield f',{inner}"value": '
                yield _Nested(self._detached(message.type, message.body.read()), inner)
                yield margin + "}"
                return
            self._report.check(message)
            lead = ","
        if message.type.name != ANY and (parsed := self._parsed(message)) is not None:
            members = self._members_writer(message.type, inner)(parsed)
            if members:
                yield lead + members
                lead = ","
        else:
            for child in self._members_of(message):
                yield f"{lead}{inner}{json_key(child.field)}: "
                yield _Nested(child, inner)
                lead = ","
        yield margin + "}" if lead == "," else "{}"

    def _parsed(self, message: MessageNode) -> Message | None:
        usable = message.size <= BULK_LIMIT and self._open_anys < _MOST_NESTED_ANYS
        # Protobuf would drop a default key or value that was written.
        usable &= not isinstance(message, EntryNode)
        return parse_exactly(message.type, message.body.read()) if usable else None

    def _members_of(self, message: MessageNode) -> Iterator[Node]:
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
                yield child

    def _collection(self, node: ListNode, margin: str) -> Iterator[str | _Nested]:
        inner = _inside(margin)
        lead, closer = "{}" if node.field.is_map else "[]"
        for positions, parsed in node.parsed_batches():
            self._report.reached(node, positions.start)
            if parsed is not None and self._open_anys < _MOST_NESTED_ANYS:
                held = elements_of(parsed)
                if len(held):
                    elements = [(entry.key, entry.value) for entry in held] if node.field.is_map else held[:]
                    yield lead + inner + self._elements_writer(node.field, inner)(elements)
                    lead = ","
                continue
            for element in map(node.__getitem__, positions):
                if not isinstance(element, MessageNode):
                    self._report.check(element)
                if not element.overridden:
                    yield lead + inner
                    if isinstance(element, EntryNode):
                        yield self._key_of(element)
                    yield _Nested(element.value_node if isinstance(element, EntryNode) else element, inner)
                    lead = ","
        yield (margin if lead == "," else lead) + closer

    def _key_of(self, entry: EntryNode) -> str:
        for part in (entry, *entry.children):
            self._report.check(part)
            if part.field.guessed:
                self._report.leave_out(part)
        return _map_key(entry.key_node.field, entry.key)

    def writer(self, field: Field, margin: str) -> _Writer:
        """For one value or element of the field, as protobuf gives it."""
        if not field.declared:
            return scalar_writer(field)
        if (field, margin) not in self._writers:
            made = self._message_writer(field.message, margin) if field.is_message else scalar_writer(field)
            self._writers[field, margin] = made
        return self._writers[field, margin]

    def _message_writer(self, message_type: MessageType, margin: str) -> _Writer:
        if message_type.name == ANY:
            return lambda parsed: self._any(message_type, parsed, margin)
        if message_type.name in SPECIAL_TYPES:
            return lambda parsed: _special(parsed, margin)
        return self._members_writer(message_type, _inside(margin), "{", margin + "}")

    def _members_writer(self, holder: MessageType, inner: str, opener: str = "", closer: str = "") -> _Writer:
        known: dict[Any, tuple[str, _Writer]] = {}
        empty = opener + closer[-1:]

        def learn(descriptor: Any) -> tuple[str, _Writer]:
            assert holder.pool is not None
            field = holder.by_number.get(descriptor.number) or DeclaredField(descriptor, holder.pool)
            write = self._collection_writer(field, inner) if field.repeated else self.writer(field, inner)
            return known.setdefault(descriptor, (f"{inner}{json_key(field)}: ", write))

        def write(parsed: Message) -> str:
            members = []
            for descriptor, held in parsed.ListFields():
                key, write = known.get(descriptor) or learn(descriptor)
                members.append(key + write(held))
            return f"{opener}{','.join(members)}{closer}" if members else empty

        return write

    def _collection_writer(self, field: Field, margin: str) -> _Writer:
        inner = _inside(margin)
        write = self._elements_writer(field, inner)
        if field.is_map:
            return lambda entries: f"{{{inner}{write(sorted(entries.items()))}{margin}}}"
        return lambda elements: f"[{inner}{write(elements[:])}{margin}]"

    def _elements_writer(self, field: Field, inner: str) -> _Writer:
        join = f",{inner}".join
        if field.is_map:
            key_field, write = field.message.by_number[1], self.writer(field.message.by_number[2], inner)
            return lambda pairs: join([_map_key(key_field, key) + write(value) for key, value in pairs])
        if "int" in field.kind:
            form = '"%d"' if field.kind.endswith("64") else "%d"
            return lambda numbers: join([form] * len(numbers)) % tuple(numbers)
        write = self.writer(field, inner)
        return lambda elements: join(map(write, elements))

    def _detached(self, message_type: MessageType, data: bytes = b"") -> MessageNode:
        return RootNode(Revision(Buffer.of(data), self._revision.catalog), message_type)

    def _any(self, message_type: MessageType, parsed: Message, margin: str) -> str:
        self._open_anys += 1
        node = self._detached(message_type, parsed.SerializePartialToString())
        text = "".join(unfold(self._message(node, margin), self.expand))
        self._open_anys -= 1
        return text

    def _open_any(self, message: MessageNode) -> tuple[str, MessageNode] | None:
        """None where the type is not loaded; the Any is then written as its two plain fields."""
        url, payload = getattr(message.get("type_url"), "value", ""), message.get("value")
        if not isinstance(url, str) or not url:
            return None
        found = self._revision.catalog.find(url.rpartition("/")[2], message.type.pool)
        if found is None:
            self._report.unresolved.add(url)
            return None
        deque(self._members_of(message), maxlen=0)
        return url, payload if isinstance(payload, MessageNode) else self._detached(found)

    def _special_node(self, message: MessageNode, margin: str) -> str:
        assert isinstance(message.type, DeclaredType)
        data = message.body.read()
        try:
            parsed = message.type.message_class.FromString(data)
        except DecodeError as error:
            raise StudioError(f"A {message.type.name} cannot be written as JSON: {error}") from None
        if parse_exactly(message.type, data) is None:
            self._report.leave_out(message)
        return _special(parsed, margin)


def _special(parsed: Message, margin: str) -> str:
    from google.protobuf import json_format

    try:
        plain = json_format.MessageToDict(parsed)
    except (ValueError, json_format.Error) as error:
        raise StudioError(f"A {parsed.DESCRIPTOR.full_name} cannot be written as JSON: {error}") from None
    if isinstance(plain, str):
        return quote(plain)
    return json.dumps(plain, indent=2 if margin else 0, ensure_ascii=False).replace("\n", margin)


def _value_of(node: Node) -> Any:
    """A bytes field that is read as a message is still bytes in JSON."""
    return node.body.read() if isinstance(node, MessageNode) else getattr(node, "value", b"")


def _map_key(field: Field, key: scalars.Scalar) -> str:
    return (
        quote(key.decode(errors="replace") if isinstance(key, bytes) else scalars.to_text(field, key)) + ": "
    )


def json_key(field: Field) -> str:
    descriptor = field.descriptor
    if not descriptor:
        return quote(field.name)
    return quote(f"[{descriptor.full_name}]" if descriptor.is_extension else descriptor.json_name)


def json_line(node: Node, report: Report) -> str:
    return "".join(print_json(node, report, ""))


def scalar_writer(field: Field) -> Callable[[Any], str]:
    kind = field.kind
    if kind == "string":
        return lambda text: quote(text if isinstance(text, str) else text.decode(errors="replace"))
    if kind in ("float", "double"):
        text = scalars.shortest_float32 if kind == "float" else repr
        return lambda number: text(number) if math.isfinite(number) else _NOT_FINITE[repr(number)]
    if field.enum:
        if field.enum.full_name == "google.protobuf.NullValue":
            return lambda _: "null"
        names = {value.number: quote(value.name) for value in reversed(field.enum.values)}
        return lambda number: names.get(number) or str(number)
    if kind == "bool":
        return lambda flag: "true" if flag else "false"
    if kind == "bytes":
        return lambda data: f'"{scalars.to_text(field, data)}"'
    return '"%d"'.__mod__ if kind.endswith("64") else str
