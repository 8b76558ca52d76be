"""Finding a window that is already open, and handing files to it."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Sequence
from pathlib import Path

from genc_studio.locations import cache_folder

_PATIENCE_MS = 3000


def address_file() -> Path:
    """One for each screen, so that a file never opens on a screen that nobody is looking at."""
    screen = repr([os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")])
    return cache_folder() / f"window-{zlib.crc32(screen.encode()):08x}"


def hand_over(paths: Sequence[Path]) -> bool:
    """False if no window took them."""
    try:
        name = address_file().read_text(encoding="utf-8")
    except (OSError, ValueError):
        return False
    from PySide6.QtNetwork import QLocalSocket

    caller = QLocalSocket()
    caller.connectToServer(name)
    if not caller.waitForConnected(_PATIENCE_MS):
        return False
    caller.write(json.dumps([str(path.absolute()) for path in paths]).encode() + b"\n")
    caller.flush()
    return caller.waitForReadyRead(_PATIENCE_MS)
