"""What every platform's installer says and does."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

from genc_studio.runtime.trace_format import TRACE_FORMAT
from genc_studio.wire.varint import encode_field

ROOT = Path(__file__).resolve().parents[2]
RECIPES, WORK, DIST = ROOT / "packaging", ROOT / "build" / "installer", ROOT / "dist"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
NAME, TITLE = "genc-studio", "GenC Studio"
FROZEN = DIST / NAME


class FileType(NamedTuple):
    id: str
    title: str
    # The first is the name, and the others are aliases.
    mime_types: tuple[str, ...]
    endings: tuple[str, ...]
    # Endings that other formats use too. Studio offers to open them, and does not claim them.
    shared_endings: tuple[str, ...] = ()
    # What a file starts with. Where the desktop looks at that, it is used in place of the endings.
    magic: bytes = b""
    is_text: bool = False


FILE_TYPES = (
    FileType(
        "binpb", "Protobuf file", ("application/protobuf", "application/x-protobuf"), ("binpb",), ("pb",)
    ),
    FileType(
        "txtpb",
        "Protobuf text file",
        ("text/x-textproto",),
        ("txtpb", "textproto", "textpb", "pbtxt", "prototxt"),
        is_text=True,
    ),
    FileType(
        "trace",
        "GenC Studio trace",
        ("application/x-genc-studio-trace",),
        (),
        ("trace",),
        magic=encode_field(0x0A, TRACE_FORMAT.encode()),
    ),
)


def run(*command: str | Path, folder: Path | None = None) -> None:
    if status := subprocess.run(command, cwd=folder).returncode:
        sys.exit(f"{Path(command[0]).name} stopped with status {status}.")


def require(*programs: str, advice: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"The installer build needs {', '.join(missing)}. {advice}")


def self_test(program: Path) -> None:
    with tempfile.TemporaryDirectory() as away_from_the_checkout:
        run(program, "--self-test", folder=Path(away_from_the_checkout))


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def put(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
