"""Starts the window."""

from __future__ import annotations

import gc
import signal
import sys
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication

from genc_studio.errors import StudioError, explain
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.types import MessageType
from genc_studio.ui import theme
from genc_studio.ui.main_window import MainWindow


def launch(
    files: Sequence[Path],
    catalog: Catalog,
    message_type: MessageType | None,
    container: str | None,
    *,
    compare: bool,
) -> int:
    application = QApplication.instance() or QApplication(theme.ARGUMENTS)
    application.setApplicationName("GenC Studio")
    theme.install()
    window = MainWindow(catalog)
    sys.excepthook = partial(_show_exception, window)
    # Python never sees Ctrl+C while Qt waits for events.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    pages = [window.files.open(path, message_type, container) for path in files]
    if compare and pages[0] and pages[1]:
        window.files.compare(pages[0], pages[1])
    window.show()
    # The command line lets garbage pile up. Here, collecting a pile would be a stall.
    gc.freeze()
    gc.set_threshold(3000, 2, 2)
    return application.exec()


def _show_exception(
    window: MainWindow, _kind: type[BaseException], error: BaseException, _trace: TracebackType | None
) -> None:
    """The window stays open, with its unsaved edits."""
    if isinstance(error, StudioError | OSError):
        window.workspace.complain(explain(error))
    else:
        traceback.print_exception(error)
        window.workspace.complain(
            f"That did not work, because of a fault in Studio: {error!r}. Your edits are kept."
        )
