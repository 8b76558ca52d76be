"""Carrying edits back into the text of a file, so that all else keeps its comments and layout."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from genc_studio.document import scalars
from genc_studio.document.node import Node, ScalarNode
from genc_studio.document.nodes import ANY, EntryNode, ListNode, MessageNode, RootNode
from genc_studio.document.streams import StreamField
from genc_studio.document.text.encode import any_marker, name_of
from genc_studio.document.text.print_json import SPECIAL_TYPES, json_key, print_json
from genc_studio.document.text.print_text import field_name, literal, print_text
from genc_studio.document.text.syntax import Item
from genc_studio.document.walk import Report, unfold
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import TEXT

# What follows an item and stays with it: a separator, and a comment to the end of the line.
_TAIL = re.compile(r"(?P<separator>\s*[,;])?(?P<comment>[ \t]*#[^\r\n]*)?")
_MARGIN = re.compile(r"\r?\n[ \t]*\Z")


class _Slot(NamedTuple):
    """One item of the new text. `old` is what it was, and `nodes` is what it holds now."""

    old: Item | None
    nodes: Sequence[Node]
    # Whether it is a whole list in brackets, or a map in braces.
    collection: bool = False


class _Nested(NamedTuple):
    holder: Item
    slots: list[_Slot]


class Rewriter:
    def __init__(self, text: str, form: str, top: Item, encoded: Buffer) -> None:
        """`encoded` is what the text gave; the items know their offsets in it."""
        self._text = text
        self._json = form != TEXT
        self._top = top
        self._encoded = encoded
        self._newline = "\r\n" if "\r\n" in text else "\n"
        step = re.search(r"\n([ \t]+)[^\s#]", text)
        self._step = step[1] if step else "  "
        self._by_offset: dict[int, Item] = {}
        self._collection_of: dict[Item, Item] = {}
        waiting = [top]
        for holder in waiting:
            for item in holder.items or ():
                waiting.append(item)
                if item.at >= 0:
                    self._by_offset[item.at] = item
                    if holder.at < 0 and holder.number > 0:
                        self._collection_of[item] = holder

    def rewrite(self, root: RootNode) -> str:
        top, records = self._top, root.records
        if records is None:
            content = self._value(top, root, self._newline)
        else:
            content = _Nested(top, [_Slot(self._old(record), [record]) for record in records])
        middle = "".join(unfold(iter([content]), self._holder))
        return self._text[: top.value_start] + middle + self._text[top.end :]

    def _old(self, node: Node) -> Item | None:
        offset = self._encoded.offset_of(node.id) if isinstance(node.id, int) else None
        return None if offset is None else self._by_offset.get(offset)

    def _unchanged(self, item: Item, node: Node) -> bool:
        now = node.revision.buffer.slice(node.spans[0].start, node.spans[-1].end)
        return now.pieces == self._encoded.slice(item.at, item.at + item.size).pieces

    def _slots(self, holder: Item, message: MessageNode) -> list[_Slot]:
        """In the order of the bytes, which began as the order of the text."""
        placed: list[tuple[int, _Slot]] = []
        for child in message.children:
            if not isinstance(child, ListNode):
                placed.append(
                    (child.spans[0].start, _Slot(self._old(child) or _empty_item(holder, child), [child]))
                )
                continue
            olds = [self._old(element) for element in child]
            brackets = next((self._collection_of[old] for old in olds if old in self._collection_of), None)
            brackets = brackets or next(
                (i for i in holder.items or () if i.number == child.field.number and i.at < 0), None
            )
            if len(child) and (brackets or self._json):
                placed.append((child.spans[0].start, _Slot(brackets, child, collection=True)))
            else:
                placed += ((e.spans[0].start, _Slot(old, [e])) for e, old in zip(child, olds, strict=True))
        slots = [slot for _, slot in sorted(placed, key=lambda entry: entry[0])]
        # Items without bytes, such as an empty list or a null, stay where they were.
        refilled = {slot.old: slot for slot in slots if slot.old and slot.old.at < 0 and not slot.old.items}
        slots = [slot for slot in slots if slot.old not in refilled]
        for item in holder.items or ():
            silent = item.at < 0 and not item.items and (item.number < 0 or message.get(item.number) is None)
            if silent or item in refilled:
                before = [n + 1 for n, slot in enumerate(slots) if slot.old and slot.old.start < item.start]
                slots.insert(max(before, default=0), refilled.get(item) or _Slot(item, ()))
        return slots

    def _holder(self, nested: _Nested) -> Iterator[str | _Nested]:
        holder, slots = nested
        text, items = self._text, holder.items or []
        inside = holder.value_start + len(holder.opener)
        commas = holder.opener == "[" or (self._json and bool(holder.opener))
        # What comes before the first item and is not about it: a comment on the opener's line, or a file's header.
        position = self._preamble_end(holder, inside)
        yield text[holder.value_start : position]
        open_comment = "#" in text[inside:position].rpartition("\n")[2]
        around: dict[Item, tuple[str, re.Match[str]]] = {}
        for item in items:
            tail = _TAIL.match(
                text, item.end, item.end if item.items is not None and not item.opener else holder.end
            )
            assert tail is not None
            around[item] = text[position : item.start], tail
            position = tail.end()
        closing = text[position : holder.end]
        margin = self._margin(holder, [lead for lead, _ in around.values()])
        for number, slot in enumerate(slots):
            lead, tail = around.get(slot.old, (margin, None)) if slot.old else (margin, None)
            was_first = bool(items) and slot.old is items[0]
            if (number == 0) != was_first and "#" not in lead:
                lead = (
                    (around[items[0]][0] if items and "#" not in around[items[0]][0] else margin)
                    if number == 0
                    else margin
                )
                lead = (
                    ""
                    if number == 0 and not holder.opener and not inside and not lead.strip() and not items
                    else lead
                )
            elif number and was_first and not lead.startswith(("\r", "\n")):
                lead = margin + lead
            yield (
                self._newline + lead.lstrip(" ")
                if open_comment and not lead.startswith(("\r", "\n"))
                else lead
            )
            yield from self._item(slot, holder, margin)
            separator = (tail and tail["separator"]) or ""
            if commas:
                separator = "" if number == len(slots) - 1 else separator or ","
            open_comment = bool(tail and tail["comment"])
            yield separator + ((tail and tail["comment"]) or "")
        if (
            "\n" not in closing
            and slots
            and (open_comment or (not items and "\n" in margin))
            and (holder.opener or not items)
        ):
            closing = (
                margin.removesuffix(self._step) + closing.lstrip()
                if "\n" in margin
                else self._newline + closing
            )
        yield closing

    def _preamble_end(self, holder: Item, inside: int) -> int:
        if not holder.opener and not holder.start:
            limit = holder.items[0].start if holder.items else holder.end
            comments = self._text[inside:limit]
            return inside + len(
                comments.rstrip() if not holder.items or "#" in comments else comments.rstrip(" \t\r\n")
            )
        comment = re.compile(r"[ \t]*#[^\r\n]*").match(self._text, inside, holder.end)
        return comment.end() if comment else inside

    def _margin(self, holder: Item, leads: list[str]) -> str:
        """What goes before a new item, so that it lines up with the others."""
        if not holder.opener:
            return self._newline
        for lead in reversed(leads):
            if found := _MARGIN.search(lead):
                return found[0]
        if leads or holder.opener == "[" or "\n" not in self._text.strip():
            compact = self._json and not re.search(
                r"[:,] ", self._text[holder.value_start : holder.end][:200]
            )
            return "" if compact else " "
        line = self._text[self._text.rfind("\n", 0, holder.start) + 1 : holder.start]
        return self._newline + line[: len(line) - len(line.lstrip())] + self._step

    def _item(self, slot: _Slot, holder: Item, margin: str) -> Iterator[str | _Nested]:
        old, nodes = slot.old, slot.nodes
        if old and (
            not nodes
            or (
                not slot.collection
                and old.at >= 0
                and self._unchanged(old, nodes[0])
                and self._same_form(old, holder)
            )
        ):
            yield self._text[old.start : old.end]
            return
        node = nodes if isinstance(nodes, ListNode) else nodes[0]
        keyed = self._json and isinstance(node, EntryNode)
        yield self._head(old, node, holder, keyed)
        if not slot.collection:
            yield self._value(old, node.value_node if keyed and isinstance(node, EntryNode) else node, margin)
        elif old and old.items is not None:
            yield _Nested(old, [_Slot(self._old(element), [element]) for element in nodes])
        else:
            yield self._printed(node, margin)

    def _same_form(self, old: Item, holder: Item) -> bool:
        """An element with its name cannot go into brackets as it is."""
        return holder.opener != "[" or not old.name

    def _head(self, old: Item | None, node: Node, holder: Item, keyed: bool) -> str:
        if keyed and isinstance(node, EntryNode):
            key = scalars.to_text(node.key_node.field, node.key)
            if old is None or name_of(old) != key:
                return f"{json.dumps(key, ensure_ascii=False)}: "
        if holder.opener == "[":
            return ""
        if old is not None:
            return self._text[old.start : old.value_start]
        if isinstance(node.field, StreamField):
            return "" if self._json else f"# record {node.position}"
        return (
            f"{json_key(node.field)}: "
            if self._json
            else field_name(node.field) + (" " if node.field.is_message else ": ")
        )

    def _value(self, old: Item | None, node: Node, margin: str) -> str | _Nested:
        if old is None or old.items is None or not isinstance(node, MessageNode) or not node.field.is_message:
            return self._printed(node, margin)
        if node.type.name == ANY and (marker := any_marker(old)):
            return self._any(old, marker, node, margin)
        if self._json and node.type.name in SPECIAL_TYPES:
            return self._printed(node, margin)
        return _Nested(old, self._slots(old, node))

    def _any(self, old: Item, marker: Item, node: MessageNode, margin: str) -> str | _Nested:
        url, payload = node.get("type_url"), node.get("value")
        written = self._text[marker.start : marker.end if self._json else marker.value_start]
        same_type = isinstance(url, ScalarNode) and re.search(
            re.escape(str(url.value)) + r'\s*["\]]', written
        )
        if (
            not same_type
            or not isinstance(payload, MessageNode)
            or payload.type.name in (*SPECIAL_TYPES, ANY)
        ):
            return self._printed(node, margin)
        if self._json:
            return _Nested(old, self._slots(old, payload))
        inner = "".join(unfold(iter([_Nested(marker, self._slots(marker, payload))]), self._holder))
        return self._text[old.value_start : marker.value_start] + inner + self._text[marker.end : old.end]

    def _printed(self, node: Node, margin: str) -> str:
        one_line = "\n" not in margin or (self._json and not self._top.opener)
        if self._json:
            text = "".join(print_json(node, Report())).rstrip("\n")
        elif not isinstance(node, MessageNode) or not node.field.is_message:
            return literal(node.field, node.value if isinstance(node, ScalarNode) else node.body.read())
        else:
            lines = "".join(print_text(node, Report(), editable=True)).split("\n")[:-1]
            if isinstance(node.field, StreamField):
                return "".join(self._newline + line for line in [*lines, ""])
            text = "\n".join(["{", *(f"  {line}" for line in lines), "}"])
        if one_line:
            return re.sub(r"\n *", " ", text)
        return re.sub(r"\n((?:  )*)", lambda found: margin + self._step * (len(found[1]) // 2), text)


def _empty_item(holder: Item, node: Node) -> Item | None:
    """The null that stood for a field that now has a value."""
    return next(
        (i for i in holder.items or () if i.number == node.field.number and i.at < 0 and i.items is None),
        None,
    )
