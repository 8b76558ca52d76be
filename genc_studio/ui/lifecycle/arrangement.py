"""The window's size, panes and open files, from one start to the next."""

from __future__ import annotations

import contextlib
from pathlib import Path

from PySide6.QtCore import QByteArray

from genc_studio import settings
from genc_studio.ui.main_window import MainWindow


def restore_arrangement(window: MainWindow) -> None:
    stored = settings.recall("window", {})
    if isinstance(geometry := stored.get("geometry"), str):
        window.restoreGeometry(QByteArray.fromBase64(geometry.encode()))
    with contextlib.suppress(LookupError, TypeError, ValueError, OverflowError):
        window.panes.arrange(stored["panes"])


def reopen_files(window: MainWindow) -> None:
    stored = settings.recall("open_files", []) if settings.recall("reopen_files", True) else []
    for path in (Path(name) for name in stored if isinstance(name, str)):
        if path.is_file():
            window.files.open(path)
    current = settings.recall("window", {}).get("tab")
    if isinstance(current, int) and 0 <= current < window.workspace.count():
        window.workspace.setCurrentIndex(current)


def store_arrangement(window: MainWindow) -> None:
    paths = [page.session.document.path for page in window.workspace.pages]
    arrangement = {
        "geometry": bytes(window.saveGeometry().toBase64().data()).decode(),
        "panes": window.panes.arrangement,
        "tab": sum(map(bool, paths[: window.workspace.currentIndex()])),
    }
    with contextlib.suppress(OSError):
        settings.remember("window", arrangement)
        settings.remember("open_files", [str(path) for path in paths if path])
