"""Bytes that were pasted or saved as text."""

from __future__ import annotations

import base64
import binascii
import codecs
import re
from collections.abc import Iterable, Iterator

from genc_studio.errors import StudioError
from genc_studio.progress import Progress
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.wrappers.base import Wrapper

# The text itself, within any byte order mark, space, quotes or brackets.
_OPENER = re.compile(rb"""(?:\xef\xbb\xbf)?\s*(?:b?(["'])|([\[{])\s*)?""")


def from_base64(text: str) -> bytes:
    """Standard or URL-safe, padded or not, on any number of lines. gRPC-Web joins several padded pieces."""
    pieces = re.split("=+", "".join(text.split()))
    try:
        return b"".join(
            base64.b64decode(p + "=" * (-len(p) % 4), altchars=b"-_", validate=True) for p in pieces
        )
    except (binascii.Error, ValueError):
        raise StudioError(f'"{text[:40]}{"…" * (len(text) > 40)}" is not base64.') from None


def _split(text: bytes) -> tuple[bytes, bytes, bytes]:
    opener = _OPENER.match(text)
    assert opener is not None
    core = text[opener.end() :].rstrip()
    if opener.lastindex:
        core = core.removesuffix(opener[1]) if opener[1] else core.rstrip(b"]};").rstrip()
    return opener[0], core, text[opener.end() + len(core) :]


class _TextForm(Wrapper):
    doubtful = True
    _pattern: re.Pattern[bytes]
    _before, _after = b"", b"\n"

    @classmethod
    def recognises(cls, head: bytes, size: int) -> bool:
        core = _split(head)[1]
        found = cls._pattern.match(core)
        # The head of a long file may end within a token.
        return found is not None and found.end() >= len(core) - (8 if size > len(head) else 0)

    def unwrap(self, wrapped: Buffer, progress: Progress) -> Iterator[bytes]:
        self._before, core, self._after = _split(wrapped.read())
        found = self._pattern.match(core)
        if core and (found is None or found.end() < len(core)):
            place = len(self._before) + (found.end() if found else 0)
            raise StudioError(f"The text is not {self.name} from character {place + 1} on.")
        yield self._decode(core)

    def wrap(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        yield self._before + self._encode(b"".join(chunks)) + self._after

    def _decode(self, text: bytes) -> bytes:
        raise NotImplementedError

    def _encode(self, data: bytes) -> bytes:
        raise NotImplementedError


def _lines(text: bytes, width: int, newline: bytes) -> bytes:
    return (
        newline.join(text[start : start + width] for start in range(0, len(text), width)) if width else text
    )


def _line_style(text: bytes) -> tuple[int, bytes]:
    ending = re.search(rb"\r?\n", text)
    return (ending.start(), ending[0]) if ending else (0, b"\n")


class Base64(_TextForm):
    name = "base64"
    endings = (".b64", ".base64")
    _pattern = re.compile(rb"(?:[A-Za-z0-9+/_=-]++(?:[ \t]*+[\r\n]\s*+)?)++")
    _url_safe, _padded, _wrapping = False, True, (0, b"\n")

    def _decode(self, text: bytes) -> bytes:
        data = from_base64(text.decode())
        self._url_safe = b"-" in text or b"_" in text
        self._padded = text.endswith(b"=") or not len(data) % 3
        self._wrapping = _line_style(text)
        return data

    def _encode(self, data: bytes) -> bytes:
        text = base64.b64encode(data, altchars=b"-_" if self._url_safe else None)
        return _lines(text if self._padded else text.rstrip(b"="), *self._wrapping)


class Hex(_TextForm):
    name = "hex"
    endings = (".hex",)
    _pattern = re.compile(rb"(?:(?:0x)?+[0-9a-f]++(?::|[\s,;-]*+))++", re.IGNORECASE)
    _prefix, _separator, _upper, _wrapping = b"", b" ", False, (0, b"\n")

    def _decode(self, text: bytes) -> bytes:
        tokens = [token for token in re.split(rb"0[xX]|[\s,:;-]+", text) if token]
        if any(len(token) % 2 and len(token) > 1 for token in tokens):
            raise StudioError("The hex text has an odd number of digits.")
        self._upper = bool(re.search(rb"[A-F]", text))
        if tokens and max(map(len, tokens)) > 2:
            self._separator, self._wrapping = b"", _line_style(text)
        else:
            self._prefix = b"0x" if text[:2].lower() == b"0x" else b""
            self._separator = gap[0] if (gap := re.search(rb"[\s,:;-]+", text)) else b" "
        return binascii.unhexlify(b"".join(token.zfill(2) for token in tokens))

    def _encode(self, data: bytes) -> bytes:
        digits = binascii.hexlify(data, b" ").upper() if self._upper else binascii.hexlify(data, b" ")
        return _lines(
            self._prefix * bool(data) + digits.replace(b" ", self._separator + self._prefix), *self._wrapping
        )


class Escapes(_TextForm):
    """As C, Python and protobuf's text format write bytes."""

    name = "escapes"
    _pattern = re.compile(
        rb"""(?=[^\\]*+\\[x0-3nrt])(?:[ -\[\]-~]++|\\(?:x[0-9a-fA-F]{2}|[0-3]?[0-7]{1,2}|[abfnrtv\\'"]))++"""
    )
    _octal = False

    def _decode(self, text: bytes) -> bytes:
        self._octal = b"\\x" not in text
        return codecs.decode(text, "unicode_escape").encode("latin-1")

    def _encode(self, data: bytes) -> bytes:
        form = b"\\%03o" if self._octal else b"\\x%02x"
        return b"".join(form % byte for byte in data)


class Utf16(Wrapper):
    """What a redirect writes in Windows PowerShell."""

    name = "utf-16"
    _encoding = "utf-16-le"

    @classmethod
    def recognises(cls, head: bytes, size: int) -> bool:
        return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    def unwrap(self, wrapped: Buffer, progress: Progress) -> Iterator[bytes]:
        self._encoding = "utf-16-be" if wrapped.read(0, 2) == codecs.BOM_UTF16_BE else "utf-16-le"
        try:
            yield wrapped.read().decode("utf-16").encode()
        except UnicodeDecodeError:
            raise StudioError(MANGLED) from None

    def wrap(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        yield ("\ufeff" + b"".join(chunks).decode()).encode(self._encoding)


MANGLED = (
    "The file was saved as UTF-16 text, as a > redirect does in Windows PowerShell, and that destroys binary data. "
    "Fetch it again with the program's own option for an output file."
)
