"""Shares the tree's width among its columns, until the user drags one."""

from __future__ import annotations

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QTreeView

from genc_studio.ui.tree.cells import FIELD, RESULT, SAFETY, TIME, TYPE, VALUE

_SHARES = {VALUE: 10, TYPE: 5, RESULT: 13}
_SAMPLES = {TIME: "00.00 ms  ", SAFETY: "flag filtered: insult 0.00"}


class ColumnWidths(QObject):
    def __init__(self, tree: QTreeView) -> None:
        super().__init__(tree)
        self._tree = tree
        self._dragged: dict[int, int] = {}
        self._names = 0
        self._adjusting = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.fit)
        # Only the rows on screen are measured.
        tree.header().setResizeContentsPrecision(0)
        tree.header().sectionResized.connect(self._note_drag)
        tree.expanded.connect(lambda _: self._soon.start())

    def _note_drag(self, column: int, old: int, new: int) -> None:
        if old and new and not self._adjusting and self._tree.header().underMouse():
            self._dragged[column] = new

    def fit(self) -> None:
        tree = self._tree
        width = tree.viewport().width()
        shown = [column for column in range(SAFETY + 1) if not tree.isColumnHidden(column)]
        # The names only ever get more room, so that the columns do not jump to and fro.
        self._names = max(self._names, tree.sizeHintForColumn(FIELD) + 12)
        fixed = {column: tree.fontMetrics().horizontalAdvance(text) + 12 for column, text in _SAMPLES.items()}
        fixed[FIELD] = max(width // 5, min(self._names, width * 2 // 5))
        fixed.update(self._dragged)
        left = width - sum(fixed[column] for column in shown if column in fixed)
        shares = sum(_SHARES[column] for column in shown if column not in fixed)
        self._adjusting = True
        for column in shown:
            tree.setColumnWidth(column, fixed.get(column) or max(60, left * _SHARES[column] // shares))
        self._adjusting = False
