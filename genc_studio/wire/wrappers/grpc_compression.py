"""gRPC compresses each frame by itself."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator

from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.index import Index
from genc_studio.wire.records import GRPC, GRPC_COMPRESSED, GRPC_HEADER
from genc_studio.wire.span import Span
from genc_studio.wire.wrappers.base import Wrapper, collect
from genc_studio.wire.wrappers.compression import Gzip, Zlib, Zstd


def _frames(stream: Buffer) -> Iterator[tuple[int | None, Buffer]]:
    """The flags and body of each compressed frame, and all other bytes with None."""
    index = Index(stream, Span.bare(0, stream.size), layout=GRPC)
    index.advance()
    position = 0
    for span in index:
        flags = stream.read(span.start, span.start + 1)[0]
        if flags & GRPC_COMPRESSED and not span.missing:
            yield None, stream.slice(position, span.start)
            yield flags, stream.slice(span.body, span.end)
            position = span.end
    yield None, stream.slice(position, stream.size)


def has_compressed_frames(stream: Buffer) -> bool:
    return any(flags for flags, _ in _frames(stream))


class GrpcCompression(Wrapper):
    """Unwraps to the same frames with plain bodies. Their flag stays set, to say what to compress again."""

    name = "compressed frames"

    def __init__(self) -> None:
        self._codec: type[Wrapper] = Gzip
        # A frame that was not edited is saved with the very bytes that it had.
        self._originals: dict[bytes, Buffer] = {}

    def unwrap(self, wrapped: Buffer, progress: Progress) -> Iterator[bytes]:
        for number, (flags, body) in enumerate(_frames(wrapped)):
            if flags:
                head = body.read(0, 4096)
                codec = next((kind for kind in (Gzip, Zstd, Zlib) if kind.recognises(head, body.size)), None)
                if codec is None:
                    raise StudioError(
                        f"Compressed frame {number // 2 + 1} is not gzip, deflate or zstd data."
                    )
                self._codec, unpacker, packed = codec, codec(), body
                body = collect(unpacker.unwrap(packed, unwatched))
                self.damage = self.damage or unpacker.damage
                self._originals.setdefault(_digest(body), packed)
                yield GRPC_HEADER.pack(flags, body.size)
            yield from body.chunks()

    def wrap(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for flags, body in _frames(collect(chunks)):
            if flags:
                body = self._originals.get(_digest(body)) or collect(self._codec().wrap(body.chunks()))
                yield GRPC_HEADER.pack(flags, body.size)
            yield from body.chunks()


def _digest(body: Buffer) -> bytes:
    digest = hashlib.sha256()
    for chunk in body.chunks():
        digest.update(chunk)
    return digest.digest()
