"""A document's breakpoints and pins. They hang on node ids, so edits do not move them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genc_studio.document.node import Node
from genc_studio.wire.buffer import Buffer

if TYPE_CHECKING:
    from genc_studio.runtime.debugging import Breakpoint

# The root has no tag. A run gives it this offset too.
ROOT_KEY = -1


class Marks:
    def __init__(self) -> None:
        self.breakpoints: dict[int, Breakpoint] = {}
        # Encoded Values.
        self.pins: dict[int, bytes] = {}
        self.on_failure = self.on_flag = False


def key_of(node: Node) -> int | None:
    return ROOT_KEY if node.parent is None else node.id if isinstance(node.id, int) else None


def key_at(buffer: Buffer, offset: int) -> int:
    return ROOT_KEY if offset == ROOT_KEY else buffer.address_of(offset)


def offset_in(buffer: Buffer, key: int | None) -> int | None:
    return key if key is None or key == ROOT_KEY else buffer.offset_of(key)
