"""Every command and window action, on each shape of file at each size. A table has a column for each shape."""

import json
import os
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.generate import NEEDLE, SCHEMA, SHAPES, Shape
from benchmarks.measure import PYTHON, STUDIO, Contest, Result, measure
from genc_studio import words

SIZES = {"1kB": 10**3, "100MB": 10**8, "1GB": 10**9, "3GB": 3 * 10**9}
PROTOC = (*PYTHON, "-m", "grpc_tools.protoc", f"-I{SCHEMA.parent}", SCHEMA.name)
_PAINTER = (*PYTHON, "-m", "benchmarks.first_paint")
_SLOW = ("`show` as JSON", "`find` a regex", "`info --sizes`", "`convert`", "`delete`")
_READ_STREAM = """
def read(name):
    data, at, records = gzip.decompress(open(name, 'rb').read()), 0, []
    while at < len(data):
        length, at = decoder._DecodeVarint(data, at)
        records.append(Type.FromString(data[at : (at := at + length)]))
    return records
def written(records):
    bodies = [each.SerializeToString() for each in records]
    return gzip.compress(b''.join([encoder._VarintBytes(len(body)) + body for body in bodies]), 6)
import gzip
from google.protobuf.internal import decoder, encoder
"""
_READ_MESSAGE = """
def read(name): return Type.FromString(open(name, 'rb').read())
def written(message): return message.SerializeToString()
"""


def tables(folder: Path, wanted: Callable[[str], bool]) -> Iterator[str]:
    subprocess.run([*PROTOC, f"--python_out={folder}"], check=True)
    before: dict[tuple[str, str], float] = {}
    for label, size in SIZES.items():
        rows: dict[str, dict[str, str]] = defaultdict(dict)
        for name in ["records"] if label == "3GB" else SHAPES:
            file = Path(os.environ.get("FILES", folder), f"{name}-{label}.pb")
            results = {}
            for contest in _contests(SHAPES[name], size, file, folder):
                skipped = contest.work.startswith(_left_out(name, label))
                if wanted(f"{contest.work} {name} {label}") and not skipped:
                    _prepare(name, size, file, folder, changed="diff" in contest.work)
                    result = results[contest.work] = measure(contest)
                    row = f"{contest.work}; {contest.peer_name}".removesuffix("; ")
                    rows[row][name] = _cell(result, before.get((row, name)) if label == "1GB" else None)
                    before[row, name] = result.seconds
            for row, cell in _memory_rows(results):
                rows[row][name] = cell
            if size > 10**3 and wanted(f"window actions {name} {label}"):
                _prepare(name, size, file, folder)
                for row, cell in _window_rows(SHAPES[name], size, file, folder):
                    rows[row][name] = cell
            for made in folder.glob("*.pb"):
                made.unlink()
        if shapes := [name for name in SHAPES if any(name in cells for cells in rows.values())]:
            lines = [[f"{label[:-2]} {label[-2:]}: work; peer", *shapes], ["---", *["--:"] * len(shapes)]]
            lines += ([row, *(cells.get(name, "") for name in shapes)] for row, cells in rows.items())
            yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _left_out(shape: str, size: str) -> tuple[str, ...]:
    """To keep the whole run to about half an hour."""
    if size == "3GB":
        return *_SLOW, "`show`", "`get` one column"
    return _SLOW if size == "1GB" and shape != "records" else ()


def _options(shape: Shape) -> tuple[object, ...]:
    return "--schema", SCHEMA, "--type", f"bench.{shape.type}"


def _set(shape: Shape, size: int, file: Path, output: Path) -> tuple[object, ...]:
    return *STUDIO, "set", file, shape.late(size), shape.new_value, "-o", output, *_options(shape)


def _prepare(name: str, size: int, file: Path, folder: Path, *, changed: bool = False) -> None:
    if not file.exists():
        # In its own process, since a child's peak memory starts from its parent's.
        subprocess.run([*PYTHON, "-m", "benchmarks.generate", name, str(size), file], check=True)
        os.sync()
    if changed:
        subprocess.run(list(map(str, _set(SHAPES[name], size, file, folder / "changed.pb"))), check=True)


def _contests(shape: Shape, size: int, file: Path, folder: Path) -> Iterator[Contest]:
    def studio(command: str, *arguments: object) -> tuple[object, ...]:
        return *STUDIO, command, file, *arguments, *_options(shape)

    def script(then: str, largest: int = 10**9) -> tuple[str, ...] | None:
        start = f"import os, sys; sys.path.insert(0, {str(folder)!r}); from shapes_pb2 import {shape.type} as Type"
        reading = _READ_STREAM if shape.gzipped else _READ_MESSAGE
        # A Python object for each record of a stream takes over a kilobyte.
        fits = size <= (10**8 if shape.gzipped else largest)
        return (*PYTHON, "-c", f"{start}{reading}m = read({str(file)!r}); {then}") if fits else None

    def protoc(then: str = "") -> tuple[str, ...] | None:
        decode = f"{shlex.join(PROTOC)} --decode=bench.{shape.type} < {shlex.quote(str(file))}"
        return ("sh", "-c", decode + then) if size <= 10**8 and not shape.gzipped else None

    output, changed = folder / "out.pb", folder / "changed.pb"
    late = shape.late(size)
    held = f"m.{late}".replace(".[", "[")
    yield Contest("window to first rows", (*_PAINTER, file, *_options(shape)), "empty window", _PAINTER)
    yield Contest("`get` a late field", studio("get", late), "upb", script(f"print({held})"))
    if shape.column:
        elements, _, rest = f"m.{shape.column}".replace(".[", "[").partition("[*]")
        each = f"each{rest} for each in {elements}{'.values()' * (shape.type == 'Map')}"
        column = f"print(chr(10).join([{each}]))" if rest else f"print(chr(10).join(map(str, {elements})))"
        yield Contest(
            "`get` one column", studio("get", shape.column), "upb", script(column, 10**9 if rest else 10**8)
        )
    save = f"f = open({str(output)!r}, 'wb'); f.write(written(m)); f.flush(); os.fsync(f.fileno())"
    edit = script(f"{held} = {shape.new_value!r}; {save}")
    yield Contest("`set` and save", _set(shape, size, file, output), "upb", edit)
    yield Contest("`find` a string", studio("find", NEEDLE), "protoc, grep", protoc(f" | grep '{NEEDLE}'"))
    regex = studio("find", "^the ne+dle$", "--regex")
    yield Contest("`find` a regex", regex, "protoc, grep", protoc(" | grep -E 'the ne+dle'"))
    yield Contest(
        "`diff`, one change", studio("diff", changed), "upb", script(f"print(m == read({str(changed)!r}))")
    )
    yield Contest("`show` as text", studio("show"), "protoc", protoc())
    to_json = "for each in m: print(MessageToJson(each))" if shape.gzipped else "print(MessageToJson(m))"
    as_json = script(f"from google.protobuf.json_format import MessageToJson\n{to_json}", 10**8)
    yield Contest("`show` as JSON", studio("show", "--format", "json"), "`json_format`", as_json)
    yield Contest("`info`, which checks every byte", studio("info"), "upb", script("pass"))
    if size > 10**3:
        yield Contest("`info --sizes`", studio("info", "--sizes"), "", None)
        yield Contest("`delete` and save", studio("delete", late, "-o", output), "", None)
        if shape.type in ("Records", "Record"):
            part = () if shape.gzipped else ("--path", "record")
            yield Contest(
                "`convert` to JSON Lines", studio("convert", output, "--to", "jsonl", *part), "", None
            )


def _cell(result: Result, tenth: float | None) -> str:
    """`tenth` is the time on a tenth of the input."""
    speed_up = f", **{result.speed_up:.{1 + (result.speed_up < 2)}f}×**" if result.speed_up else ""
    return f"{words.duration(result.seconds)}{f' ({result.seconds / tenth:.0f})' if tenth else ''}{speed_up}"


def _memory_rows(results: dict[str, Result]) -> Iterator[tuple[str, str]]:
    if (get := results.get("`get` a late field")) and get.peer_memory:
        yield "memory of `get`, as a share of upb's", f"{get.memory / get.peer_memory:.2f}"
    if commands := [result.memory for work, result in results.items() if work.startswith("`")]:
        yield "most memory of any command", words.size(max(commands))


def _window_rows(shape: Shape, size: int, file: Path, folder: Path) -> Iterator[tuple[str, str]]:
    command = (
        *PYTHON,
        "-m",
        "benchmarks.window_actions",
        file,
        shape.type,
        shape.late(size),
        folder / "out.pb",
    )
    figures = json.loads(subprocess.check_output(list(map(str, command))))
    empty = measure(Contest("", _PAINTER, "", None)).memory
    yield "window: memory above the empty one", words.size(figures["memory"] - empty)
    for action, seconds in figures["frames"].items():
        yield f"window: {action}, 95th percentile", words.duration(seconds)
    for work, (seconds, stall) in figures["jobs"].items():
        yield f"window: {work}; longest stall", f"{words.duration(seconds)}; {words.duration(stall)}"
