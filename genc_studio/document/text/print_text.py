"""Protobuf text format, streamed, at any depth. Unknown fields become comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from google.protobuf import text_encoding
from google.protobuf.message import Message

from genc_studio.document import scalars
from genc_studio.document.bulk import BULK_LIMIT, elements_of, parse_exactly
from genc_studio.document.node import PIECE, FaultNode, Node, ScalarNode, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode, MessageNode, RootNode
from genc_studio.document.scalars import Scalar
from genc_studio.document.streams import StreamField
from genc_studio.document.walk import Report, unfold
from genc_studio.schema.types import Field, MessageType

_LONGEST_INLINE = 2000
_LONG_BYTES = 200
# From this size on, a value is written by `literal`, and a piece at a time.
_BLOB = 3000


class _Nested(NamedTuple):
    node: Node
    margin: str


def print_text(node: Node, report: Report, *, editable: bool = False) -> Iterator[str]:
    """The fields of a message, or one field with its name.

    With `editable`, unknown fields are written by number instead, which only Studio reads back.
    """
    printer = _Printer(report, editable=editable)
    if isinstance(node, RootNode) and node.records is not None:
        start = printer.stream(node.children)
    elif isinstance(node, ListNode) and isinstance(node.field, StreamField):
        start = printer.stream([node])
    else:
        start = (
            printer.fields(node, "") if isinstance(node, MessageNode) else printer.field(_Nested(node, ""))
        )
    return unfold(start, printer.field)


def print_inline(node: Node) -> str:
    """A value on one line, cut off if it is long."""
    if isinstance(node, ScalarNode | UnsetNode) and not node.field.is_message:
        value = next(node.pieces()) if isinstance(node, ScalarNode) else node.value
        cut = isinstance(value, str | bytes) and len(value) > _LONGEST_INLINE
        return (
            literal(node.field, value[:_LONGEST_INLINE] if isinstance(value, str | bytes) else value)
            + "…" * cut
        )
    text = ""
    for piece in print_text(node, Report(), editable=True) if node.spans else ():
        text += piece
        if len(text) > _LONGEST_INLINE:
            text = text[:_LONGEST_INLINE] + "…\n"
            break
    return "{ " + re.sub(r"(  # [^\n\"]*)?\n *", " ", text) + "}"


def print_value(node: Node, report: Report) -> Iterator[str]:
    """What `get` prints: a scalar bare on a line, and anything else in text format."""
    if isinstance(node, ListNode) or (isinstance(node, MessageNode) and node.field.kind != "bytes"):
        yield from print_text(node, report)
    elif not node.field.is_message:
        report.check(node)
        if isinstance(node, ScalarNode):
            yield from (scalars.to_text(node.field, piece) for piece in node.pieces())
        else:
            yield scalars.to_text(node.field, node.value if isinstance(node, UnsetNode) else node.body.read())
        yield "\n"


class _Printer:
    def __init__(self, report: Report, *, editable: bool) -> None:
        self._report = report
        self._editable = editable

    def stream(self, parts: Sequence[Node]) -> Iterator[str | _Nested]:
        for part in parts:
            if not part.field.is_message:
                if isinstance(part, ScalarNode):
                    self._report.leave_out(part)
                yield _Nested(part, "# ")
                continue
            assert isinstance(part, ListNode)
            for positions, parsed in self._batches(part):
                if parsed is not None:
                    texts = map("# record {}\n{!s}".format, positions, elements_of(parsed))
                    yield "".join(texts) if self._report.wants(len(positions) * _average_size(part)) else ""
                    continue
                for record in map(part.__getitem__, positions):
                    assert isinstance(record, MessageNode)
                    self._report.check(record)
                    yield f"# record {record.position}\n"
                    yield from self.fields(record, "")

    def _batches(self, elements: ListNode) -> Iterator[tuple[range, Message | None]]:
        for positions, parsed in elements.parsed_batches():
            self._report.reached(elements, positions.start)
            blobs = _has_blobs(elements, elements.batch_type, _average_size(elements))
            yield positions, None if blobs or elements.batch_type.needs_own_printer else parsed

    def fields(self, message: MessageNode, margin: str) -> Iterator[str | _Nested]:
        usable = message.size <= BULK_LIMIT and not message.too_deep and not message.type.needs_own_printer
        if usable and _has_blobs(message, message.type, message.size):
            usable = message.size < _BLOB * sum(len(member.spans) for member in message.members)
        if (parsed := parse_exactly(message.type, message.body.read()) if usable else None) is not None:
            yield _indent(str(parsed), margin) if self._report.wants(message.size) else ""
            return
        children = [child for child in message.children if not child.overridden or child.problem]
        if message.type.descriptor:
            children.sort(key=lambda child: (not child.field.descriptor, child.field.number))
        for child in children:
            unknown = bool(message.type.descriptor) and not child.field.descriptor and not self._editable
            if unknown and not isinstance(child, FaultNode):
                self._report.leave_out(child)
            aside = unknown or child.overridden or (child.spans[-1].missing and not _is_readable(child))
            yield _Nested(child, f"{margin}# " if aside and "#" not in margin else margin)

    def field(self, nested: _Nested) -> Iterator[str | _Nested]:
        node, margin = nested
        self._report.check(node)
        name = field_name(node.field)
        if isinstance(node, FaultNode):
            yield f"{margin.removesuffix('# ')}# {node.problem}\n"
        elif isinstance(node, ListNode):
            yield from self._elements(node, margin)
        elif isinstance(node, ScalarNode):
            length = node.spans[0].length
            if length > _BLOB and node.field.kind in ("string", "bytes") and not node.field.bare:
                yield f'{margin}{name}: "'
                for piece in node.pieces():
                    yield literal(node.field, piece)[1:-1] if self._report.wants(min(length, PIECE)) else ""
                yield '"\n'
            elif not node.implied:
                yield f"{margin}{name}: {literal(node.field, node.value)}{_other_readings(node)}\n"
        elif isinstance(node, MessageNode) and node.field.is_message:
            # Only the brackets can say that an undeclared field is a group.
            opener, closer = (
                "<>" if self._editable and node.field.guessed and node.field.kind == "group" else "{}"
            )
            yield f"{margin}{name} {opener}\n"
            yield from self.fields(node, margin + "  ")
            yield f"{margin}{closer}\n"
        else:
            yield f"{margin}{name}: {literal(node.field, node.body.read())}\n"

    def _elements(self, node: ListNode, margin: str) -> Iterator[str | _Nested]:
        for positions, parsed in self._batches(node):
            if parsed is not None:
                wanted = self._report.wants(len(positions) * _average_size(node))
                yield _indent(_batch_text(node.field, parsed), margin) if wanted else ""
                continue
            for position in positions:
                element = node[position]
                if not element.overridden:
                    yield _Nested(element, margin)
                elif not isinstance(element, EntryNode):
                    yield _Nested(element, f"{margin}# ")


def _average_size(elements: ListNode) -> int:
    first, end = elements.extent or (0, 0)
    return (end - first) // len(elements)


def _has_blobs(node: Node, holder: MessageType, size: int) -> bool:
    """Protobuf escapes bytes about ten times more slowly than `literal`, which tells in a large file."""
    return size > _BLOB and holder.may_hold_bytes and node.revision.buffer.size > BULK_LIMIT


def _batch_text(field: Field, batch: Message) -> str:
    name, elements = field_name(field), elements_of(batch)
    if elements and field.is_message:
        # Protobuf prints a text of over a kilobyte twice, first to measure it. So each is printed on its own.
        opener = f"{name} {{\n"
        indented = (opener + f"\0{opener}".join(map(str, elements[:]))).replace("\n", "\n  ")
        return (indented + "\0").replace("  \0", "}\n")
    if elements and "int" in field.kind:
        return f"{name}: %d\n" * len(elements) % tuple(elements[:])
    return str(batch)


def _is_readable(node: Node) -> bool:
    """A message or list that is cut short still prints as far as it goes."""
    return node.field.is_message or isinstance(node, ListNode)


def _other_readings(node: ScalarNode) -> str:
    if not (node.field.guessed and node.field.kind.startswith("fixed")):
        return ""
    as_float = Field(1, "float" if node.field.kind == "fixed32" else "double")
    return f"  # {scalars.to_text(as_float, scalars.decode(as_float.kind, node.head(8)))}, {node.value!s}"


def _indent(lines: str, margin: str) -> str:
    return margin + lines[:-1].replace("\n", "\n" + margin) + "\n" if margin and lines else lines


def field_name(field: Field) -> str:
    descriptor = field.descriptor
    if descriptor and descriptor.is_extension:
        return f"[{descriptor.full_name}]"
    # A proto2 group is written by the name of its type.
    if descriptor and field.kind == "group" and field.message.short_name.lower() == field.name:
        return field.message.short_name
    return field.name


def literal(field: Field, value: Scalar) -> str:
    if isinstance(value, str | bytes) and not field.bare:
        if isinstance(value, bytes) and len(value) > _LONG_BYTES:
            return f'"{_escaped(value)}"'
        escaped = text_encoding.CEscape(value, as_utf8=isinstance(value, str))  # type: ignore[arg-type]
        return f'"{escaped}"'
    if field.guessed and field.kind.startswith("fixed"):
        return f"{int(value):#0{10 if field.kind == 'fixed32' else 18}x}"
    text = scalars.to_text(field, value)
    return text.removesuffix(".0") if isinstance(value, float) else text


@cache
def _escape_tables() -> list[bytes]:
    """For each of the four characters that a byte may become. Those that it does not need are zero."""
    forms = [
        text_encoding.CEscape(bytes([byte]), as_utf8=False).encode().ljust(4, b"\0") for byte in range(256)
    ]
    return [bytes(column) for column in zip(*forms, strict=True)]


def _escaped(data: bytes) -> str:
    """As `CEscape`, which makes a Python call for every byte."""
    spread = bytearray(4 * len(data))
    for place, table in enumerate(_escape_tables()):
        spread[place::4] = data.translate(table)
    return spread.translate(None, b"\0").decode()
