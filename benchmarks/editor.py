"""What takes the same time on a file of any size: starting, and guessing the type."""

import random
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from benchmarks.generate import SCHEMA, SHAPES
from benchmarks.measure import PYTHON, STUDIO, Contest


def contests(folder: Path) -> Iterator[Contest]:
    SHAPES["records"].write(file := folder / "small.binpb", 1000)
    yield Contest(
        "`get` on 1 kB, whole process",
        (*STUDIO, "get", file, "record[-1].name", "--schema", SCHEMA),
        "importing `descriptor_pb2`",
        (*PYTHON, "-c", "import google.protobuf.descriptor_pb2"),
    )
    library = folder / "library.binpb"
    library.write_bytes(_many_types(5000))
    info = (*STUDIO, "info", file, "--schema", SCHEMA, "--schema", library)
    yield Contest(
        "`info` guessing among 5,000 types", info, "Studio, told the type", (*info, "--type", "bench.Records")
    )


def _many_types(count: int) -> bytes:
    chance = random.Random(count)
    file = FileDescriptorProto(name="many.proto", syntax="proto3")
    for number in range(count):
        declared = file.message_type.add(name=f"M{number}")
        for field in range(1, chance.randrange(2, 12)):
            kind = chance.choice(["STRING", "STRING", "INT64", "BOOL", "DOUBLE", "MESSAGE", "MESSAGE"])
            held = f"M{chance.randrange(count)}" if kind == "MESSAGE" else None
            label = chance.choice(["LABEL_OPTIONAL", "LABEL_OPTIONAL", "LABEL_REPEATED"])
            declared.field.add(
                name=f"f{field}", number=field, type=f"TYPE_{kind}", type_name=held, label=label
            )
    return FileDescriptorSet(file=[file]).SerializeToString()
