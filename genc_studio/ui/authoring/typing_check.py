"""Checks a computation as it would be with what is being typed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, QTimer, Signal

from genc_studio.document.node import Node
from genc_studio.errors import StudioError
from genc_studio.ui.session import Session
from genc_studio.wire.changes import Change, to_splices

# Larger ones are checked only when the edit is applied, so that typing never stalls.
_LARGEST = 200_000


class TypingCheck(QObject):
    # With the problem, or an empty text.
    found = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._trial: tuple[Session, Node, Callable[[], Sequence[Change]]] | None = None
        self._timer = QTimer(self, singleShot=True, interval=150)
        self._timer.timeout.connect(self._check)

    def soon(self, session: Session, node: Node, plan: Callable[[], Sequence[Change]]) -> None:
        if session.is_computation and session.document.buffer.size <= _LARGEST:
            self._trial = session, node, plan
            self._timer.start()

    def cancel(self) -> None:
        self._timer.stop()

    def _check(self) -> None:
        from genc_studio.ui.authoring.checks import Checks, owners

        assert self._trial is not None
        session, node, plan = self._trial
        buffer = session.document.buffer
        if node.revision.buffer is not buffer:
            return
        try:
            checks = Checks(buffer.spliced(to_splices(buffer, plan())))
        except StudioError:
            return
        # A static parameter's faults are those of its intrinsic, up to two levels above.
        remarks = (remark for key in owners(node)[:3] for remark in checks.remarks_on(key))
        self.found.emit(next((remark.text for remark in remarks), ""))
