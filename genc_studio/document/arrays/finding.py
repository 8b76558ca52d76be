"""Which nodes are arrays, and where the tensors in a document are."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

from genc_studio.document.arrays.formats import Format, format_of
from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode, lineage
from genc_studio.document.nodes import ANY, ListNode, MapNode, MessageNode
from genc_studio.document.visit import loading
from genc_studio.schema.types import Field, MessageType
from genc_studio.wire.varint import LEN

# The dtype of a list of each kind.
LIST_DTYPES = {
    "float": "float32",
    "double": "float64",
    "bool": "bool",
    **{
        f"{kind}{bits}": f"{dtype}{bits}"
        for kind, dtype in {
            "int": "int",
            "sint": "int",
            "sfixed": "int",
            "uint": "uint",
            "fixed": "uint",
        }.items()
        for bits in (32, 64)
    },
}
_SHORTEST_LISTED = 8


class Attributes:
    """Reads a message node as one reads a parsed message. Bytes are a range, which has their length alone."""

    def __init__(self, message_type: MessageType, node: Node | None) -> None:
        self._type = message_type
        self._node = node if isinstance(node, MessageNode) else None

    def HasField(self, name: str) -> bool:
        return self._node is not None and self._node.get(name) is not None

    def __getattr__(self, name: str) -> Any:
        if (field := self._type.by_name.get(name)) is None:
            raise AttributeError(name)
        child = self._node.get(name) if self._node else None
        if field.repeated:
            return _Elements(child) if isinstance(child, ListNode) else ()
        return _value(field, child)


class _Elements:
    def __init__(self, elements: ListNode) -> None:
        self._elements = elements

    def __len__(self) -> int:
        return len(self._elements)

    def __contains__(self, key: str) -> bool:
        return isinstance(self._elements, MapNode) and bool(self._elements.positions_of(key))

    def __iter__(self) -> Iterator[Any]:
        values = (_value(element.field, element) for element in self._elements)
        # An overlong varint comes as its bytes, and is a problem of its own.
        return (-1 if isinstance(value, bytes) else value for value in values)


def _value(field: Field, node: Node | None) -> Any:
    if field.is_message:
        return Attributes(field.message, node)
    if field.kind == "bytes":
        return range(node.spans[-1].length if node else 0)
    return node.value if isinstance(node, ScalarNode) else field.default


def as_tensor(node: Node) -> tuple[MessageNode, Format] | None:
    if not isinstance(node, MessageNode):
        return None
    if node.type.name.startswith(f"{ANY}/") and node.type.name.endswith("/tensorflow.TensorProto"):
        from genc_studio.document.arrays.made_up import tensorflow_type

        node = MessageNode(node.revision, node.parent, node.field, node.spans, tensorflow_type())
    known = format_of(node.type)
    return (node, known) if known else None


def is_numbers(node: Node) -> bool:
    return isinstance(node, ListNode | UnsetNode) and node.field.repeated and node.field.kind in LIST_DTYPES


def is_bytes(node: Node) -> bool:
    """A field with no schema counts too, since numbers can look like text or a message."""
    if isinstance(node, ListNode | FaultNode) or (isinstance(node, UnsetNode) and node.field.repeated):
        return False
    return node.field.kind == "bytes" or (node.field.guessed and node.field.wire_type == LEN)


def array_near(node: Node) -> Node | None:
    """The tensor or list that the node is part of, or else the array that it is or wraps."""
    for each in reversed(lineage(node)):
        if as_tensor(each):
            return each
    if node.parent is not None and is_numbers(node.parent):
        return node.parent
    wrapped: Node | None = node
    # As a Value wraps an Any, which wraps a tensor.
    for name in ("tensor", "value"):
        wrapped = (isinstance(wrapped, MessageNode) and wrapped.load(0) and wrapped.get(name)) or wrapped
        if wrapped is not None and as_tensor(wrapped):
            return wrapped
    return node if is_numbers(node) or is_bytes(node) else None


def arrays_in(root: Node) -> Iterator[Node | None]:
    """Tensors, and lists of numbers that are not short, wherever a schema declares them. None is a pause."""
    stack: list[Iterator[Node]] = [iter([root])]
    while stack:
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
        elif as_tensor(node) or (
            isinstance(node, ListNode) and is_numbers(node) and len(node) >= _SHORTEST_LISTED
        ):
            yield node
        elif _may_hold_arrays(node.type if isinstance(node, MessageNode) else _held_type(node)):
            yield from loading(node)
            stack.append(child for child in node.children if not child.overridden)
        yield None


def _held_type(node: Node) -> MessageType | None:
    return node.field.message if node.field.is_message else None


@cache
def _may_hold_arrays(message_type: MessageType | None) -> bool:
    return message_type is not None and (
        message_type.name == ANY
        or message_type.may_hide_faults
        or any(field.repeated and field.kind in LIST_DTYPES for field in message_type.fields_within)
    )


@cache
def _ways_to_tensors(message_type: MessageType) -> list[Field]:
    def leads(held: MessageType) -> bool:
        return any(map(format_of, {held, *(each.message for each in held.fields_within if each.is_message)}))

    return [field for field in message_type.fields if field.is_message and leads(field.message)]


def holds_faulty_tensor(message_type: MessageType, parsed: Any) -> bool:
    """Below the parsed message, which may itself be only part of one."""
    waiting = [(message_type, parsed)]
    while waiting:
        holder, message = waiting.pop()
        for field in _ways_to_tensors(holder):
            held, found = field.message, getattr(message, field.name)
            if field.is_map:
                held, found = held.by_number[2].message, found.values()
            elif not field.repeated:
                found = [found] if message.HasField(field.name) else ()
            if (known := format_of(held)) and any(map(known.fault, found)):
                return True
            if _ways_to_tensors(held):
                waiting += ((held, each) for each in found)
    return False
