"""Streams of records. Each layout presents its records as the occurrences of one field."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterable

from genc_studio.wire.blocks import Layout
from genc_studio.wire.buffer import Buffer, Splice
from genc_studio.wire.source import CHUNK
from genc_studio.wire.span import Damage, Span
from genc_studio.wire.varint import encode_varint, read_varint

RECORD, TRAILER, SKIPPED = 0x0A, 0x12, 0x1A
GRPC_HEADER = struct.Struct(">BI")
GRPC_COMPRESSED, GRPC_TRAILER = 0x01, 0x80
_TF_HEADER = struct.Struct("<QI")
# The upper half of a length below 4 GiB, four bytes into a header.
_TF_LIKELY_HEADER = re.compile(rb"(?=....\0\0\0\0....)", re.DOTALL)


def _record(
    kind: type[Span], tag: int, start: int, body: int, length: int, parent: Span, after: int = 0
) -> Span:
    limit = parent.body_end
    span = kind(tag, start, start, body, min(body + length, limit), min(body + length + after, limit), parent)
    span.missing = length - span.length
    return span


class DelimitedSpan(Span):
    __slots__ = ()

    def sibling(self, body: Buffer) -> Buffer:
        return DELIMITED.frame(RECORD, body)


class Delimited(Layout):
    """Each record follows its length as a varint."""

    holds_fields = False

    def as_fields(self, items: Iterable[bytes]) -> bytes:
        return bytes([RECORD]).join([b"", *items])

    def frame(self, tag: int, body: Buffer) -> Buffer:
        return Buffer.join(encode_varint(body.size), body)

    def read_span(self, buffer: Buffer, start: int, parent: Span) -> Span:
        try:
            length, width = read_varint(buffer.read(start, start + 10))
        except (IndexError, ValueError):
            raise Damage(start, "has no readable length", "record") from None
        return _record(DelimitedSpan, RECORD, start, start + width, length, parent)

    def skim(self, data: bytes, position: int, room: int, tags: list[int], offsets: list[int]) -> int:
        last = len(data) - 1
        while position < last:
            length = data[position]
            if length < 0x80:
                end = position + 1 + length
            elif (high := data[position + 1]) < 0x80:
                end = position + length + (high << 7) - 126
            else:
                break
            if end > room:
                break
            tags.append(RECORD)
            offsets.append(position)
            position = end
        return position


class FixedHeaders(Layout):
    holds_fields = False

    def body_of(self, item: bytes) -> bytes | None:
        """None unless it is a whole, sound record."""
        raise NotImplementedError

    def as_fields(self, items: Iterable[bytes]) -> bytes | None:
        fields: list[bytes] = []
        for body in map(self.body_of, items):
            if body is None:
                return None
            fields += encode_varint(RECORD), encode_varint(len(body)), body
        return b"".join(fields)


class GrpcSpan(Span):
    __slots__ = ()

    def sibling(self, body: Buffer) -> Buffer:
        return GRPC.frame(self.tag, body)

    def reframe(self, buffer: Buffer, growth: int, new_body: Callable[[], Buffer]) -> list[Splice]:
        length = (self.length + self.missing + growth).to_bytes(4)
        return [Splice(self.start + 1, self.body, Buffer.of(length))] if growth else []


class Grpc(FixedHeaders):
    """A flag byte and a four-byte length. gRPC-Web ends with a frame of trailers, as text."""

    def frame(self, tag: int, body: Buffer) -> Buffer:
        return Buffer.join(GRPC_HEADER.pack(GRPC_TRAILER if tag == TRAILER else 0, body.size), body)

    def body_of(self, item: bytes) -> bytes | None:
        body = item[GRPC_HEADER.size :]
        return body if item.startswith(GRPC_HEADER.pack(0, len(body))) else None

    def skim(self, data: bytes, position: int, room: int, tags: list[int], offsets: list[int]) -> int:
        while position + GRPC_HEADER.size <= len(data):
            flags, length = GRPC_HEADER.unpack_from(data, position)
            if flags or (end := position + GRPC_HEADER.size + length) > room:
                break
            tags.append(RECORD)
            offsets.append(position)
            position = end
        return position

    def read_span(self, buffer: Buffer, start: int, parent: Span) -> Span:
        header = buffer.read(start, start + GRPC_HEADER.size)
        if len(header) < GRPC_HEADER.size:
            raise Damage(start, "is cut short", "frame")
        flags, length = GRPC_HEADER.unpack(header)
        if flags & ~(GRPC_COMPRESSED | GRPC_TRAILER):
            raise Damage(start, f"has the impossible flags {flags:#04x}", "frame")
        tag = TRAILER if flags & GRPC_TRAILER else RECORD
        return _record(GrpcSpan, tag, start, start + len(header), length, parent)


def _checksum(chunks: Iterable[bytes]) -> bytes:
    """TensorFlow's masked CRC-32C."""
    import google_crc32c

    crc = 0
    for chunk in chunks:
        crc = google_crc32c.extend(crc, chunk)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF).to_bytes(4, "little")


def _tf_header(length: int) -> bytes:
    encoded = length.to_bytes(8, "little")
    return encoded + _checksum([encoded])


class TfRecordSpan(Span):
    __slots__ = ()

    def sibling(self, body: Buffer) -> Buffer:
        return TFRECORD.frame(RECORD, body)

    def reframe(self, buffer: Buffer, growth: int, new_body: Callable[[], Buffer]) -> list[Splice]:
        header = [Splice(self.start, self.body, Buffer.of(_tf_header(self.length + self.missing + growth)))]
        checksum = (
            []
            if self.missing
            else [Splice(self.body_end, self.end, Buffer.of(_checksum(new_body().chunks())))]
        )
        return header + checksum if growth else checksum

    def flaw(self, buffer: Buffer) -> str | None:
        matches = buffer.read(self.body_end, self.end) == _checksum(
            buffer.slice(self.body, self.body_end).chunks()
        )
        return None if matches else f"The record at offset {self.start} does not match its checksum."


class SkippedSpan(Span):
    __slots__ = ()

    def flaw(self, buffer: Buffer) -> str:
        return (
            f"The record at offset {self.start} has a damaged length. Reading goes on at offset {self.end}."
        )


class TfRecord(FixedHeaders):
    """A length and the record, each with a checksum. That allows finding the next record after damage."""

    def __init__(self) -> None:
        self._valid_headers: set[bytes] = set()

    def frame(self, tag: int, body: Buffer) -> Buffer:
        return Buffer.join(_tf_header(body.size), body, _checksum(body.chunks()))

    def body_of(self, item: bytes) -> bytes | None:
        body = item[_TF_HEADER.size : -4]
        whole = len(body) == int.from_bytes(item[:8], "little")
        return body if whole and item[-4:] == _checksum([body]) else None

    def skim(self, data: bytes, position: int, room: int, tags: list[int], offsets: list[int]) -> int:
        while (header := data[position : position + _TF_HEADER.size]) in self._valid_headers:
            if (end := position + len(header) + _TF_HEADER.unpack(header)[0] + 4) > room:
                break
            tags.append(RECORD)
            offsets.append(position)
            position = end
        return position

    def is_header(self, header: bytes) -> bool:
        # Lengths repeat, and a checksum costs ten times a look-up.
        if header not in self._valid_headers:
            if len(header) < _TF_HEADER.size or any(header[5:8]):
                return False
            if header != _tf_header(_TF_HEADER.unpack(header)[0]):
                return False
            if len(self._valid_headers) < 50_000:
                self._valid_headers.add(header)
        return True

    def read_span(self, buffer: Buffer, start: int, parent: Span) -> Span:
        header = buffer.read(start, start + _TF_HEADER.size)
        if self.is_header(header):
            length = _TF_HEADER.unpack(header)[0]
            return _record(TfRecordSpan, RECORD, start, start + len(header), length, parent, after=4)
        for window in range(start + 1, parent.body_end, CHUNK):
            data = buffer.read(window, window + CHUNK + _TF_HEADER.size)
            for hit in _TF_LIKELY_HEADER.finditer(data):
                candidate = data[hit.start() : hit.start() + _TF_HEADER.size]
                if any(candidate[8:]) and self.is_header(candidate):
                    return _record(SkippedSpan, SKIPPED, start, start, window + hit.start() - start, parent)
        raise Damage(start, "is cut short, or has a damaged length", "record")


DELIMITED, GRPC, TFRECORD = Delimited(), Grpc(), TfRecord()
