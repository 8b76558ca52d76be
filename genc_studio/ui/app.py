"""Starts the window."""

from __future__ import annotations

import gc
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from genc_studio.locations import ICON
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.types import MessageType
from genc_studio.ui import theme
from genc_studio.ui.lifecycle.address import hand_over
from genc_studio.ui.lifecycle.arrangement import reopen_files, restore_arrangement, store_arrangement
from genc_studio.ui.main_window import MainWindow

_AFTER_FIRST_ROWS_MS = 150


def launch(
    files: Sequence[Path],
    catalog: Catalog,
    message_type: MessageType | None,
    container: str | None,
    *,
    compare: bool,
    alone: bool,
) -> int:
    """A window that is `alone` neither hands its files to one that is open, nor takes those of later launches."""
    application = QApplication.instance() or QApplication(theme.ARGUMENTS)
    application.setApplicationName("GenC Studio")
    if not alone and hand_over(files):
        return 0
    QApplication.setDesktopFileName("genc-studio")
    theme.install()
    window = MainWindow(catalog)
    sys.excepthook = partial(_show_exception, window)
    # Python never sees Ctrl+C while Qt waits for events.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    restore_arrangement(window)
    if not alone:
        window.closed.connect(partial(store_arrangement, window))
    if not (alone or files):
        reopen_files(window)
    if sys.platform == "darwin":
        application.installEventFilter(_Finder(window))
    pages = [window.files.open(path, message_type, container) for path in files]
    if compare and pages[0] and pages[1]:
        window.files.compare(pages[0], pages[1])
    window.show()
    QTimer.singleShot(_AFTER_FIRST_ROWS_MS, window, partial(_attend, window, answers_launches=not alone))
    # The command line lets garbage pile up. Here, collecting a pile would be a stall.
    gc.freeze()
    gc.set_threshold(3000, 2, 2)
    return application.exec()


class _Finder(QObject):
    """macOS does not start a program on a file, but sends it an event."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            QTimer.singleShot(0, self, partial(self._window.bring_forward, [Path(event.file())]))
        return False


def _attend(window: MainWindow, *, answers_launches: bool) -> None:
    from genc_studio.ui.lifecycle.attendant import Attendant

    QApplication.setWindowIcon(QIcon(str(ICON)))
    Attendant(window, answers_launches=answers_launches)


def _show_exception(
    window: MainWindow, _kind: type[BaseException], error: BaseException, _trace: TracebackType | None
) -> None:
    from genc_studio.ui.lifecycle.faults import report_fault

    report_fault(window.workspace, error)
