"""Other ways to read a field that no schema declares, and the .proto file that the user's choices amount to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from genc_studio.document import scalars
from genc_studio.document.node import FaultNode, Node
from genc_studio.document.nodes import ListNode, MessageNode, RootNode, holder_of
from genc_studio.document.revision import Reading
from genc_studio.errors import StudioError
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.shape import as_text, message_index
from genc_studio.schema.types import WIRE_TYPES, Field
from genc_studio.wire.packed import PackedRun
from genc_studio.wire.span import Span
from genc_studio.wire.varint import I32, I64, LEN, START_GROUP, VARINT

_GLANCED_AT = {
    VARINT: ("uint64", "int64", "sint64"),
    I32: ("fixed32", "float", "sfixed32"),
    I64: ("fixed64", "double", "sfixed64"),
}
_PACKED = ("uint64", "float", "double")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SAMPLED_MESSAGES = 2000


def reading_key(node: Node) -> tuple[str, int]:
    """What a reading of this node's field is stored under, and so what it applies to everywhere."""
    return holder_of(node).type.name, _occurrence(node).tag


def _occurrence(node: Node) -> Span:
    span = node.spans[0]
    return span if span.tag or span.parent is None else span.parent


def can_be_reread(node: Node) -> bool:
    if node.parent is None or not node.spans or isinstance(node, FaultNode):
        return False
    return not node.field.declared or (node.field.kind == "bytes" and node.field.descriptor is not None)


def given_name(field: Field) -> str:
    """Empty while an undeclared field goes by its number."""
    return "" if field.name.isdecimal() else field.name


def kind_of(field: Field) -> str:
    """As `kinds_for` lists it."""
    return "packed " * field.packed + field.kind


def kinds_for(node: Node) -> list[str]:
    """As `parse_reading` takes them."""
    wire_type = _occurrence(node).tag & 7
    own = [kind for kind, wire in WIRE_TYPES.items() if wire == wire_type and kind != "enum"]
    packable = [
        f"packed {kind}" for kind, wire in WIRE_TYPES.items() if wire in _GLANCED_AT and kind != "enum"
    ]
    return sorted(own) + (sorted(packable) if wire_type == LEN else [])


def parse_reading(node: Node, kind: str, name: str, catalog: Catalog) -> Reading:
    """`kind` is one of `kinds_for(node)`, or the name of a message type."""
    if name and not (name.isascii() and name.isidentifier()):
        raise StudioError(f'"{name}" cannot be a field name. Use letters, digits and _.')
    holder, tag = reading_key(node)
    chosen = node.revision.readings.items()
    taken = {r.name for key, r in chosen if key[0] == holder and key[1] != tag} | set(
        holder_of(node).type.by_name
    )
    if name and name in taken:
        raise StudioError(f"Another field here is already called {name}.")
    if kind in kinds_for(node) and (not node.field.descriptor or kind == "message"):
        return Reading(kind.removeprefix("packed "), name, packed=kind.startswith("packed "))
    if kind.removeprefix("packed ") in WIRE_TYPES or tag & 7 not in (LEN, START_GROUP):
        raise StudioError(
            f"The field's bytes cannot be read as {kind}. They can be: {', '.join(kinds_for(node))}."
        )
    return Reading("message" if tag & 7 == LEN else "group", name, type_name=catalog.require(kind).name)


def glances(node: Node) -> Iterator[tuple[str | None, str]]:
    """Kinds that suit the bytes, each with what it would show. A time has no kind of its own."""
    span, buffer = _occurrence(node), node.revision.buffer
    wire_type, head = span.tag & 7, buffer.read(span.body, min(span.body + 120, span.body_end))
    if wire_type in _GLANCED_AT:
        kinds_by_text = {_text(kind, head): kind for kind in reversed(_GLANCED_AT[wire_type])}
        yield from ((kind, text) for text, kind in reversed(kinds_by_text.items()))
        if moment := as_time(int(_text(_GLANCED_AT[wire_type][0], head))):
            yield None, moment
    elif wire_type == LEN and span.length:
        if (text := as_text(head, whole=span.length == len(head))) is not None:
            yield "string", f'"{text}"'
        if index := message_index(buffer, span):
            yield (
                "message",
                "fields " + ", ".join(dict.fromkeys(str(each.tag >> 3) for each in islice(index, 12))),
            )
        yield "bytes", head.hex(" ")
        for kind in _PACKED:
            run = PackedRun(
                buffer,
                Span.bare(
                    span.body, span.body + min(span.length, 1 << 16) if kind == "uint64" else span.body_end
                ),
                WIRE_TYPES[kind],
            )
            run.load()
            first = [run[n] for n in range(min(len(run), 6))]
            if not run.leftover and all(each.length <= 10 for each in first):
                yield (
                    f"packed {kind}",
                    ", ".join(_text(kind, buffer.read(each.start, each.end)) for each in first),
                )


def _text(kind: str, body: bytes) -> str:
    return scalars.to_text(Field(1, kind), scalars.decode(kind, body))


def as_time(number: int) -> str | None:
    """If it would be a date from 2001 to 2100 in seconds, or in thousandths, millionths or billionths of one."""
    for unit, per_second in (("s", 1), ("ms", 10**3), ("µs", 10**6), ("ns", 10**9)):
        if 10**9 <= number // per_second < 4_102_444_800:
            moment = _EPOCH + timedelta(microseconds=number * 10**6 // per_second)
            return f"{moment.isoformat().replace('+00:00', 'Z')} ({unit})"
    return None


def to_proto(root: RootNode) -> str:
    """Declares the undeclared message at the top, and those within it, from a sample of them."""
    tops = list(islice(root.records, _SAMPLED_MESSAGES)) if root.records is not None else [root]
    if any(isinstance(top, MessageNode) and top.type.descriptor for top in tops):
        raise StudioError("The file already has a schema. Read it without one to export what was worked out.")
    imports: set[str] = set()
    blocks = []
    names = {"Message"}
    waiting: list[tuple[str, list[Node]]] = [("Message", list(tops))]
    for type_name, messages in waiting:
        by_number: dict[int, list[Node]] = {}
        for child in (c for message in messages for c in message.children if not isinstance(c, FaultNode)):
            by_number.setdefault(child.field.number, []).append(child)
        lines = []
        for number, found in sorted(by_number.items()):
            elements = [
                e
                for each in found
                for e in (islice(each, _SAMPLED_MESSAGES) if isinstance(each, ListNode) else [each])
            ]
            filled = [each for each in elements if each.spans[0].length] or elements or found
            field = filled[0].field
            kind = (
                field.kind
                if all(each.field.kind == field.kind for each in filled) or field.wire_type != LEN
                else "bytes"
            )
            name = given_name(field) or f"field_{number}"
            if kind in ("message", "group") and field.message.descriptor:
                imports.add(field.message.descriptor.file.name)
                kind = f".{field.message.name}"
            elif kind in ("message", "group"):
                kind = re.sub(r"(?:^|_)(\w)", lambda letter: letter[1].upper(), name)
                kind = f"{kind}_{len(waiting)}" if kind in names else kind
                names.add(kind)
                waiting.append((kind, elements[:_SAMPLED_MESSAGES]))
            repeated = any(isinstance(each, ListNode) for each in found)
            options = " [features.message_encoding = DELIMITED]" if field.kind == "group" else ""
            if repeated and not field.packed and field.wire_type in _GLANCED_AT:
                options = " [features.repeated_field_encoding = EXPANDED]"
            note = "// Reserved by protobuf: " if 19000 <= number <= 19999 else ""
            lines.append(f"  {note}{'repeated ' * repeated}{kind} {name} = {number}{options};\n")
        blocks.append(f"message {type_name} {{\n{''.join(lines)}}}\n")
    head = [
        'edition = "2023";\n',
        *(["".join(f'import "{name}";\n' for name in sorted(imports))] if imports else []),
    ]
    return "\n".join([*head, *blocks])
