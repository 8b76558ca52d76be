"""What the rows of the tree stand for, driven by descriptors alone. Nothing here knows Qt."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property

from genc_studio.document.node import FaultNode, Node, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode, MessageNode, RootNode
from genc_studio.document.paths import key_text
from genc_studio.document.streams import StreamField
from genc_studio.ui.previews import one_line, preview

# Qt lays out every row of an expanded parent, so longer lists are folded into ranges.
_MOST_UNFOLDED = 1000
# The ranges on the way to a row are all laid out again after each edit, so they are kept short.
FOLD = 100


class Item:
    """`node` is what is selected, moved and removed. The row may show and edit nodes within it."""

    name = ""
    type_name = ""
    # Said in place of the schema's comment.
    about = ""
    name_node: Node | None = None
    is_program = False
    # A program opens with its structure showing.
    opens_expanded = False

    def __init__(self, node: Node) -> None:
        self.node = node
        self.value_node = node
        self.run_node = node

    @property
    def key(self) -> Hashable:
        return self.node.id

    @cached_property
    def summary(self) -> str:
        return preview(self.value_node)

    @cached_property
    def problem(self) -> str | None:
        return self.node.problem or self.value_node.problem

    @property
    def overridden(self) -> bool:
        return self.node.overridden

    @property
    def has_children(self) -> bool:
        return False

    def children(self) -> list[Item]:
        return []

    @property
    def container(self) -> Node:
        """Where fields or elements go that are added to this row."""
        return self.value_node

    def load(self, deadline: float) -> bool:
        """False while `children` is still provisional."""
        return True

    def leads_to(self, line: Mapping[Hashable, Node | None]) -> bool:
        """`line` maps the id of each node on the way to a target to the next one."""
        return self.node.id in line


class FieldItem(Item):
    def __init__(self, node: Node, *, show_unset: bool) -> None:
        super().__init__(node)
        self._show_unset = show_unset
        self.name = node.field.name if node.position is None else f"[{node.position}]"
        if isinstance(node, EntryNode):
            self.name, self.name_node, self.value_node = (
                one_line(f"[{key_text(node)}]"),
                node.key_node,
                node.value_node,
            )
        self.opens_expanded = isinstance(node, RootNode) or (
            isinstance(node, ListNode) and isinstance(node.field, StreamField)
        )

    @cached_property
    def type_name(self) -> str:  # type: ignore[override]
        node, field = self.value_node, self.value_node.field
        if isinstance(node, FaultNode):
            return ""
        name = field.type_name if node.position is None else field.element_type_name
        if isinstance(node, MessageNode) and not field.is_message:
            name = f"bytes as {node.type.short_name}"
        notes = [
            f"oneof {field.oneof}" if field.oneof else "",
            "unknown" if field.guessed and _in_declared_message(node) else "",
            "overridden" if self.overridden else "",
            f"merged from {len(node.spans)}" if isinstance(node, MessageNode) and len(node.spans) > 1 else "",
        ]
        return ", ".join(filter(None, [name, *notes]))

    @property
    def overridden(self) -> bool:
        # A huge map is keyed in slices. Until that is done, no entry is known to be overridden.
        known = not isinstance(self.node, EntryNode) or self.node.parent.keyed
        return known and self.node.overridden

    @property
    def has_children(self) -> bool:
        node = self.value_node
        if isinstance(node, MessageNode) and not node.too_deep:
            return any(span.length for span in node.spans) or (self._show_unset and bool(node.type.fields))
        return isinstance(node, ListNode) and len(node) > 0

    def children(self) -> list[Item]:
        node = self.value_node
        if isinstance(node, ListNode):
            return fold(node, range(len(node)), self._item)
        if not isinstance(node, MessageNode) or node.too_deep:
            return []
        present = list(node.children_so_far())
        if self._show_unset:
            held = {child.field.tag for child in present if not child.overridden}
            present += (UnsetNode(node, f) for f in node.revision.fields_of(node.type) if f.tag not in held)
        return [self._item(child) for child in present]

    def _item(self, node: Node) -> Item:
        return FieldItem(node, show_unset=self._show_unset)

    def load(self, deadline: float) -> bool:
        return self.value_node.load(deadline)


def _in_declared_message(node: Node) -> bool:
    return isinstance(node.parent, MessageNode) and node.parent.type.descriptor is not None


class RangeItem(Item):
    summary = ""
    problem = None

    def __init__(self, elements: ListNode, positions: range, make: Callable[[Node], Item]) -> None:
        super().__init__(elements)
        self._elements = elements
        self._positions = positions
        self._make = make

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"[{self._positions[0]:,} … {self._positions[-1]:,}]"

    @property
    def key(self) -> Hashable:
        return self.node.id, self._positions.start, _step(self._positions)

    @property
    def has_children(self) -> bool:
        return True

    def children(self) -> list[Item]:
        return fold(self._elements, self._positions, self._make)

    def leads_to(self, line: Mapping[Hashable, Node | None]) -> bool:
        element = line.get(self.node.id)
        return element is not None and element.position in self._positions


def _step(positions: range) -> int:
    """How many elements each row below stands for."""
    step = 1
    while step * FOLD < len(positions):
        step *= FOLD
    return step


def fold(elements: ListNode, positions: range, make: Callable[[Node], Item]) -> list[Item]:
    step = _step(positions)
    if step == 1 or len(elements) <= _MOST_UNFOLDED:
        return [make(elements[position]) for position in positions]
    return [RangeItem(elements, positions[n : n + step], make) for n in range(0, len(positions), step)]
