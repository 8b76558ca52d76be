"""Finding the keys in a computation, and keeping them out of everything that a run gives out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

from genc_studio.runtime.value import INTRINSIC, Value

# Masking anything shorter would blot out ordinary words.
_SHORTEST = 6
KEY_HOLDERS = ("rest_call", "wolfram_alpha", "model_inference_with_config")
_KEY_LABELS = ("api_key", "access_token")
_IN_URL = re.compile(
    r"[?&](?:key|api[_-]?key|appid|(?:access_)?token)=([^&#]+)|://[^/:@]*:([^/@]+)@", re.IGNORECASE
)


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
        yield from (in_query or password for in_query, password in _IN_URL.findall(part.text))


class Secrets:
    """A mask is as long as its key, so that it can be put straight into encoded values."""

    def __init__(self) -> None:
        self.keys: tuple[bytes, ...] = ()

    def add(self, keys: Iterable[str]) -> None:
        forms = {
            form.encode()
            for key in keys
            if len(key) >= _SHORTEST
            for form in (key, quote(key, safe=""), quote_plus(key))
        }
        if not forms <= set(self.keys):
            self.keys = tuple(sorted({*self.keys, *forms}, key=len, reverse=True))

    def add_from(self, nodes: Iterable[Value]) -> None:
        self.add(key for node in nodes if node.name in KEY_HOLDERS for key in keys_in(node))

    def mask(self, data: bytes) -> bytes:
        for key in self.keys:
            data = data.replace(key, b"*" * len(key))
        return data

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
