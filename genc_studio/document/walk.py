"""Walking nested messages without Python's call stack."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from genc_studio.document.node import Node, ScalarNode
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched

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

    def __init__(self, progress: Progress = unwatched) -> None:
        self.progress = progress
        self.problems: list[str] = []
        self.unknown: list[Node] = []
        self.unresolved: set[str] = set()

    def wants(self, work: int) -> bool:
        """Whether to make the text of the next `work` bytes. Where processes share a job, one of them does."""
        return True

    def check(self, node: Node) -> None:
        if isinstance(node, MessageNode) and node.too_deep:
            raise StudioError(node.problem)
        if len(self.problems) < _KEPT and (problem := node.problem):
            self.problems.append(problem)

    def check_stream(self, root: MessageNode) -> None:
        """Everything but the records is left out."""
        for child in root.children:
            if isinstance(child, ScalarNode):
                self.leave_out(child)
            elif not child.field.is_message:
                self.check(child[0] if isinstance(child, ListNode) else child)

    def reached(self, elements: ListNode, position: int) -> None:
        """Only long lists say much about how far the work is."""
        if len(elements) > 1000:
            self.progress(position / len(elements))

    def leave_out(self, node: Node) -> None:
        if len(self.unknown) < _KEPT:
            self.unknown.append(node)
