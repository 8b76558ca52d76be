"""Waiting for slow input and output while the window keeps painting."""

from __future__ import annotations

import threading
from collections.abc import Callable
from time import monotonic
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QProgressDialog, QWidget

from genc_studio.errors import StudioError
from genc_studio.progress import Progress
from genc_studio.ui.widgets import Label

Result = TypeVar("Result")
# Seconds before the window paints again, and then before the dialog shows.
_BRIEF, _PATIENCE = 0.05, 0.25
_FRAME = 0.016


class CancelledError(StudioError):
    pass


def wait_for(parent: QWidget, label: str, work: Callable[[Progress], Result]) -> Result:
    """Runs `work` in a thread. If it takes a while, a modal dialog shows progress and offers Cancel."""
    results: list[Result] = []
    errors: list[BaseException] = []
    cancelled = threading.Event()
    share: float | None = None

    def progress(done: float) -> None:
        nonlocal share
        share = done
        if cancelled.is_set():
            raise CancelledError(f"{label.rstrip('…')} was cancelled.")

    def perform() -> None:
        try:
            results.append(work(progress))
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=perform, daemon=True)
    thread.start()
    thread.join(_BRIEF)
    due = monotonic() + _PATIENCE
    while thread.is_alive() and monotonic() < due:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        thread.join(_FRAME)
    if thread.is_alive():
        _show_progress(parent, label, thread, cancelled, lambda: share)
    if errors:
        raise errors[0]
    return results[0]


def _show_progress(
    parent: QWidget,
    label: str,
    thread: threading.Thread,
    cancelled: threading.Event,
    share: Callable[[], float | None],
) -> None:
    dialog = QProgressDialog("", "Cancel", 0, 0, parent)
    dialog.setLabel(Label(label))
    dialog.setMinimumWidth(360)
    dialog.setAutoReset(False)
    dialog.canceled.connect(cancelled.set)
    loop = QEventLoop()

    def poll() -> None:
        if not thread.is_alive():
            loop.quit()
        elif (done := share()) is not None:
            dialog.setMaximum(1000)
            dialog.setValue(int(done * 1000))
        # Cancel hides the dialog, but nothing may touch the document until the work has let go of it.
        parent.window().setEnabled(not cancelled.is_set())

    timer = QTimer(dialog)
    timer.timeout.connect(poll)
    timer.start(30)
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.show()
    loop.exec()
    timer.stop()
    parent.window().setEnabled(True)
    dialog.hide()
    dialog.deleteLater()
