"""Files of six shapes and any size: python -m benchmarks.generate SHAPE BYTES FILE.

The last name in each is NEEDLE, which occurs nowhere else.
"""

import gzip
import random
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from genc_studio.schema.catalog import Catalog
from genc_studio.wire.varint import encode_field, encode_varint

SCHEMA = Path(__file__).with_name("shapes.proto")
NEEDLE = "the needle"
_RECORD_SIZE = 100


@cache
def _class(name: str) -> type:
    return Catalog([str(SCHEMA)]).require(f"bench.{name}").message_class


def _record_bodies(size: int) -> Iterator[bytes]:
    """Numbers and names are all different. The other fields come from a pool, which is quicker to make."""
    chance = random.Random(size)
    count = size // _RECORD_SIZE
    rests = [
        _class("Record")(
            score=chance.random(),
            tags=[chance.randrange(1000) for _ in range(chance.randrange(6))],
            active=chance.random() < 0.5,
            note="lorem ipsum " * chance.randrange(7),
        ).SerializeToString()
        for _ in range(min(count, 9973))
    ]
    for number in range(1, count + 1):
        name = NEEDLE.encode() if number == count else b"user %x" % chance.getrandbits(40)
        email = b"u%d@example.com" % number
        own = b"\x08%b\x12%c%b\x1a%c%b" % (encode_varint(number), len(name), name, len(email), email)
        yield own + rests[number % len(rests)]


def _records(size: int) -> Iterator[bytes]:
    return (b"\n" + framed for framed in _stream(size))


def _stream(size: int) -> Iterator[bytes]:
    return (encode_varint(len(body)) + body for body in _record_bodies(size))


def _map(size: int) -> Iterator[bytes]:
    bodies = _record_bodies(size * 7 // 8)
    for number, body in enumerate(bodies, 1):
        key = b"last" if NEEDLE.encode() in body else b"k%x" % (number * 0x9E3779B1 % 2**32)
        yield encode_field(0x0A, b"\n%c%b\x12%b%b" % (len(key), key, encode_varint(len(body)), body))


def _blobs(size: int) -> Iterator[bytes]:
    chance = random.Random(size)
    for name in ("a", "b", "c", "d", NEEDLE):
        yield _class("Blobs")(blob=[{"name": name, "data": chance.randbytes(size // 5)}]).SerializeToString()


def _array(size: int) -> Iterator[bytes]:
    chance = random.Random(size)
    values = [
        encode_varint(chance.getrandbits(chance.randrange(8, 41))) for _ in range(min(size // 4, 250_007))
    ]
    stretch = b"".join(values)
    times = round(size / len(stretch))
    yield b"\n" + encode_varint(times * len(stretch))
    yield from [stretch] * times
    yield encode_field(0x12, NEEDLE.encode())


def _tree(size: int) -> Iterator[bytes]:
    """The second child holds four fifths of each branch, so 100 MB goes about 60 levels deep."""
    chance = random.Random(size)

    def branch(nodes: int, last: bool) -> bytes:
        name = NEEDLE.encode() if last and nodes == 1 else b"node %x" % chance.getrandbits(40)
        note = b"lorem ipsum " * chance.randrange(2, 11)
        parts = [b"\n%c%b\x10%b\x1a%c%b" % (len(name), name, encode_varint(nodes), len(note), note)]
        light = (nodes - 1) // 5
        for share, is_last in ((light, False), (nodes - 1 - light, last)):
            if share:
                body = branch(share, is_last)
                parts += b'"', encode_varint(len(body)), body
        return b"".join(parts)

    yield branch(size // _RECORD_SIZE, True)


def _last_leaf(size: int) -> str:
    nodes, path = size // _RECORD_SIZE, ""
    while nodes > 1:
        nodes, path = nodes - 1 - (nodes - 1) // 5, f"{path}child[-1]."
    return f"{path}name"


class Shape(NamedTuple):
    type: str
    content: Callable[[int], Iterator[bytes]]
    # Given the size, the path of a field near the end, and what to set it to.
    late: Callable[[int], str]
    new_value: object = "x"
    column: str | None = None
    gzipped: bool = False

    def write(self, path: Path, size: int) -> None:
        with gzip.open(path, "wb", compresslevel=6) if self.gzipped else path.open("wb") as file:
            file.writelines(self.content(size))


SHAPES = {
    "records": Shape("Records", _records, lambda _: "record[-1].name", column="record[*].name"),
    "blobs": Shape("Blobs", _blobs, lambda _: "blob[-1].name", column="blob[*].name"),
    "array": Shape("Array", _array, lambda _: "value[-1]", 7, "value[*]"),
    "map": Shape("Map", _map, lambda _: 'entry["last"].name', column="entry[*].name"),
    "tree": Shape("Tree", _tree, _last_leaf),
    "stream": Shape("Record", _stream, lambda _: "[-1].name", column="[*].name", gzipped=True),
}

if __name__ == "__main__":
    SHAPES[sys.argv[1]].write(Path(sys.argv[3]), int(sys.argv[2]))
