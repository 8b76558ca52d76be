"""Finding a node again in a later revision."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from genc_studio.document.node import Node, UnsetNode, lineage
from genc_studio.document.nodes import ListNode, MessageNode


class _Link(NamedTuple):
    id: Hashable
    number: int
    position: int | None
    unset: bool


Anchor = list[_Link]


def anchor_of(node: Node) -> Anchor:
    return [_Link(n.id, n.field.number, n.position, isinstance(n, UnsetNode)) for n in lineage(node)[1:]]


def find_again(root: Node, anchor: Anchor, *, provisional: bool = False) -> Node:
    """The same node; or, if it is gone, what took its place; or the nearest ancestor that remains.

    With `provisional`, a node in the part of a huge message that has been read so far is found at once.
    """
    node = root
    for link in anchor:
        found = _in_list(node, link) if isinstance(node, ListNode) else _in_message(node, link, provisional)
        if provisional and (found is None or (found.id != link.id and found.position != link.position)):
            return find_again(root, anchor)
        if found is None:
            break
        node = found
        if isinstance(link.id, int) and found.id != link.id and link.position is not None:
            break
    return node


def _in_list(elements: ListNode, link: _Link) -> Node | None:
    offset = elements.revision.buffer.offset_of(link.id) if isinstance(link.id, int) else None
    if offset is not None and (found := elements.child_at(offset)) is not None:
        return found
    return elements[min(link.position or 0, len(elements) - 1)] if len(elements) else None


def _in_message(message: Node, link: _Link, provisional: bool) -> Node | None:
    if not isinstance(message, MessageNode):
        return None
    children = message.children_so_far() if provisional else message.children
    same = [child for child in children if child.id == link.id]
    same += (child for child in children if child.field.number == link.number and not child.overridden)
    if not same and link.unset and link.number in message.type.by_number:
        return UnsetNode(message, message.type.by_number[link.number])
    return same[0] if same else None
