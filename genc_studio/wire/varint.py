"""Protobuf's base-128 integers, and the wire types."""

VARINT, I64, LEN, START_GROUP, END_GROUP, I32 = range(6)
FIXED_WIDTH = {I64: 8, I32: 4}
MAX_FIELD_NUMBER = (1 << 29) - 1
MAX_VARINT_WIDTH = 10
UINT64_MASK = (1 << 64) - 1
CONTINUATION_BYTES = bytes(range(0x80, 0x100))
_ONE_BYTE = [bytes([value]) for value in range(0x80)]


def read_varint(data: bytes, position: int = 0) -> tuple[int, int]:
    """The value and the position after it. IndexError if cut short, ValueError if too long."""
    value = shift = 0
    while True:
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value & UINT64_MASK, position
        shift += 7
        if shift == 7 * MAX_VARINT_WIDTH:
            raise ValueError("varint is too long")


def encode_varint(value: int, width: int = 0) -> bytes:
    """Negative values take ten bytes, as in protobuf. Shorter results are padded to `width`."""
    if 0 <= value < 0x80 and not width:
        return _ONE_BYTE[value]
    value &= UINT64_MASK
    encoded = bytearray()
    while value > 0x7F or len(encoded) + 1 < width:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def reencode_varint(old: bytes, value: int) -> bytes:
    """A replacement for the varint `old`, which keeps its width if it was padded."""
    padded = len(old) > 1 and old[-1] == 0
    return encode_varint(value, len(old) if padded else 0)


def field_framing(tag: int, length: int) -> tuple[bytes, bytes]:
    """What comes before and after a field's body of `length` bytes."""
    head = encode_varint(tag)
    if tag & 7 == LEN:
        return head + encode_varint(length), b""
    return head, encode_varint(tag + 1) if tag & 7 == START_GROUP else b""


def encode_field(tag: int, body: bytes) -> bytes:
    head, tail = field_framing(tag, len(body))
    return head + body + tail
