"""Fields on the clipboard, and where they can be pasted."""

from __future__ import annotations

import base64
import json
from typing import NamedTuple

from genc_studio.document import edits
from genc_studio.document.node import Node, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode, MessageNode
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change


class Clipping(NamedTuple):
    """The bodies of one field or element, or of all the elements of a list."""

    holder: str
    number: int
    kind: str
    type_name: str
    bodies: list[bytes]

    @classmethod
    def of(cls, node: Node) -> Clipping:
        holder = node.parent.parent if isinstance(node.parent, ListNode) else node.parent
        elements = node if isinstance(node, ListNode) else [node]
        bodies = [each.body.read() for each in elements if each is node or not each.overridden]
        name = holder.type.name if isinstance(holder, MessageNode) else ""
        return cls(name, node.field.number, node.field.kind, _type_name(node.field), bodies)

    def pack(self) -> bytes:
        return json.dumps([*self[:-1], [base64.b64encode(body).decode() for body in self.bodies]]).encode()

    @classmethod
    def unpack(cls, packed: bytes) -> Clipping:
        holder, number, kind, type_name, bodies = json.loads(packed)
        return cls(holder, number, kind, type_name, list(map(base64.b64decode, bodies)))

    def fits(self, field: Field) -> bool:
        same = (field.kind, _type_name(field)) == (self.kind, self.type_name)
        return same and (field.repeated or len(self.bodies) == 1)


def _type_name(field: Field) -> str:
    if field.enum:
        return str(field.enum.full_name)
    return field.message.name if field.is_message and field.message.descriptor else ""


def paste(target: Node, clipping: Clipping) -> list[Change]:
    """After an element, at the end of a list, over a value, or into a message that has a place for it."""
    bodies = list(map(Buffer.of, clipping.bodies))
    if clipping.fits(target.field):
        if isinstance(target, ListNode) or (isinstance(target, UnsetNode) and target.field.repeated):
            return edits.add(target.parent, target.field, bodies)
        if (
            isinstance(target.parent, ListNode)
            and target.position is not None
            and not target.parent.overridden
        ):
            return edits.add(target.parent.parent, target.parent.field, bodies, at=target.position + 1)
        return edits.set_body(target, bodies[0])
    if isinstance(target, EntryNode):
        return paste(target.value_node, clipping)
    if isinstance(target, MessageNode) and (field := _place_in(target, clipping)):
        present = target.get(field.number)
        if present is not None and not field.repeated:
            return edits.set_body(present, bodies[0])
        return edits.add(target, field, bodies)
    what = clipping.type_name or clipping.kind
    raise StudioError(
        f"The copied {what} does not fit {target.field.name}, which is {target.field.type_name}."
    )


def _place_in(message: MessageNode, clipping: Clipping) -> Field | None:
    fields = message.revision.fields_of(message.type)
    fitting = [field for field in fields if clipping.fits(field)]
    if clipping.holder == message.type.name or not message.type.descriptor:
        if all(field.number != clipping.number for field in fields) and clipping.number:
            return Field(clipping.number, clipping.kind, repeated=True)
        fitting = [field for field in fitting if field.number == clipping.number] or fitting
    return fitting[0] if len(fitting) == 1 else None
