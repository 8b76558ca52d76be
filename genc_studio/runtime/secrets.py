"""Finding the keys in a computation, and keeping them out of everything that a run gives out."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from genc_studio.runtime.value import INTRINSIC, STR, Value

# Masking anything shorter would blot out ordinary words.
_SHORTEST = 6
# What the docs of local servers tell people to give where a client insists on a key.
_PLACEHOLDERS = ("ollama", "lm-studio", "no-key", "not-needed", "sk-no-key-required")
KEY_HOLDERS = ("rest_call", "wolfram_alpha", "model_inference_with_config")
_KEY_LABELS = ("api_key", "access_token")
_IN_QUERY = re.compile(
    r"[?&](?:(?:x-)?(?:api|app|access|auth|client|subscription)[_-]?)?(?:key|token|secret)=([^&#]+)"
    r"|[?&](?:appid|password|sig|signature)=([^&#]+)",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"://([^/:@]*):([^/@]+)@")


def keys_in_url(url: str) -> Iterator[str]:
    """As they are written, and as the server receives them."""
    for found in _IN_QUERY.finditer(url):
        key = found[1] or found[2]
        yield from (key, unquote(key), unquote_plus(key))
    for user, password in _LOGIN.findall(url):
        yield from (password, unquote(password), b64encode(unquote(f"{user}:{password}").encode()).decode())


def keys_in(node: Value) -> Iterator[str]:
    """Of one intrinsic."""
    static = node.argument
    if static is None or node.kind != INTRINSIC or node.name not in KEY_HOLDERS:
        return
    if node.name == "wolfram_alpha":
        yield static.text
    elif node.name == "rest_call":
        yield from (each.text for each in static.elements[2:3])
    for part in static.descendants():
        if part.label in _KEY_LABELS:
            yield part.text
        yield from keys_in_url(part.text)


class Secrets:
    """A mask is as long as its key, so that it can be put straight into encoded values."""

    def __init__(self) -> None:
        self.keys: tuple[bytes, ...] = ()

    def add(self, keys: Iterable[str]) -> None:
        forms = {
            form.encode()
            for key in keys
            if len(key) >= _SHORTEST and key not in _PLACEHOLDERS
            for form in (key, quote(key, safe=""), quote_plus(key), key.replace("/", "\\/"))
        }
        if not forms <= set(self.keys):
            self.keys = tuple(sorted({*self.keys, *forms}, key=len, reverse=True))

    def add_from(self, nodes: Iterable[Value]) -> None:
        self.add(key for node in nodes if node.name in KEY_HOLDERS for key in keys_in(node))

    def mask(self, data: bytes) -> bytes:
        for key in self.keys:
            data = data.replace(key, b"*" * len(key))
        return data

    def unmasked(self, value: Value) -> Value:
        """Puts keys back into a value's texts, wherever only one is as long as the mask."""
        lengths = [len(key) for key in self.keys]
        keys = {len(key): key.decode() for key in self.keys if lengths.count(len(key)) == 1}
        for text in (each for each in value.descendants() if each.kind == STR and keys):
            text.data = re.sub(r"\*+", lambda mask: keys.get(len(mask[0]), mask[0]), text.data)
        return value

    def mask_text(self, text: str, *, unfinished: bool = False) -> str:
        """Text that is `unfinished` may end with the start of a key."""
        if not self.keys:
            return text
        data = self.mask(text.encode(errors="replace"))
        for key in self.keys if unfinished else ():
            data = data.removesuffix(
                next((key[:end] for end in range(len(key), 0, -1) if data.endswith(key[:end])), b"")
            )
        return data.decode(errors="replace")
