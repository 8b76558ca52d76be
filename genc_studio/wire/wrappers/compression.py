"""gzip, zlib and zstd. A damaged stream gives what lies before the damage."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from genc_studio.progress import Progress
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.source import CHUNK
from genc_studio.wire.wrappers.base import Wrapper, check_unpacked_size, collect


class _Compression(Wrapper):
    # How much input is fed at a time. It bounds both the memory for output and what an error loses.
    _step: int
    _error: type[Exception] = zlib.error

    def _decompressor(self) -> Any:
        raise NotImplementedError

    def unwrap(self, wrapped: Buffer, progress: Progress) -> Iterator[bytes]:
        decompressor = self._decompressor()
        for start in range(0, wrapped.size, CHUNK):
            chunk = wrapped.read(start, start + CHUNK)
            for within in range(0, len(chunk), self._step):
                progress((start + within) / wrapped.size)
                data = chunk[within : within + self._step]
                # Several streams may follow one another, with zeros as padding after the last.
                while data.strip(b"\0") if decompressor.eof else data:
                    if decompressor.eof:
                        decompressor = self._decompressor()
                    before = decompressor.copy() if hasattr(decompressor, "copy") else None
                    try:
                        yield decompressor.decompress(data)
                    except self._error as error:
                        yield from self._salvage(before, data)
                        place = start + min(within + self._step, len(chunk)) - len(data)
                        reason = str(error).rpartition(": ")[2]
                        self.damage = (
                            f"The {self.name} data is damaged at or after byte {place} of the file: {reason}."
                        )
                        return
                    data = decompressor.unused_data
        if not decompressor.eof:
            self.damage = f"The {self.name} data is cut short."

    def _salvage(self, decompressor: Any, data: bytes) -> Iterator[bytes]:
        """A failed call loses all its output, so the last step is taken again a byte at a time."""
        try:
            for position in range(len(data) if decompressor else 0):
                yield decompressor.decompress(data[position : position + 1])
        except self._error:
            return


class Gzip(_Compression):
    name = "gzip"
    endings: tuple[str, ...] = (".gz",)
    _step = 32 << 10
    _window_bits = 31

    @classmethod
    def recognises(cls, head: bytes, size: int) -> bool:
        return head.startswith(b"\x1f\x8b\x08")

    def _decompressor(self) -> Any:
        return zlib.decompressobj(self._window_bits)

    def wrap(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        compressor = zlib.compressobj(wbits=self._window_bits)
        yield from map(compressor.compress, chunks)
        yield compressor.flush()


class Zlib(Gzip):
    name = "zlib"
    endings = (".zz", ".zlib")
    _window_bits = 15

    @classmethod
    def recognises(cls, head: bytes, size: int) -> bool:
        """Its two-byte header is also a valid field, so the data must really unpack."""
        trial = zlib.decompressobj()
        try:
            output = trial.decompress(head, CHUNK)
        except zlib.error:
            return False
        return trial.eof or (head.startswith(b"\x78") and len(head) >= 32 and len(output) >= 32)


class Zstd(_Compression):
    name = "zstd"
    endings = (".zst", ".zstd")
    # Four bytes can unpack to 128 kB.
    _step = 1024

    @classmethod
    def recognises(cls, head: bytes, size: int) -> bool:
        return head.startswith(b"\x28\xb5\x2f\xfd")

    def unwrap(self, wrapped: Buffer, progress: Progress) -> Iterator[bytes]:
        import zstandard

        self._error = zstandard.ZstdError
        with contextlib.suppress(zstandard.ZstdError):
            check_unpacked_size(zstandard.frame_content_size(wrapped.read(0, 18)))
        return super().unwrap(wrapped, progress)

    def _decompressor(self) -> Any:
        import zstandard

        return zstandard.ZstdDecompressor().decompressobj()

    def wrap(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Python's usual `zstandard.decompress` refuses a frame that does not state its size."""
        import zstandard

        content = collect(chunks)
        compressor = zstandard.ZstdCompressor().compressobj(size=content.size)
        yield from map(compressor.compress, content.chunks())
        yield compressor.flush()
