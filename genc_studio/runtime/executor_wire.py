"""The messages of genc.v0.Executor that hold a Value, which may nest too deeply for protobuf's parser."""

from __future__ import annotations

from genc_studio.errors import StudioError
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.index import Index
from genc_studio.wire.span import Span
from genc_studio.wire.varint import encode_field

SERVICE = "genc.v0.Executor"
LARGEST_MESSAGE = 64 << 20
_VALUE = 0x0A


def with_value(encoded: bytes) -> bytes:
    return encode_field(_VALUE, encoded)


def value_in(message: bytes) -> bytes:
    index = Index(Buffer.of(message), Span.bare(0, len(message)))
    index.advance()
    if not index.intact:
        raise StudioError("The message is damaged.")
    return b"".join(message[span.body : span.body_end] for span in index if span.tag == _VALUE)


def size_options(largest: int) -> list[tuple[str, int]]:
    return [("grpc.max_receive_message_length", largest), ("grpc.max_send_message_length", largest)]
