"""A document's breakpoints and pins. They hang on node ids, so edits do not move them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genc_studio.document.node import Node
from genc_studio.wire.buffer import Buffer

if TYPE_CHECKING:
    from genc_studio.runtime.debugging import Breakpoint

# The offset that a run gives the root.
ROOT = -1


class Marks:
    def __init__(self) -> None:
        self.breakpoints: dict[int, Breakpoint] = {}
        # Encoded Values.
        self.pins: dict[int, bytes] = {}
        self.on_failure = self.on_flag = False

    def copy(self, key: int, to: int) -> None:
        if key in self.breakpoints:
            self.breakpoints[to] = self.breakpoints[key]
        if key in self.pins:
            self.pins[to] = self.pins[key]


def key_of(node: Node) -> int | None:
    return (
        key_at(node.revision.buffer, ROOT)
        if node.parent is None
        else node.id
        if isinstance(node.id, int)
        else None
    )


def key_at(buffer: Buffer, offset: int) -> int:
    """The root has no tag, and is known by its first byte. So one that is put in its place has another key."""
    return buffer.address_of(max(offset, 0)) if buffer.size else ROOT


def offset_in(buffer: Buffer, key: int | None) -> int | None:
    return key if key is None or key == ROOT else ROOT if (offset := buffer.offset_of(key)) == 0 else offset
