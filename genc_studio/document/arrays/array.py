"""An array in a document: a tensor, a list of numbers, or bytes given a dtype. Its numbers are read apart."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from genc_studio.document import edits, scalars
from genc_studio.document.arrays.finding import LIST_DTYPES, Attributes, as_tensor, is_numbers
from genc_studio.document.arrays.formats import MOST_AXES, STRING, Format, Layout, Shape, shape_text
from genc_studio.document.node import Node, ScalarNode, lineage
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.document.paths import path_of
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.span import frame
from genc_studio.wire.varint import encode_field

# What bytes can be read as.
DTYPES = (
    *("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "bool"),
    *("float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2", "complex64", "complex128"),
)


class Array(NamedTuple):
    node: Node
    layout: Layout
    # The field that holds the numbers, and its node if it is there.
    field: Field
    data: Node | None
    # None for a list or bytes, whose shape is the user's choice.
    format: Format | None = None

    @property
    def shape(self) -> Shape:
        """Flat, if the stated shape cannot be right."""
        return (self.layout.stored,) if self.layout.contradiction else self.layout.shape

    @property
    def summary(self) -> str:
        return f"{self.layout.dtype} {shape_text(self.layout.shape)}"


def array_of(node: Node, dtype: str = "uint8", shape: Shape = (-1,)) -> Array:
    """`dtype` is for bytes, and `shape` for bytes and lists. One size may be -1, for as many as fit."""
    if tensor := as_tensor(node):
        message, known = tensor
        layout = known.layout(Attributes(message.type, message))
        if layout.dtype == STRING:
            raise StudioError("This tensor holds strings, which the tree shows.")
        array = Array(message, layout, *_field_at(message, layout.place), known)
    else:
        listed = is_numbers(node)
        units = len(node) if isinstance(node, ListNode) else sum(span.length for span in node.spans)
        layout = Layout(
            LIST_DTYPES[node.field.kind] if listed else dtype, (), (node.field.name,), units, not listed
        )
        rest = max(math.prod(size for size in shape if size >= 0), 1)
        shape = tuple(layout.stored // rest if size < 0 else size for size in shape)
        array = Array(node, layout._replace(shape=shape), node.field, node if node.spans else None)
    if len(array.shape) > MOST_AXES or math.prod(filter(None, array.shape)) >> 48:
        raise StudioError(f"The shape {shape_text(array.shape)} is too large for an array.")
    return array


def describe_array(node: Node, array: Array | None = None) -> str:
    """Its path, any name that it has, and its dtype and shape or why it has none."""
    # A TensorFlow constant goes by the name of the graph's node that holds it.
    holders = (each for each in reversed(lineage(node)[1:] or [node]) if isinstance(each, MessageNode))
    given = (holder.get("name") for holder in holders)
    names = [path_of(node), next((str(each.value) for each in given if isinstance(each, ScalarNode)), "")]
    try:
        summary = (array or array_of(node)).summary
    except StudioError as error:
        summary = str(error)
    return ": ".join(filter(None, [*names, summary]))


def parse_shape(text: str) -> Shape:
    sizes = re.findall(r"[^\s,x×*]+", text.strip().strip("[]()").lower())
    if not all(re.fullmatch(r"-1|[0-9]{1,15}", size) for size in sizes) or sizes.count("-1") > 1:
        raise StudioError("Write the shape as sizes, like 3, 224, 224. One may be -1, for as many as fit.")
    return tuple(map(int, sizes)) or (-1,)


def _field_at(message: MessageNode, place: tuple[str, ...]) -> tuple[Field, Node | None]:
    holder: Node | None = message
    field = message.type.by_name[place[0]]
    for depth, name in enumerate(place):
        field = field.message.by_name[name] if depth else field
        holder = holder.get(name) if isinstance(holder, MessageNode) else None
    return field, holder


def replace_field(message: MessageNode, place: tuple[str, ...], encoded: Buffer) -> list[Change]:
    """Puts whole fields, with their tags, where the old occurrences were. `place` is one or two names."""
    field, old = _field_at(message, place)
    holder = message.get(place[0]) if place[1:] else message
    if not isinstance(holder, MessageNode):
        return edits.add(message, message.type.by_name[place[0]], [encoded])
    return replace_occurrences(holder, field, old, encoded)


def replace_occurrences(holder: MessageNode, field: Field, old: Node | None, encoded: Buffer) -> list[Change]:
    if old is None:
        return [change._replace(content=encoded) for change in edits.add(holder, field, [Buffer()])]
    first, last = old.spans[0], old.spans[-1]
    if isinstance(old, ListNode) and old.occurrences.size == last.end - first.start:
        return [Change(first.parent, first.start, last.end, encoded)]
    cuts = edits.remove(old)
    return [*cuts[:-1], cuts[-1]._replace(content=encoded)]


def set_shape(message: MessageNode, known: Format, shape: Shape) -> list[Change]:
    field, _ = _field_at(message, known.sizes)
    sizes = [scalars.encode("int64", size) for size in shape]
    if field.is_message:
        sizes = [encode_field(field.message.by_name["size"].tag, size) for size in sizes]
    if field.packed and sizes:
        encoded = frame(field.packed_tag, Buffer.join(*sizes))
    else:
        encoded = Buffer.join(*(encode_field(field.tag, size) for size in sizes))
    _, unknown = _field_at(message, (known.sizes[0], "unknown_rank")) if field.is_message else (None, None)
    return [*replace_field(message, known.sizes, encoded), *(edits.remove(unknown) if unknown else ())]
