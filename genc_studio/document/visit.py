"""Visiting every node that could matter, in pieces small enough for the window to paint between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from time import perf_counter

from genc_studio.document.bulk import BULK_LIMIT
from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.schema.types import MessageType

# Given a type and bytes that are all or part of such a message, says whether they need a closer look.
Screen = Callable[[MessageType, bytes], bool]
# A stretch of a list that needs a closer look is screened again in this many parts.
_PARTS = 12


def loading(node: Node) -> Iterator[None]:
    while not node.load(perf_counter() + 0.004):
        yield None


def visit(root: Node, screen: Screen | None = None) -> Iterator[Node | None]:
    """Parents first. None is a chance to pause."""
    stack: list[Iterator[Node | None]] = [iter([root])]
    while stack:
        for node in stack[-1]:
            yield node
            if isinstance(node, MessageNode | ListNode):
                stack.append(
                    _in_list(node, screen) if isinstance(node, ListNode) else _in_message(node, screen)
                )
                break
        else:
            stack.pop()


def _in_message(message: MessageNode, screen: Screen | None) -> Iterator[Node | None]:
    if not screen or message.size > BULK_LIMIT or screen(message.type, message.body.read()):
        yield from loading(message)
        yield from message.children


def _in_list(elements: ListNode, screen: Screen | None) -> Iterator[Node | None]:
    for stretch in elements.stretches():
        waiting = [stretch]
        while waiting:
            positions = waiting.pop()
            data = elements.batch(positions) if screen else None
            if screen and data is not None and not screen(elements.batch_type, data):
                yield None
            elif screen and len(positions) > _PARTS:
                step = len(positions) // _PARTS + 1
                waiting += reversed(
                    [positions[first : first + step] for first in range(0, len(positions), step)]
                )
                yield None
            else:
                yield from map(elements.__getitem__, positions)


def share_done(node: Node) -> float:
    """How far through the file a visit is."""
    return (node.extent or (0, 0))[0] / max(node.revision.buffer.size, 1)
