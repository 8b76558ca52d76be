"""Layers around a file's content. A new one is a class here and a line below."""

from genc_studio.wire.wrappers.base import Wrapper
from genc_studio.wire.wrappers.compression import Gzip, Zlib, Zstd
from genc_studio.wire.wrappers.text_forms import Base64, Escapes, Hex, Utf16

# Detection asks them in this order.
WRAPPERS: dict[str, type[Wrapper]] = {
    kind.name: kind for kind in (Gzip, Zstd, Zlib, Utf16, Escapes, Hex, Base64)
}
