"""A GenC computation as a program: one row for each Value, with the wrapper messages folded away."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from genc_studio.document.node import FaultNode, Node, ScalarNode
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.runtime.intrinsics import INTRINSICS
from genc_studio.ui.previews import one_line, preview
from genc_studio.ui.tree.items import FieldItem, Item, fold

# For each construct: the field that its row edits, and the fields that are rows below it.
_EDITED = {"lambda": "parameter_name", "reference": "name", "selection": "index"}
_PARTS = {
    "call": ("function", "argument"),
    "lambda": ("result",),
    "selection": ("source",),
    "block": ("result",),
}
# Roles that the order of the rows already makes plain.
_UNSPOKEN = ("step", "candidate")


def _member(value: Node) -> Node | None:
    """The member of a Value's oneof that is in force."""
    children = value.children if isinstance(value, MessageNode) and not value.too_deep else ()
    return next((child for child in children if child.field.oneof and not child.overridden), None)


def _field(message: Node | None, name: str) -> Node | None:
    declared = message.type.by_name.get(name) if isinstance(message, MessageNode) else None
    return message.get_or_unset(declared) if isinstance(message, MessageNode) and declared else None


def _text(node: Node | None) -> str:
    return one_line(node.value) if isinstance(node, ScalarNode) and isinstance(node.value, str) else ""


class ValueItem(Item):
    opens_expanded = True
    is_program = True

    def __init__(self, value: Node, role: str = "") -> None:
        super().__init__(value)
        self._member = member = _member(value)
        self._kind = member.field.name if member else "empty" if value.spans else "not set"
        self._static: Node | None = None
        self._elements = _field(member, "element" if self._kind == "struct" else "local")
        name = self._kind
        edited = member if isinstance(member, ScalarNode) else _field(member, _EDITED.get(name, ""))
        if name == "intrinsic":
            self.name_node = _field(member, "uri")
            name = _text(self.name_node) or name
            edited = self._read_static(_field(member, "static_parameter"))
        self._construct = name
        self.name = f"{role}{name}"
        self.value_node = edited or value

    def _read_static(self, static: Node | None) -> Node | None:
        """A literal is shown on the intrinsic's own row, and a struct's elements directly below it."""
        held = _member(static) if static else None
        if held and held.field.name == "struct":
            self._elements = _field(held, "element")
        elif held and not isinstance(held, ScalarNode):
            self._static = static
        return held if isinstance(held, ScalarNode) else None

    @cached_property
    def summary(self) -> str:
        if self.value_node is not self.run_node:
            return preview(self.value_node)
        if self._member is None:
            return "Press Ins to fill it"
        return preview(self._member) if self._member and self._kind in ("tensor", "custom_value") else ""

    @cached_property
    def about(self) -> str:  # type: ignore[override]
        if self._kind == "intrinsic" and self._construct in INTRINSICS:
            return INTRINSICS[self._construct].about
        return (self._member or self.run_node).field.comment

    @property
    def container(self) -> Node:
        return self._elements or self.run_node

    @property
    def _faults(self) -> list[Node]:
        holders = (self.run_node, self._member)
        return [
            child for holder in holders if holder for child in holder.children if isinstance(child, FaultNode)
        ]

    @property
    def has_children(self) -> bool:
        return (
            self._kind in _PARTS or bool(self._static or self._faults) or isinstance(self._elements, ListNode)
        )

    def children(self) -> list[Item]:
        rows: list[Item] = [ValueItem(self._static)] if self._static else []
        if isinstance(self._elements, ListNode):
            rows += fold(self._elements, range(len(self._elements)), self._element_maker())
        for name in _PARTS.get(self._kind, ()):
            if part := _field(self._member, name):
                rows.append(ValueItem(part, "" if self._kind == "lambda" else f"{name}: "))
        return rows + [FieldItem(fault, show_unset=False) for fault in self._faults]

    def _element_maker(self) -> Callable[[Node], Item]:
        if self._kind == "block":
            return _local
        intrinsic = INTRINSICS.get(self._construct) if self._kind == "intrinsic" else None
        parts = intrinsic.static.parts if intrinsic else ()

        def make(element: Node) -> Item:
            role = (
                parts[min(element.position or 0, len(parts) - 1)]
                if parts
                else _text(_field(element, "label"))
            )
            return ValueItem(element, f"{role}: " if role and not (parts and role in _UNSPOKEN) else "")

        return make


def _local(local: Node) -> Item:
    name = _field(local, "name")
    item = ValueItem(_field(local, "value") or local, f"{_text(name)} = ")
    item.node, item.name_node = local, name
    return item
