"""Writes a Value as binary protobuf, at any depth."""

from __future__ import annotations

from genc_studio.document import scalars
from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, MEDIA, STR, STRUCT, Value
from genc_studio.wire.varint import encode_field, encode_varint, field_framing

MAX_VALUE_SIZE = (1 << 31) - 1

_LITERALS = {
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
        current = waiting.pop()
        if current.encoded_size is not None:
            continue
        if current.kind != STRUCT:
            current.encoded_size = _leaf_size(current)
        elif unsized := [each for each in current.data if each.kind == STRUCT and each.encoded_size is None]:
            waiting += current, *unsized
        else:
            current.encoded_size = _framed(_struct_size(current)) + len(_trailer(current))
    assert value.encoded_size is not None
    return value.encoded_size


def encode(value: Value) -> bytes:
    if value.kind != STRUCT:
        return _content(value) + _trailer(value)
    parts = []
    waiting: list[Value | bytes] = [value]
    while waiting:
        current = waiting.pop()
        if isinstance(current, bytes):
            parts.append(current)
        elif all(each.kind != STRUCT for each in current.elements) and current.kind == STRUCT:
            leaves = [_content(each) + _trailer(each) for each in current.data]
            body = b"".join([b"\x12%b%b" % (encode_varint(len(leaf)), leaf) for leaf in leaves])
            parts += encode_field(_STRUCT, body), _trailer(current)
        elif current.kind == STRUCT:
            encoded_size(current)
            parts.append(field_framing(_STRUCT, _struct_size(current))[0])
            waiting.append(_trailer(current))
            for element in reversed(current.data):
                waiting += element, field_framing(_ELEMENT, encoded_size(element))[0]
        else:
            parts.append(encode(current))
    return b"".join(parts)


def _leaf_size(value: Value) -> int:
    is_ascii = value.kind == STR and value.data.isascii()
    return (_framed(len(value.data)) if is_ascii else len(_content(value))) + len(_trailer(value))


def _framed(length: int) -> int:
    return 2 + length if length < 0x80 else 1 + (length.bit_length() + 6) // 7 + length


def _struct_size(struct: Value) -> int:
    return sum([_framed(each.encoded_size or _leaf_size(each)) for each in struct.data])


def _content(value: Value) -> bytes:
    if value.kind == STR:
        text = value.data.encode()
        return b"\x1a%b%b" % (encode_varint(len(text)), text)
    if value.kind in _LITERALS:
        tag, kind = _LITERALS[value.kind]
        return encode_field(tag, scalars.encode(kind, value.data))
    source, start, end = value.syntax if value.kind else (b"", 0, 0)
    return source[start:end]


def _trailer(value: Value) -> bytes:
    if not (value.label or value.mimetype):
        return value.extra
    texts = ((_LABEL, value.label), (_MIMETYPE, value.mimetype))
    return value.extra + b"".join(encode_field(tag, text.encode()) for tag, text in texts if text)
