"""Telling a trace from other files, without loading what reads one."""

import contextlib
from pathlib import Path

TRACE, TRACE_FORMAT = "genc_studio.Trace", "genc-studio trace"
# Field 1, which is written first.
_START = b"\x0a\x11" + TRACE_FORMAT.encode()


def is_trace(path: Path) -> bool:
    # Looking into a pipe would use up its start.
    if path.is_file():
        with contextlib.suppress(OSError), path.open("rb") as file:
            return file.read(len(_START)) == _START
    return False
