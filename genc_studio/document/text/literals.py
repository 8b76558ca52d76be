"""One scalar, as text format or JSON spells it."""

from __future__ import annotations

import json
import re
from decimal import Decimal, InvalidOperation

from genc_studio.document import scalars
from genc_studio.document.scalars import Scalar
from genc_studio.document.text.syntax import STRINGS
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field

_ESCAPE = re.compile(
    rb"\\(?:(?P<octal>[0-7]{1,3})|x(?P<hex>[0-9a-fA-F]{1,2})|(?P<unicode>(?:u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F]\w\w)?|U[0-9a-fA-F]{8}))|(?P<other>.))"
)
_NAMED = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))


def _unescape(found: re.Match[bytes]) -> bytes:
    if found["octal"] or found["hex"]:
        return bytes([int(found["octal"] or found["hex"], 8 if found["octal"] else 16) & 0xFF])
    if found["unicode"]:
        # Through UTF-16, which joins a surrogate pair.
        return found[0].decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16").encode()
    if found["other"][0] not in _NAMED:
        raise StudioError(f"{found[0].decode(errors='replace')} is not an escape.")
    return bytes([_NAMED[found["other"][0]]])


def text_string(token: str) -> bytes:
    if token[0] not in "\"'":
        raise StudioError(f"Expected text in quotes, but found {token[:30]}.")
    try:
        return b"".join(_ESCAPE.sub(_unescape, part[1:-1].encode()) for part in STRINGS.findall(token))
    except UnicodeError:
        raise StudioError("The text has an escape that is not a Unicode character.") from None


def json_string(token: str) -> str:
    if token[0] != '"':
        raise StudioError(f"Expected text in quotes, but found {token[:30]}.")
    try:
        text: str = json.loads(token) if "\\" in token else token[1:-1]
    except ValueError:
        raise StudioError("The text has an escape that JSON does not have.") from None
    return text


def from_text_format(field: Field, token: str) -> Scalar:
    if field.kind in ("string", "bytes") and not field.bare:
        return text_string(token)
    if token[0] in "\"'":
        raise StudioError(
            f"{field.name} is of type {field.element_type_name}, which is written without quotes."
        )
    token = "".join(token.split())
    if field.kind == "bool":
        token = {"t": "true", "f": "false"}.get(token, token)
    elif field.kind in ("float", "double"):
        token = re.sub(r"(?<=[\d.])[fF]$", "", token)
    elif re.fullmatch(r"-?0[0-7]{1,30}", token):
        token = str(int(token, 8))
    return scalars.from_text(field, token)


def from_json(field: Field, token: str) -> Scalar:
    if field.kind in ("string", "bytes"):
        return scalars.from_text(field, json_string(token))
    if token == "null" and field.enum:
        return 0
    if field.kind == "bool" and token not in ("true", "false"):
        raise StudioError(f"{token[:30]} is neither true nor false.")
    token = json_string(token) if token[0] == '"' else token
    if field.kind not in ("float", "double", "bool") and re.fullmatch(
        r"-?\d+(?=[.eE])[\d.]*([eE][+-]?\d\d?)?", token
    ):
        # 1.0 and 1e3 are whole numbers too.
        try:
            token = str(int(number)) if (number := Decimal(token)) == int(number) else token
        except InvalidOperation:
            raise StudioError(f"{token[:30]} is not a number.") from None
    return scalars.from_text(field, token)


def undeclared_kind(token: str) -> str:
    """For a field that is given by its number, written as `protoc --decode_raw` prints it."""
    if token[0] in "\"'":
        return "bytes"
    if token.startswith("0x") and len(token) in (10, 18):
        return "fixed32" if len(token) == 10 else "fixed64"
    return "int64" if token[0] == "-" else "uint64"
