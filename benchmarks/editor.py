"""Opening, reading and editing a file of small records."""

import random
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from benchmarks.measure import PYTHON, STUDIO, Contest

HERE = Path(__file__).parent
SCHEMA = ("--schema", HERE / "records.proto")
PROTOC = (*PYTHON, "-m", "grpc_tools.protoc", f"-I{HERE}", "records.proto")


def contests(folder: Path) -> Iterator[Contest]:
    subprocess.run([*PROTOC, f"--python_out={folder}"], check=True)
    for size, count in (("1 kB", 10), ("100 MB", 1_000_000)):
        file, output = folder / f"{count}.binpb", folder / "out.binpb"
        subprocess.run([*PYTHON, "-m", "benchmarks.generate", str(count), file], check=True)

        def script(then: str, file: Path = file) -> tuple[str, ...]:
            start = f"import os, sys; sys.path.insert(0, {str(folder)!r}); from records_pb2 import Records"
            return *PYTHON, "-c", f"{start}; m = Records.FromString(open({str(file)!r}, 'rb').read()); {then}"

        painter = (*PYTHON, "-m", "benchmarks.first_paint")
        late = f"record[{count - 2}].name"
        save = f"f = open({str(output)!r}, 'wb'); f.write(m.SerializeToString()); f.flush(); os.fsync(f.fileno())"
        decode = f"{shlex.join(PROTOC)} --decode=bench.Records < {shlex.quote(str(file))}"
        to_json = "from google.protobuf import json_format; print(json_format.MessageToJson(m))"
        yield Contest(
            f"window to first rows, {size}", (*painter, file, *SCHEMA), "empty PySide6 window", painter
        )
        yield Contest(
            f"`get` a late field, {size}",
            (*STUDIO, "get", file, late, *SCHEMA),
            "upb script",
            script(f"print(m.{late})"),
        )
        column = script("print(chr(10).join([each.name for each in m.record]))")
        yield Contest(
            f"`get` one column, {size}",
            (*STUDIO, "get", file, "record[*].name", *SCHEMA),
            "upb script",
            column,
        )
        yield Contest(
            f"`set` and save, {size}",
            (*STUDIO, "set", file, late, "x", "-o", output, *SCHEMA),
            "upb script",
            script(f"m.{late} = 'x'; {save}"),
        )
        yield Contest(
            f"`find` a string, {size}",
            (*STUDIO, "find", file, f"u{count - 2}@", *SCHEMA),
            "`protoc --decode`, grep",
            ("sh", "-c", f"{decode} | grep u{count - 2}@"),
        )
        subprocess.run(
            [*STUDIO, "set", file, late, "x", "-o", changed := folder / "changed.binpb", *SCHEMA], check=True
        )
        compare = f"print(m == Records.FromString(open({str(changed)!r}, 'rb').read()))"
        yield Contest(
            f"`diff` with one change, {size}",
            (*STUDIO, "diff", file, changed, *SCHEMA),
            "upb script",
            script(compare),
        )
        yield Contest(
            f"`show` as text, {size}",
            (*STUDIO, "show", file, *SCHEMA),
            "`protoc --decode`",
            ("sh", "-c", decode),
        )
        yield Contest(
            f"`show` as JSON, {size}",
            (*STUDIO, "show", file, "--format", "json", *SCHEMA),
            "`json_format`",
            script(to_json),
        )

    library = folder / "library.binpb"
    library.write_bytes(_many_types(5000))
    info = (*STUDIO, "info", folder / "10.binpb", *SCHEMA, "--schema", library)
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
