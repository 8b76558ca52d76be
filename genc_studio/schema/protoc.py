"""Runs the protobuf compiler that comes with grpcio-tools."""

import base64
import json
import os
import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from genc_studio.errors import StudioError
from genc_studio.locations import child_command


def compile_here(roots: list[str], names: list[str]) -> bytes | None:
    """A descriptor set with imports and comments, or None after errors on standard error."""
    import tempfile

    import grpc_tools.protoc

    well_known = str(Path(grpc_tools.__file__).parent / "_proto")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "set.binpb")
        options = ["--include_imports", "--include_source_info", f"--descriptor_set_out={output}"]
        # protoc looks for its inputs in the working folder before the roots.
        inputs = [next((str(Path(r, n)) for r in roots if Path(r, n).exists()), n) for n in names]
        search = [f"--proto_path={root}" for root in [*roots, well_known]]
        failed = grpc_tools.protoc.main(["protoc", *options, *search, *inputs])
        return None if failed else output.read_bytes()


def compile_well_known(name: str) -> FileDescriptorProto:
    return FileDescriptorSet.FromString(compile_here([], [name]) or b"").file[-1]


def compile_apart(jobs: list[tuple[list[str], list[str]]]) -> bytes:
    """Compiles users' files in a child process, because protoc writes its errors to standard error.

    Each job is import roots and file names. `read_outcome` unpacks the result.
    """
    import subprocess

    child = subprocess.run(
        child_command("protoc"),
        input=json.dumps(jobs).encode(),
        capture_output=True,
        # Windows would open a console for the child of a windowed program.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if child.returncode:
        raise StudioError(f"The protobuf compiler stopped with status {child.returncode}.")
    return child.stdout


def read_outcome(outcome: bytes) -> tuple[list[FileDescriptorSet], list[str]]:
    sets, problems = json.loads(outcome)
    return [FileDescriptorSet.FromString(base64.b64decode(each)) for each in sets], problems


def serve() -> int:
    """The child's side. A group that fails is halved, so one bad file does not spoil the rest."""
    import tempfile

    sets: list[str] = []
    problems: list[str] = []
    jobs = json.load(sys.stdin.buffer)
    while jobs:
        roots, names = jobs.pop(0)
        with tempfile.TemporaryFile() as errors:
            os.dup2(errors.fileno(), 2)
            compiled = compile_here(roots, names)
            if compiled is not None:
                sets.append(base64.b64encode(compiled).decode())
            elif len(names) > 1:
                jobs[:0] = [(roots, names[: len(names) // 2]), (roots, names[len(names) // 2 :])]
            else:
                errors.seek(0)
                lines = errors.read().decode(errors="replace").splitlines()
                # A missing import is reported twice; the other line says where it was imported.
                problems += [
                    line for line in lines if "warning:" not in line and "File not found" not in line
                ]
    json.dump([sets, list(dict.fromkeys(problems))], sys.stdout)
    return 0
