"""Everything that is wrong with a document, each with the ways to repair it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from google.protobuf.message import DecodeError

from genc_studio import words
from genc_studio.document import edits
from genc_studio.document.arrays.array import set_shape
from genc_studio.document.arrays.finding import Attributes, as_tensor, holds_faulty_tensor
from genc_studio.document.arrays.formats import Format
from genc_studio.document.document import Document
from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode
from genc_studio.document.nodes import ANY, ListNode, MessageNode
from genc_studio.document.paths import path_of
from genc_studio.document.streams import StreamType
from genc_studio.document.visit import loading, visit
from genc_studio.errors import StudioError
from genc_studio.schema.types import DeclaredType, MessageType
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.index import Index
from genc_studio.wire.records import SkippedSpan
from genc_studio.wire.span import Span

Repairs = dict[str, Callable[[], list[Change]]]


class Problem(NamedTuple):
    node: Node
    offset: int
    text: str
    # The first is the one that loses least.
    repairs: Repairs

    @property
    def path(self) -> str:
        return path_of(self.node)


def problems(document: Document) -> Iterator[Problem | None]:
    """None is a chance to pause."""
    if damage := document.container.damage:
        yield Problem(document.root, document.buffer.size, damage, {})
    for node in visit(document.root, _is_suspect):
        if node is not None and (text := node.problem):
            yield Problem(node, node.spans[-1].start, text, _repairs(node))
        if isinstance(node, MessageNode) and any(field.required for field in node.type.fields):
            yield from _missing_fields(node)
        if node is not None and (tensor := as_tensor(node)) and not node.overridden:
            yield from _tensor_faults(node, *tensor)
        yield None


def _is_suspect(message_type: MessageType, data: bytes) -> bool:
    if isinstance(message_type, StreamType):
        return True
    if not isinstance(message_type, DeclaredType):
        # Whatever lies deeper was taken for a message only because it is whole.
        index = Index(Buffer.of(data), Span.bare(0, len(data)))
        index.advance()
        return not index.intact
    if (message_type.may_hide_faults or message_type.name == ANY) and b"type." in data:
        return True
    try:
        parsed = message_type.message_class.FromString(data)
    except DecodeError:
        return True
    return not parsed.IsInitialized() or holds_faulty_tensor(message_type, parsed)


def _tensor_faults(node: Node, tensor: MessageNode, known: Format) -> Iterator[Problem | None]:
    yield from loading(tensor)
    fields = Attributes(tensor.type, tensor)
    if tensor.too_deep or not (text := known.fault(fields)):
        return
    repairs: Repairs = {}
    with contextlib.suppress(StudioError):
        layout = known.layout(fields)
        if layout.stored and layout.units_for(layout.stored) == layout.units:
            repairs[f"Make the Shape [{layout.stored}]"] = partial(set_shape, tensor, known, (layout.stored,))
    yield Problem(node, tensor.spans[0].start, text, repairs)


def _missing_fields(message: MessageNode) -> Iterator[Problem]:
    for field in message.type.fields:
        if (
            field.required
            and not message.overridden
            and not message.too_deep
            and message.get(field.number) is None
        ):
            add = partial(edits.add, message, field, [edits.default_body(message, field)])
            text = f"{message.type.short_name} lacks its required field {field.name}."
            yield Problem(
                UnsetNode(message, field), message.spans[0].start, text, {"Add It with Its Default": add}
            )


def _repairs(node: Node) -> Repairs:
    span = node.spans[-1]
    if isinstance(node, FaultNode) or isinstance(span, SkippedSpan):
        what = "the Byte" if span.length == 1 else words.size(span.length).title()
        return {f"Remove {what}": lambda: [Change(span.parent, span.start, span.end)]}
    buffer = node.revision.buffer

    def reframe() -> list[Change]:
        return [
            Change(span.parent, span.start, span.end, span.sibling(buffer.slice(span.body, span.body_end)))
        ]

    remove: Repairs = {"Remove It": lambda: [Change(span.parent, span.start, span.end)]}
    if span.missing:
        return {"Keep What Is There": reframe, **remove}
    if span.flaw(buffer):
        return {"Correct the Checksum": reframe, **remove}
    if isinstance(node, ListNode):
        return {
            "Remove the Unfinished Element": lambda: [
                Change(s.parent, s.start, s.end) for s in node.leftovers
            ]
        }
    if isinstance(node, ScalarNode) and node.field.kind == "string" and isinstance(raw := node.value, bytes):
        return {"Replace the Bad Bytes with �": lambda: edits.set_value(node, raw.decode(errors="replace"))}
    return {"Remove It": lambda: edits.remove(node)}
