"""Opening, reading and editing a file of small records."""

import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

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
        yield Contest(
            f"`set` and save, {size}",
            (*STUDIO, "set", file, late, "x", "-o", output, *SCHEMA),
            "upb script",
            script(f"m.{late} = 'x'; {save}"),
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
