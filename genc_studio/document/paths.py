"""The path syntax that the command line, Copy Path and Go To share."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from genc_studio import words
from genc_studio.document import scalars
from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode, lineage
from genc_studio.document.nodes import ANY, EntryNode, ListNode, MapNode, MessageNode, RootNode
from genc_studio.document.scalars import Scalar
from genc_studio.document.streams import StreamField, StreamType
from genc_studio.errors import StudioError
from genc_studio.schema.shape import message_index
from genc_studio.schema.types import Field, MessageType

_STEP = re.compile(
    r"""(?:^\.?|\.)(?P<name>\w+|\([\w.]+\))
      | \[\s*(?: (?P<quoted>"(?:[^"\\]|\\.)*") | '(?P<single>[^']*)' | (?P<bare>[^\]"']+?) )\s*\]""",
    re.VERBOSE,
)


class Step(NamedTuple):
    """A field's name or number, or what stands in brackets."""

    text: str
    bracket: bool = False
    quoted: bool = False

    @property
    def is_all(self) -> bool:
        return self.bracket and not self.quoted and self.text == "*"


def parse_path(path: str) -> list[Step]:
    path = path.strip()
    steps = []
    position = 0
    while position < len(path) and path != ".":
        match = _STEP.match(path, position)
        try:
            if match is None:
                raise ValueError
            text = (
                json.loads(match["quoted"], strict=False) if match["quoted"] else match[match.lastgroup or 0]
            )
        except ValueError:
            raise StudioError(
                f"The path cannot be read at character {position + 1}: {path[position:]}. "
                'Paths look like a.b[0].c["key"].'
            ) from None
        steps.append(Step(text, match["name"] is None, match.lastgroup in ("quoted", "single")))
        position = match.end()
    return steps


def path_of(node: Node) -> str:
    """Empty for the root."""
    line = lineage(node)
    parts = []
    for parent, child, following in zip(line, line[1:], [*line[2:], None], strict=False):
        if isinstance(child, EntryNode):
            parts.append(f"[{key_text(child)}]")
        elif child.position is not None:
            parts.append("" if parent.overridden else f"[{child.position}]")
        elif not (
            (isinstance(parent, EntryNode) and not child.field.guessed) or isinstance(child, FaultNode)
        ):
            if following is not None and isinstance(parent, RootNode) and _is_records(child):
                continue
            through = following is not None and following.field.name not in ("type_url", "value")
            if not (through and _payload(parent) is child):
                parts.append(f".{child.field.name}")
    return "".join(parts).removeprefix(".")


def _is_records(node: Node) -> bool:
    """A stream's records are named by their positions alone."""
    return isinstance(node.field, StreamField) and node.field.is_message


def key_text(entry: EntryNode) -> str:
    key = entry.key
    text = key.decode(errors="replace") if isinstance(key, bytes) else key
    return json.dumps(text, ensure_ascii=False)


def resolve(root: Node, steps: Sequence[Step]) -> Iterator[Node]:
    """Every node that the path names and the bytes hold."""
    return (node for node, rest in walk(root, steps) if not rest and not isinstance(node, UnsetNode))


def walk(root: Node, steps: Sequence[Step]) -> Iterator[tuple[Node, Sequence[Step]]]:
    """Follows a path as far as it exists: each node reached, with the steps that are left."""
    stack: list[tuple[Iterator[Node], int]] = [(iter([root]), 0)]
    while stack:
        nodes, done = stack[-1]
        node = next(nodes, None)
        if node is None:
            stack.pop()
        elif done == len(steps) or isinstance(node, UnsetNode):
            yield node, steps[done:]
        else:
            found = _follow(node, steps[done])
            if found is None:
                yield node, steps[done:]
            else:
                stack.append((found, done + 1))


def _follow(node: Node, step: Step) -> Iterator[Node] | None:
    if (
        isinstance(node, RootNode)
        and isinstance(node.type, StreamType)
        and (records := node.records) is not None
    ):
        if step.bracket:
            return _elements(records, step)
        for child in node.children:
            if child.field.name == step.text and not child.overridden:
                return iter([child])
        node = records
    if step.bracket:
        return _elements(node, step)
    if isinstance(node, ListNode):
        if len(node) != 1:
            name = "" if _is_records(node) else path_of(node)
            raise StudioError(
                f"{name or 'The stream'} has {words.count(len(node), 'element')}. Write {name}[0] or {name}[*]."
            )
        node = node.entry(0).value_node if isinstance(node, MapNode) else node[0]
    message = as_message(node)
    payload = _payload(message)
    if payload and step.text not in message.type.by_name and not step.text.isdecimal():
        message = payload
    if step.text.isdecimal():
        number = int(step.text)
        found = [child for child in message.children if child.field.number == number and not child.overridden]
        declared = message.type.by_number.get(number)
        if not found:
            return iter([UnsetNode(message, declared)]) if declared else None
        return iter([child for child in found if child.field.descriptor] or found)
    field = field_named(message, message.type, step.text)
    found = [child for child in message.children if child.field.tag == field.tag and not child.overridden]
    return iter(found or [UnsetNode(message, field)])


def _elements(node: Node, step: Step) -> Iterator[Node] | None:
    if isinstance(node, MapNode):
        if step.is_all:
            entries = (node.entry(position) for position in range(len(node)))
            return (entry.value_node for entry in entries if not entry.overridden)
        positions = node.positions_of(map_key(node.field, step))
        return iter([node.entry(positions[-1]).value_node]) if positions else None
    elements: Sequence[Node] = node if isinstance(node, ListNode) else [node]
    if node.field.declared and not isinstance(node, ListNode):
        raise StudioError(f"{path_of(node)} is not a list, so [{step.text}] does not apply.")
    if step.is_all:
        return iter(elements)
    position = list_position(step)
    return iter([elements[position]]) if -len(elements) <= position < len(elements) else None


def list_position(step: Step) -> int:
    if step.quoted or not re.fullmatch(r"-?[0-9]{1,18}", step.text):
        raise StudioError(f"A list takes a number or * in brackets, not {step.text}.")
    return int(step.text)


def map_key(field: Field, step: Step) -> Scalar:
    return scalars.from_text(field.message.by_number[1], step.text)


def as_message(node: Node) -> MessageNode:
    """A path may step into an undeclared field that was taken for text or bytes."""
    if isinstance(node, MessageNode):
        if node.too_deep:
            raise StudioError(node.problem)
        return node
    guessed = isinstance(node, ScalarNode) and node.field.guessed and node.field.kind in ("string", "bytes")
    if guessed and message_index(node.revision.buffer, node.spans[0]):
        opened = MessageNode(node.revision, node.parent, node.field, node.spans, node.field.message)
        opened.position = node.position
        return opened
    raise StudioError(f"{path_of(node)} is of type {node.field.element_type_name}, and has no fields.")


def field_named(near: Node, holder: MessageType, name: str) -> Field:
    fields = [*near.revision.fields_of(holder), *near.revision.chosen_fields(holder)]
    for field in fields:
        if name in (field.name, str(field.number)):
            return field
    # An extension by the end of its name, or a field by its JSON name.
    ending = "." + name.strip("()") + ")"
    for field in fields:
        if field.name.replace("(", ".").endswith(ending) or (
            field.descriptor and field.descriptor.json_name == name
        ):
            return field
    if not holder.descriptor:
        raise StudioError(f"No schema names the field {name}. Use its number, or choose a schema and type.")
    if holder.inferred:
        raise StudioError(f"There is no field {name} here, and only a schema can add one to a text file.")
    raise StudioError(
        f"{holder.name} has no field {name}. It has {words.listing([f.name for f in fields], 20)}."
    )


def _payload(node: Node) -> MessageNode | None:
    payload = node.get("value") if isinstance(node, MessageNode) and node.type.name == ANY else None
    return payload if isinstance(payload, MessageNode) and payload.type.descriptor else None
