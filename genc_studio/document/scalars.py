"""Scalar values: to and from the wire, and to and from the text that users read and type."""

import base64
import math
import re
import struct
from collections.abc import Sequence

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.schema.types import WIRE_TYPES, Field
from genc_studio.wire.varint import VARINT, encode_varint, read_varint
from genc_studio.wire.wrappers.text_forms import from_base64

Scalar = int | float | bool | str | bytes

_FIXED = {
    kind: struct.Struct(f"<{code}")
    for kind, code in {
        "float": "f",
        "double": "d",
        "fixed32": "I",
        "fixed64": "Q",
        "sfixed32": "i",
        "sfixed64": "q",
    }.items()
}
_INTEGER = re.compile(r"[+-]?(0x[0-9a-f]{1,40}|[0-9]{1,40})", re.IGNORECASE)


def integer_range(kind: str) -> tuple[int, int]:
    bits = 64 if kind.endswith("64") else 32
    return (0, (1 << bits) - 1) if kind[0] in "uf" else (-(1 << bits - 1), (1 << bits - 1) - 1)


def decode(kind: str, body: bytes) -> Scalar:
    """A string that is not valid UTF-8 comes back as bytes."""
    if kind == "string":
        try:
            return body.decode()
        except UnicodeDecodeError:
            return body
    if kind == "bytes":
        return body
    if kind in _FIXED:
        value: Scalar = _FIXED[kind].unpack(body)[0]
        return value
    number = read_varint(body)[0]
    if kind == "bool":
        return number != 0
    low, high = integer_range(kind)
    number &= high - low
    if kind.startswith("sint"):
        return (number >> 1) ^ -(number & 1)
    return number if number <= high else number - (high - low + 1)


def encode(kind: str, value: Scalar) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes):
        return value
    if kind in _FIXED:
        return _FIXED[kind].pack(value)
    number = int(value)
    return encode_varint(number << 1 ^ number >> 63 if kind.startswith("sint") else number)


def traces(kind: str, value: Scalar) -> set[bytes]:
    """However the value is encoded, its bytes hold one of these."""
    encoded = encode(kind, value)
    if WIRE_TYPES[kind] == VARINT:
        # A varint may be padded, and a 32-bit one may have anything in its upper bits.
        return {encoded, bytes(byte | 0x80 for byte in encoded[:4])}
    return {bytes(3)} if kind in _FIXED and not value else {encoded}


def as_fraction(field: Field, body: bytes) -> Field | None:
    """A fixed-width field with no schema as a float, if that is likely. Small integers read as absurdly tiny ones."""
    if not (field.guessed and field.kind.startswith("fixed")):
        return None
    fraction = Field(field.number, "float" if field.kind == "fixed32" else "double")
    return fraction if 1e-20 < abs(float(decode(fraction.kind, body))) < 1e20 else None


def default(field: Field) -> Scalar:
    if field.default is not None:
        value: Scalar = field.default
        return value
    if field.enum:
        return int(field.enum.values[0].number)
    empty: dict[str, Scalar] = {"string": "", "bytes": b"", "bool": False, "float": 0.0, "double": 0.0}
    return empty.get(field.kind, 0)


def to_text(field: Field, value: Scalar) -> str:
    """The form that `from_text` reads back."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return shortest_float32(value) if field.kind == "float" else repr(value)
    if field.enum and (named := field.enum.values_by_number.get(value)):
        return str(named.name)
    return str(value)


def to_lines(field: Field, values: Sequence[Scalar]) -> str:
    """As `to_text` of each with a newline, but quicker."""
    if "int" in field.kind or "fixed" in field.kind:
        return "%d\n" * len(values) % tuple(values)
    if field.kind == "double" or set(map(type, values)) == {str}:
        return "%s\n" * len(values) % tuple(values)
    return "".join([f"{to_text(field, value)}\n" for value in values])


def shortest_float32(value: float) -> str:
    if math.isfinite(value):
        single = _FIXED["float"]
        # Six digits give any shorter form too, except for the tiniest numbers.
        for digits in range(6 if abs(value) > 1e-37 else 1, 10):
            form = float(f"{value:.{digits}g}")
            # Rounding the largest float up leaves the range, so such forms are passed over.
            if abs(form) < 3.40282356e38 and single.pack(form) == single.pack(value):
                return repr(form)
    return repr(value)


def from_text(field: Field, text: str) -> Scalar:
    """Raises `StudioError` with the reason, and what would be accepted."""
    if field.bare and not (text.isascii() and text.isidentifier()):
        raise StudioError(f"{_quoted(text)} is not a single word.")
    if field.kind == "string":
        try:
            text.encode()
        except UnicodeEncodeError:
            raise StudioError("The text is not valid Unicode.") from None
        return text
    text = text.strip()
    if field.kind == "bytes":
        return from_base64(text)
    if field.kind == "bool":
        if text.lower() not in ("true", "false", "1", "0"):
            raise StudioError(f"{_quoted(text)} is neither true nor false.")
        return text.lower() in ("true", "1")
    if field.kind in ("float", "double"):
        return _float_from_text(field.kind, text)
    return _enum_from_text(field, text) if field.enum else _integer_from_text(field.kind, text)


def _integer_from_text(kind: str, text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise StudioError(f"{_quoted(text)} is not a whole number.")
    number = int(text, 16 if "x" in text.lower() else 10)
    low, high = integer_range(kind)
    if not low <= number <= high:
        raise StudioError(f"{number} is out of range: {kind} holds {low} to {high}.")
    return number


def _float_from_text(kind: str, text: str) -> float:
    try:
        number = float(text)
        stored = decode(kind, encode(kind, number))
    except ValueError:
        raise StudioError(f"{_quoted(text)} is not a number. Write it like 1.5, -2e-3, inf or nan.") from None
    except OverflowError:
        stored = math.inf
    if math.isinf(float(stored)) and "inf" not in text.lower():
        raise StudioError(f"{text} is too large for a {kind}.")
    if stored == 0 and re.search("[1-9]", text.lower().partition("e")[0]):
        raise StudioError(f"{text} is too small for a {kind}: it would be stored as 0.")
    return float(stored)


def _enum_from_text(field: Field, text: str) -> int:
    names = {value.name: int(value.number) for value in field.enum.values}
    same = [name for name in names if name.lower() == text.lower()]
    if text in names or len(same) == 1:
        return names[text if text in names else same[0]]
    if _INTEGER.fullmatch(text):
        number = _integer_from_text("int32", text)
        if not field.enum.is_closed or number in names.values():
            return number
    raise StudioError(f"{_quoted(text)} is not a value of {field.enum.name}: {words.listing(list(names))}.")


def _quoted(text: str) -> str:
    return f'"{text[:40]}…"' if len(text) > 40 else f'"{text}"'
