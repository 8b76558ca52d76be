"""Protobuf text format, streamed, at any depth. Unknown fields become comments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from google.protobuf import text_encoding

from genc_studio.document import scalars
from genc_studio.document.bulk import BULK_LIMIT, parse_exactly
from genc_studio.document.nodes import (
    EntryNode,
    FaultNode,
    ListNode,
    MessageNode,
    Node,
    ScalarNode,
    UnsetNode,
)
from genc_studio.document.scalars import Scalar
from genc_studio.document.walk import Report, unfold
from genc_studio.schema.types import Field, MessageType


class _Nested(NamedTuple):
    node: Node
    margin: str


def print_text(node: Node, report: Report) -> Iterator[str]:
    """The fields of a message, or one field with its name."""
    printer = _Printer(report, commented=_has_schema(node))
    start = printer.fields(node, "") if isinstance(node, MessageNode) else printer.field(_Nested(node, ""))
    return unfold(start, printer.field)


def print_value(node: Node, report: Report) -> Iterator[str]:
    """What `get` prints: a scalar bare on a line, and anything else in text format."""
    if isinstance(node, ListNode) or (isinstance(node, MessageNode) and node.field.kind != "bytes"):
        yield from print_text(node, report)
    elif not node.field.is_message:
        report.check(node)
        value = node.value if isinstance(node, ScalarNode | UnsetNode) else node.body.read()
        yield scalars.to_text(node.field, value) + "\n"


def _has_schema(node: Node) -> bool:
    return bool(node.type.descriptor if isinstance(node, MessageNode) else node.field.descriptor)


class _Printer:
    def __init__(self, report: Report, *, commented: bool) -> None:
        self._report = report
        self._commented = commented

    def fields(self, message: MessageNode, margin: str) -> Iterator[str | _Nested]:
        small = sum(span.length for span in message.spans) <= BULK_LIMIT
        usable = small and not message.too_deep and _prints_alike(message.type)
        if (parsed := parse_exactly(message.type, message.body.read()) if usable else None) is not None:
            yield _indent(str(parsed), margin)
            return
        children = [child for child in message.children if not child.overridden or child.problem]
        if message.type.descriptor:
            children.sort(key=lambda child: (not child.field.descriptor, child.field.number))
        for child in children:
            aside = not child.field.descriptor or child.overridden or child.spans[-1].missing
            comment = self._commented and aside and "#" not in margin and not _is_readable(child)
            yield _Nested(child, f"{margin}# " if comment else margin)

    def field(self, nested: _Nested) -> Iterator[str | _Nested]:
        node, margin = nested
        self._report.check(node)
        name = field_name(node.field)
        if isinstance(node, FaultNode):
            yield f"{margin.removesuffix('# ')}# {node.problem}\n"
        elif isinstance(node, ListNode):
            yield from self._elements(node, margin)
        elif isinstance(node, ScalarNode):
            if not node.implied:
                yield f"{margin}{name}: {literal(node.field, node.value)}\n"
        elif isinstance(node, MessageNode) and node.field.is_message:
            yield f"{margin}{name} {{\n"
            yield from self.fields(node, margin + "  ")
            yield f"{margin}}}\n"
        else:
            yield f"{margin}{name}: {literal(node.field, node.body.read())}\n"

    def _elements(self, node: ListNode, margin: str) -> Iterator[str | _Nested]:
        for positions, parsed in node.parsed_batches():
            if parsed is not None and _prints_alike(node.parent.type):
                yield _indent(str(parsed), margin)
                continue
            for position in positions:
                element = node[position]
                if not element.overridden:
                    yield _Nested(element, margin)
                elif not isinstance(element, EntryNode):
                    yield _Nested(element, f"{margin}# ")


def _prints_alike(message_type: MessageType) -> bool:
    """Protobuf's fast printer names groups in a way that protoc before version 27 refuses."""
    return not message_type.may_hold_groups


def _is_readable(node: Node) -> bool:
    """A declared message or list that is cut short still prints as far as it goes."""
    return bool(node.field.descriptor) and isinstance(node, ListNode | MessageNode) and not node.overridden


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
    if isinstance(value, str | bytes):
        escaped = text_encoding.CEscape(value, as_utf8=isinstance(value, str))  # type: ignore[arg-type]
        return f'"{escaped}"'
    text = scalars.to_text(field, value)
    return text.removesuffix(".0") if isinstance(value, float) else text
