"""One line that stands for a node."""

from __future__ import annotations

import re

from genc_studio import words
from genc_studio.document import scalars
from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode, MessageNode
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field
from genc_studio.wire.varint import LEN

_LENGTH = 200
_SHOWN_BYTES = 24
_MASKED_HEAD = 1 << 16
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    cut = text[:_LENGTH] + "…" * (len(text) > _LENGTH)
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), cut)


def quoted(text: str) -> str:
    return f'"{one_line(text)}"'


def preview(node: Node, *, nested: bool = False) -> str:
    """Reads only the start of the node, however large it is."""
    if isinstance(node, ScalarNode):
        return _scalar(node)
    if isinstance(node, UnsetNode):
        implied = not node.field.has_presence or isinstance(node.parent, EntryNode)
        if (
            node.field.repeated
            or node.field.is_message
            or not (implied or node.field.descriptor.has_default_value)
        ):
            return "not set"
        return f"not set, reads as {_plain(node.field, node.value)}"
    if isinstance(node, FaultNode):
        return node.problem
    if isinstance(node, ListNode):
        if node.field.is_message:
            return f"[{len(node):,}]" if nested else words.count(len(node), *_nouns(node))
        first = [
            preview(node[position], nested=True) for position in range(min(len(node), 3 if nested else 12))
        ]
        listed = "[" + ", ".join([*first, "…"] if len(first) < len(node) else first) + "]"
        return (
            listed if nested or len(first) == len(node) else f"{words.count(len(node), 'element')}  {listed}"
        )
    assert isinstance(node, MessageNode)
    if readable := _well_known(node):
        return readable
    if nested:
        return "{…}" if any(span.length for span in node.spans) else "{}"
    live = [child for child in node.children_so_far()[:8] if not child.overridden]
    return "{" + ", ".join(f"{child.field.name}: {preview(child, nested=True)}" for child in live) + "}"


def _well_known(node: MessageNode) -> str | None:
    """A time, a duration, a Struct or a wrapper, as JSON writes it."""
    if not node.type.name.startswith("google.protobuf.") or node.body.size > 5000:
        return None
    from genc_studio.document.text.print_json import SPECIAL_TYPES, json_line
    from genc_studio.document.walk import Report

    try:
        text = (
            json_line(node, Report()) if node.type.name in SPECIAL_TYPES and node.field.is_message else None
        )
    except StudioError:
        return None
    return text and one_line(text.strip('"') if node.type.short_name in ("Timestamp", "Duration") else text)


def _nouns(node: ListNode) -> tuple[str, str]:
    if node.field.declared and not node.field.descriptor:
        return "record", "records"
    return ("entry", "entries") if node.field.is_map else ("element", "elements")


def is_masked(node: Node) -> bool:
    """Whether its text has a key in it that has not been revealed."""
    return isinstance(node, ScalarNode) and node.revision.mask(head := node.head(_MASKED_HEAD)) != head


def _scalar(node: ScalarNode) -> str:
    length = node.spans[0].length
    if node.field.wire_type == LEN and is_masked(node):
        return quoted(node.revision.mask(node.head(_MASKED_HEAD)).decode(errors="replace"))
    if node.field.kind == "string" and length > 4 * _LENGTH:
        return quoted(node.head(4 * _LENGTH + 4).decode(errors="replace"))
    if node.field.kind == "bytes" and length > _SHOWN_BYTES:
        head = node.head(_LENGTH)
        if head.isascii() and head.decode().isprintable():
            return "b" + quoted(node.head(_LENGTH + 1).decode(errors="replace"))
        return f"{words.size(length)}  {head[:_SHOWN_BYTES].hex(' ')} …"
    if node.field.guessed and (fraction := scalars.as_fraction(node.field, node.head(8))):
        return f"{_plain(fraction, scalars.decode(fraction.kind, node.head(8)))} or {_plain(node.field, node.value)}"
    return _plain(node.field, node.value)


def _plain(field: Field, value: scalars.Scalar) -> str:
    if isinstance(value, bytes):
        if field.kind == "bytes" and value.isascii() and value.decode().isprintable():
            return f'b"{value.decode()}"'
        return value[:_LENGTH].hex(" ")
    return quoted(value) if isinstance(value, str) and not field.bare else scalars.to_text(field, value)
