"""From text format or JSON to binary, by a message type."""

from __future__ import annotations

import difflib
import json
from itertools import groupby
from typing import NamedTuple

from genc_studio.document import scalars
from genc_studio.document.nodes import ANY
from genc_studio.document.revision import Revision
from genc_studio.document.text import literals
from genc_studio.document.text.print_json import SPECIAL_TYPES
from genc_studio.document.text.syntax import Item, TextError, parse
from genc_studio.errors import StudioError
from genc_studio.schema.types import DeclaredType, Field, MessageType
from genc_studio.trampoline import Recursive, unwind
from genc_studio.wire.containers import TEXT
from genc_studio.wire.varint import MAX_FIELD_NUMBER, encode_field, encode_varint, field_framing

_TAKE_NULL = ("google.protobuf.Value", "google.protobuf.NullValue")


class _Written(NamedTuple):
    field: Field
    item: Item
    body: bytes


def encode_text(text: str, form: str, message_type: MessageType, revision: Revision) -> bytes:
    """One message, as protobuf itself would write it."""
    top, is_stream = parse(text, form)
    if is_stream and message_type.name not in SPECIAL_TYPES:
        raise TextError(text, top.start, "Expected one message, but found a list of them.")
    return Encoder(text, form, revision, tidy=True).message(top, message_type)


def field_by_text_name(revision: Revision, holder: MessageType) -> dict[str, Field]:
    names = {}
    for field in [*revision.chosen_fields(holder), *revision.fields_of(holder)]:
        names[field.name.replace("(", "[").replace(")", "]")] = field
        if field.descriptor and not field.descriptor.is_extension:
            names.setdefault(field.descriptor.json_name, field)
            if field.kind == "group":
                names.setdefault(field.message.short_name, field)
    return names


def name_of(item: Item) -> str:
    return literals.json_string(item.name) if item.name.startswith('"') else item.name


class Encoder:
    """Unless `tidy`, each item becomes one field in the order of the text, so that edits can be traced back."""

    def __init__(self, text: str, form: str, revision: Revision, *, tidy: bool) -> None:
        self._text = text
        self._json = form != TEXT
        self._revision = revision
        self._tidy = tidy
        self._names: dict[MessageType, dict[str, Field]] = {}
        # The place to blame for an error.
        self._position = 0
        # For each message, its items that have bytes, with how far into them each one's body lies.
        self._layouts: dict[Item, list[tuple[Item, int]]] = {}

    def message(self, item: Item, message_type: MessageType) -> bytes:
        try:
            return unwind(self._message(item, message_type))
        except StudioError as error:
            raise TextError(self._text, self._position, str(error)) from None

    def locate(self, item: Item, body_start: int) -> None:
        """Gives every item within an encoded message the offset of its bytes."""
        waiting = [(item, body_start)]
        for holder, position in waiting:
            for inner, header in self._layouts.pop(holder, ()):
                inner.at = position
                waiting.append((inner, position + header))
                position += inner.size

    def _message(self, holder: Item, message_type: MessageType) -> Recursive[bytes]:
        self._position = holder.value_start
        if self._json and message_type.name in SPECIAL_TYPES:
            return self._special(holder, message_type)
        if holder.items is None or holder.opener == "[":
            raise StudioError(f"Expected a {message_type.short_name} in braces.")
        if message_type.name == ANY and (expanded := self._expanded_any(holder, message_type)):
            return (yield from self._any(holder, *expanded))
        written: list[_Written] = []
        seen: dict[int | str, str] = {}
        for item in holder.items:
            self._position = item.start
            if self._json and item.number < 0:
                continue
            field = self._field(item, message_type)
            item.number = field.number
            if self._is_null(item, field):
                continue
            self._check_once(field, seen)
            for element in self._elements(item, field):
                self._position = element.value_start
                own = (
                    field
                    if field.descriptor or not field.guessed
                    else self._undeclared(field.number, element, message_type)
                )
                if field.is_map and self._json:
                    body = yield from self._entry(element, field)
                else:
                    body = (
                        (yield self._message(element, own.message))
                        if own.is_message
                        else self._scalar(element, own)
                    )
                written.append(_Written(own, element, body))
        return (
            self._tidied(written)
            if self._tidy and message_type.descriptor
            else self._in_order(holder, written)
        )

    def _in_order(self, holder: Item, written: list[_Written]) -> bytes:
        parts: list[bytes] = []
        layout = self._layouts[holder] = []
        for field, item, body in written:
            # A field that the user reads as packed has no other form.
            packed = field.packed and not field.descriptor
            head, tail = field_framing(field.packed_tag if packed else field.tag, len(body))
            parts += head, body, tail
            item.size = len(head) + len(body) + len(tail)
            layout.append((item, len(head)))
        return b"".join(parts)

    def _tidied(self, written: list[_Written]) -> bytes:
        parts = []
        for field, group in groupby(sorted(written, key=lambda w: w.field.number), key=lambda w: w.field):
            bodies = [each.body for each in group]
            if field.packed:
                parts.append(encode_field(field.packed_tag, b"".join(bodies)))
            elif (
                field.has_presence
                or field.repeated
                or bodies != [scalars.encode(field.kind, scalars.default(field))]
            ):
                parts += (encode_field(field.tag, body) for body in bodies)
        return b"".join(parts)

    def _field(self, item: Item, holder: MessageType) -> Field:
        if holder not in self._names:
            self._names[holder] = field_by_text_name(self._revision, holder)
        name, names = name_of(item), self._names[holder]
        if name in names:
            return names[name]
        if not self._json and name.isdecimal() and 0 < int(name[:12]) <= MAX_FIELD_NUMBER:
            field = Field(int(name), "bytes", repeated=True)
            field.guessed = True
            return field
        close = difflib.get_close_matches(name, names, n=1)
        advice = f" Did you mean {close[0]}?" if close else ""
        raise StudioError(
            f"{holder.name if holder.descriptor else 'The message'} has no field {name}.{advice}"
        )

    def _undeclared(self, number: int, item: Item, holder: MessageType) -> Field:
        kind = {"{": "message", "<": "group"}.get(item.opener) or literals.undeclared_kind(self._token(item))
        return Field(number, kind, message=holder.undeclared_type(number))

    def _is_null(self, item: Item, field: Field) -> bool:
        if not self._json or item.items is not None or self._token(item) != "null":
            return False
        name = field.message.name if field.is_message else field.enum and field.enum.full_name
        return field.repeated or name not in _TAKE_NULL

    def _check_once(self, field: Field, seen: dict[int | str, str]) -> None:
        if field.descriptor and (self._json or not field.repeated):
            if field.number in seen:
                raise StudioError(f"{field.name} is given twice.")
            if field.oneof in seen:
                raise StudioError(
                    f"{field.name} and {seen[field.oneof]} are both set, but only one of them may be."
                )
            seen[field.number] = seen[field.oneof or field.number] = field.name

    def _elements(self, item: Item, field: Field) -> list[Item]:
        self._position = item.value_start
        if self._json and field.repeated and item.opener != ("{" if field.is_map else "["):
            raise StudioError(
                f"{field.name} is a {'map, written in braces' if field.is_map else 'list, written in brackets'}."
            )
        is_list = field.repeated if self._json else item.opener == "["
        if is_list and not field.repeated and field.descriptor:
            raise StudioError(f"{field.name} is not a list.")
        return item.items or [] if is_list else [item]

    def _entry(self, item: Item, field: Field) -> Recursive[bytes]:
        key_field, value_field = field.message.by_number[1], field.message.by_number[2]
        self._position = item.start
        key = encode_field(
            key_field.tag, scalars.encode(key_field.kind, scalars.from_text(key_field, name_of(item)))
        )
        self._position = item.value_start
        value = (
            (yield self._message(item, value_field.message))
            if value_field.is_message
            else self._scalar(item, value_field)
        )
        head = key + field_framing(value_field.tag, len(value))[0]
        self._shift(item, len(head))
        return head + value

    def _shift(self, holder: Item, by: int) -> None:
        """The holder's items lie behind `by` bytes that the text does not spell out."""
        gap = Item("", 0, 0)
        gap.size = by
        self._layouts[holder] = [(gap, 0), *self._layouts.get(holder, ())]

    def _token(self, item: Item) -> str:
        if item.items is not None:
            raise StudioError("Expected a single value, but found several in brackets or braces.")
        return self._text[item.value_start : item.end]

    def _scalar(self, item: Item, field: Field) -> bytes:
        read = literals.from_json if self._json else literals.from_text_format
        return scalars.encode(field.kind, read(field, self._token(item)))

    def _special(self, item: Item, message_type: MessageType) -> bytes:
        from google.protobuf import json_format

        assert isinstance(message_type, DeclaredType)
        try:
            plain = json.loads(self._text[item.value_start : item.end])
            return json_format.ParseDict(plain, message_type.message_class()).SerializeToString(
                deterministic=True
            )
        except (json_format.Error, ValueError, TypeError, RecursionError) as error:
            raise StudioError(f"This is not a {message_type.short_name}: {error}") from None

    def _expanded_any(self, holder: Item, any_type: MessageType) -> tuple[str, DeclaredType, Item] | None:
        marker = any_marker(holder)
        if marker is None:
            return None
        self._position = marker.start
        url = literals.json_string(self._token(marker)) if self._json else marker.name[1:-1]
        found = self._revision.catalog.find(url.rpartition("/")[2], any_type.pool)
        if found is None:
            raise StudioError(f"The type {url} is not loaded. Add its schema.")
        return url, found, marker

    def _any(self, holder: Item, url: str, held: DeclaredType, marker: Item) -> Recursive[bytes]:
        assert holder.items is not None
        payload = marker
        if self._json:
            marker.number = -1
            payload = holder
        others = [item for item in holder.items if item is not marker]
        if self._json and (held.name in SPECIAL_TYPES or held.name == ANY):
            if [name_of(item) for item in others] != ["value"]:
                raise StudioError(
                    f'An Any that holds a {held.short_name} has "@type" and "value", and nothing else.'
                )
            payload = others[0]
        elif others and not self._json:
            raise StudioError("An Any holds one message, and nothing else.")
        body: bytes = yield self._message(payload, held)
        head = encode_field(0x0A, url.encode()) + (
            b"\x12" + encode_varint(len(body)) if body or not self._tidy else b""
        )
        self._layouts[holder] = self._layouts.pop(payload, [])
        self._shift(holder, len(head))
        return head + body


def any_marker(holder: Item) -> Item | None:
    """The item that names the type of an Any whose content is written out as fields."""
    markers = (
        i for i in holder.items or () if i.name == '"@type"' or (i.name.startswith("[") and "/" in i.name)
    )
    return next(markers, None)
