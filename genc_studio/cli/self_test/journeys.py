"""What a user does, from end to end. Each imports what it needs, so that one fault hides no other."""

from __future__ import annotations

import os
import pkgutil
import subprocess
import sys
import tempfile
import threading
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import genc_studio
from genc_studio.cli.main import COMMANDS, parser_for
from genc_studio.cli.self_test.expectations import expect
from genc_studio.locations import RESOURCES, child_command

if TYPE_CHECKING:
    from genc_studio.runtime.setup import Setup

_PATIENCE = 60
_SCHEMA = """syntax = "proto3";
import "google/protobuf/timestamp.proto";
message Note { string title = 1; google.protobuf.Timestamp written = 2; }
"""
_EXAMPLE = RESOURCES / "examples" / "prompt_chain.binpb"
_ANSWER = "Light scatters."


def edit_and_save() -> None:
    with tempfile.TemporaryDirectory() as folder:
        schema, file = Path(folder, "note.proto"), Path(folder, "note.binpb")
        schema.write_text(_SCHEMA)
        file.write_bytes(b"\x0a\x03old\x12\x02\x08\x01")
        arguments = parser_for("set").parse_args(
            [str(file), "written.seconds", "300", "--schema", str(schema), "--type", "Note"]
        )
        arguments.execute(arguments)
        expect(file.read_bytes(), b"\x0a\x03old\x12\x03\x08\xac\x02")


def run_in_a_child() -> None:
    from genc_studio.runtime.records import Outcome
    from genc_studio.runtime.run_job import Circumstances, RunJob
    from genc_studio.runtime.worker import Done, pack, unpack

    job = RunJob(_EXAMPLE.read_bytes(), _text("Why?"), True, Circumstances(_setup(), None))
    reports: list[object] = []
    received = bytearray()
    with subprocess.Popen(child_command("worker"), 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        deadline = threading.Timer(_PATIENCE, child.kill)
        deadline.start()
        try:
            child.stdin.write(pack(job))
            while not any(isinstance(each, Done) for each in reports) and (data := child.stdout.read(4096)):
                received += data
                reports += unpack(received)
        finally:
            deadline.cancel()
    expect(reports[-1:], [Done()])
    outcomes = [(each.error, each.result) for each in reports if isinstance(each, Outcome)]
    expect(outcomes, [(None, _text(_ANSWER))])


def call_on_loopback() -> None:
    from genc_studio.runtime.remote import RemoteExecutor
    from genc_studio.runtime.server import ServerOptions, start_server
    from genc_studio.runtime.setup import HostFactory

    hosts = HostFactory(_setup())
    server, address = start_server(ServerOptions(), hosts)
    try:
        result = RemoteExecutor(address).run(
            _EXAMPLE.read_bytes(), _text("Why?"), hosts.host(), call=True, timeout=_PATIENCE
        )
    finally:
        server.stop(None).wait()
    expect(result, _text(_ANSWER))


def paint_the_window() -> None:
    from genc_studio.ui.system_check import check_system

    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        # That platform warns of each thing that it cannot do with a window.
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
    check_system()
    from genc_studio.ui.self_test import paint

    paint(_EXAMPLE)


def import_everything() -> None:
    """A freezer finds neither the modules that are imported by name, nor what they import."""
    for name in COMMANDS:
        parser_for(name)
    for module in pkgutil.walk_packages(genc_studio.__path__, "genc_studio."):
        if module.name != "genc_studio.__main__":
            import_module(module.name)


def _setup() -> Setup:
    from genc_studio.runtime.bindings import LOCAL_URI, Binding
    from genc_studio.runtime.setup import Setup

    return Setup({LOCAL_URI: Binding(f"canned:{_ANSWER}")})


def _text(text: str) -> bytes:
    from genc_studio.runtime.encode import encode
    from genc_studio.runtime.value import text_value

    return encode(text_value(text))
