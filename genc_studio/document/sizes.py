"""What makes a file so big: its bytes summed by field, over all the messages at one place."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.document.visit import loading


class SizeGroup:
    """Every occurrence of one field, wherever the path of field names to it is the same."""

    def __init__(
        self, name: str, messages: Callable[[], Iterator[MessageNode | None]], example: Node
    ) -> None:
        self.name = name
        self.size = 0
        self.count = 0
        # The occurrence, or list, that takes the most room.
        self.largest = example
        self.holds_messages = False
        self.groups: dict[int, SizeGroup] = {}
        self._largest_size = 0
        self._messages = messages

    @classmethod
    def of(cls, root: MessageNode) -> SizeGroup:
        top = cls(root.field.name, lambda: iter([root]), root)
        top.size, top.count, top.holds_messages = root.body.size, 1, True
        return top

    @property
    def ranked(self) -> list[SizeGroup]:
        return sorted(self.groups.values(), key=lambda group: -group.size)

    def measure(self) -> Iterator[None]:
        """Fills `groups`, pausing often. Their sums grow as it goes."""
        self.groups = {}
        for message in self._messages():
            if message is not None:
                yield from loading(message)
                self._add(message)
            yield None

    def _add(self, message: MessageNode) -> None:
        for child in message.children:
            number = child.field.number
            if number not in self.groups:
                self.groups[number] = SizeGroup(child.field.name, self._below(number), child)
            group = self.groups[number]
            size = (
                child.occurrences.size
                if isinstance(child, ListNode)
                else sum(s.end - s.start for s in child.spans)
            )
            group.size += size
            group.count += len(child) if isinstance(child, ListNode) else 1
            group.holds_messages |= isinstance(child, MessageNode) or child.field.is_message
            if size > group._largest_size:
                group.largest, group._largest_size = child, size

    def _below(self, number: int) -> Callable[[], Iterator[MessageNode | None]]:
        def messages() -> Iterator[MessageNode | None]:
            for message in self._messages():
                yield None
                for child in message.children if message is not None else ():
                    if child.field.number == number:
                        held = child if isinstance(child, ListNode) else [child]
                        yield from (each for each in held if isinstance(each, MessageNode))

        return messages
