"""Writes a Value as binary protobuf, at any depth."""

from __future__ import annotations

from genc_studio.document import scalars
from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, MEDIA, STR, STRUCT, Value
from genc_studio.wire.varint import encode_field, field_framing

MAX_VALUE_SIZE = (1 << 31) - 1

_LITERALS = {
    STR: (0x1A, "string"),
    BOOLEAN: (0x20, "bool"),
    MEDIA: (0x2A, "bytes"),
    INT: (0x70, "int32"),
    FLOAT: (0x95, "float"),
}
_STRUCT, _ELEMENT, _LABEL, _MIMETYPE = 0x32, 0x12, 0x7A, 0x82


def encoded_size(value: Value) -> int:
    """Cheap even when shared elements make the encoding enormous, so ask before calling `encode`."""
    waiting = [value]
    while waiting:
        current = waiting[-1]
        if unsized := [element for element in current.elements if element.encoded_size is None]:
            waiting += unsized
            continue
        waiting.pop()
        if current.encoded_size is None:
            own = _framed(_struct_size(current)) if current.kind == STRUCT else len(_content(current))
            current.encoded_size = own + len(_trailer(current))
    assert value.encoded_size is not None
    return value.encoded_size


def encode(value: Value) -> bytes:
    if value.kind != STRUCT:
        return _content(value) + _trailer(value)
    encoded_size(value)
    parts = []
    waiting: list[Value | bytes] = [value]
    while waiting:
        current = waiting.pop()
        if isinstance(current, bytes):
            parts.append(current)
        elif current.kind != STRUCT:
            parts.append(encode(current))
        else:
            parts.append(field_framing(_STRUCT, _struct_size(current))[0])
            waiting.append(_trailer(current))
            for element in reversed(current.elements):
                waiting += element, field_framing(_ELEMENT, element.encoded_size or 0)[0]
    return b"".join(parts)


def _framed(length: int) -> int:
    return 1 + max(1, (length.bit_length() + 6) // 7) + length


def _struct_size(struct: Value) -> int:
    return sum(_framed(element.encoded_size or 0) for element in struct.elements)


def _content(value: Value) -> bytes:
    if value.kind in _LITERALS:
        tag, kind = _LITERALS[value.kind]
        return encode_field(tag, scalars.encode(kind, value.data))
    source, start, end = value.syntax
    return source[start:end] if value.kind else b""


def _trailer(value: Value) -> bytes:
    if not (value.label or value.mimetype):
        return value.extra
    texts = ((_LABEL, value.label), (_MIMETYPE, value.mimetype))
    return value.extra + b"".join(encode_field(tag, text.encode()) for tag, text in texts if text)
