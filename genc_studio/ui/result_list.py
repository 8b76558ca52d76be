"""A flat list that fills as a job finds things: matches, problems or differences."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.ui import icons, theme
from genc_studio.ui.job import Job
from genc_studio.ui.theme import Look
from genc_studio.ui.tree.model import Index
from genc_studio.ui.widgets import Label, tooltip

MOST_RESULTS = 100_000
# Each column's share of the width, and what it shows of a result.
Columns = Mapping[str, tuple[int, Callable[[Any], Look]]]


def look_data(look: Callable[[], Look], role: int) -> Any:
    try:
        if role == Qt.ItemDataRole.DisplayRole:
            return look().text
        if role == Qt.ItemDataRole.ForegroundRole:
            return theme.colour(look().meaning)
        if role == Qt.ItemDataRole.DecorationRole:
            shown = look()
            return shown.icon and icons.icon(shown.icon, shown.meaning)
        return (
            tooltip(text) if role == Qt.ItemDataRole.ToolTipRole and len(text := look().text) > 24 else None
        )
    except StudioError:
        return None


def make_compact(table: QTableView) -> None:
    table.setFrameShape(QTableView.Shape.NoFrame)
    table.setAlternatingRowColors(True)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 5)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    table.horizontalHeader().setHighlightSections(False)


class _Results(QAbstractTableModel):
    def __init__(self, columns: Columns) -> None:
        super().__init__()
        self.titles = list(columns)
        self.results: list[Any] = []
        self._looks = [look for _, look in columns.values()]

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.results)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.titles[section] if wanted else None

    def data(self, index: Index, role: int = 0) -> Any:
        return look_data(lambda: self._looks[index.column()](self.results[index.row()]), role)


class ResultList(QTableView):
    chosen = Signal(object)
    # The results, or the current one, changed.
    updated = Signal()

    def __init__(self, noun: str, columns: Columns, plural: str = "") -> None:
        super().__init__()
        self._nouns = noun, plural or f"{noun}s"
        self._shares = [share for share, _ in columns.values()]
        self._wanted_row = -1
        self._restoring = False
        self.rows = _Results(columns)
        self.summary = Label(meaning="dim")
        self.job = Job(self)
        self.job.advanced.connect(self._add)
        self.job.ended.connect(self._conclude)
        self.setModel(self.rows)
        self.setAccessibleName(self._nouns[1].title())
        make_compact(self)
        self.setShowGrid(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)

    @property
    def results(self) -> list[Any]:
        return self.rows.results

    @property
    def current(self) -> Any:
        return self.results[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def fill(self, work: Callable[[], Iterator[Any]] | None, *, keep_place: bool = False) -> None:
        self._wanted_row = self.currentIndex().row() if keep_place else -1
        self.job.stop()
        self.rows.beginResetModel()
        self.rows.results = []
        self.rows.endResetModel()
        self.summary.say("Looking…" if work else " ", "dim")
        if work:
            self.job.start(work)
        self.updated.emit()

    def _add(self, found: list[Any]) -> None:
        if found := found[: MOST_RESULTS - len(self.results)]:
            self.rows.beginInsertRows(QModelIndex(), len(self.results), len(self.results) + len(found) - 1)
            self.results.extend(found)
            self.rows.endInsertRows()
            self.updated.emit()
        so_far = f"{words.count(len(self.results), *self._nouns)} so far…" if self.results else "Looking…"
        self.summary.say(f"{so_far} {self.job.share_read:.0%}" if self.job.share_read else so_far)
        if len(self.results) == MOST_RESULTS:
            self.job.stop()
            self.summary.say(f"The first {words.count(MOST_RESULTS, *self._nouns)}")

    def _conclude(self, reason: str) -> None:
        counted = words.count(len(self.results), *self._nouns) if self.results else f"No {self._nouns[1]}"
        self.summary.say(reason or counted, "error" if reason else "dim")
        if self._wanted_row >= 0 and self.results:
            self._restoring = True
            self.selectRow(min(self._wanted_row, len(self.results) - 1))
            self._restoring = False
        self.updated.emit()

    def step(self, by: int) -> None:
        if self.results:
            self.selectRow((max(self.currentIndex().row(), -1 if by > 0 else 0) + by) % len(self.results))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._restoring:
            self.chosen.emit(self.current)
        self.updated.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for column, share in enumerate(self._shares):
            self.setColumnWidth(column, self.viewport().width() * share // sum(self._shares))
