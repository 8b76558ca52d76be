"""Walking nested messages without Python's call stack."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from genc_studio.document.nodes import MessageNode, Node
from genc_studio.errors import StudioError

Nested = TypeVar("Nested")
_KEPT = 20


def unfold(
    start: Iterator[str | Nested], expand: Callable[[Nested], Iterator[str | Nested]]
) -> Iterator[str]:
    """Passes text on, and replaces anything else by what `expand` yields for it."""
    stack = [start]
    while stack:
        for item in stack[-1]:
            if isinstance(item, str):
                yield item
            else:
                stack.append(expand(item))
                break
        else:
            stack.pop()


class Report:
    """What a printer met that its output cannot carry. Only the first few of each are kept."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.unknown: list[Node] = []
        self.unresolved: set[str] = set()

    def check(self, node: Node) -> None:
        if isinstance(node, MessageNode) and node.too_deep:
            raise StudioError(node.problem)
        if len(self.problems) < _KEPT and (problem := node.problem):
            self.problems.append(problem)

    def leave_out(self, node: Node) -> None:
        if len(self.unknown) < _KEPT:
            self.unknown.append(node)
