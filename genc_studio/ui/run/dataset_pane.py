"""A dataset's rows, with their results as they arrive."""

from __future__ import annotations

import json
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QProgressBar, QTableView, QWidget

from genc_studio import words
from genc_studio.errors import StudioError, explain
from genc_studio.runtime.batch import RowResult
from genc_studio.runtime.batch_report import export
from genc_studio.safety.findings import OK
from genc_studio.ui import dialogs
from genc_studio.ui.busy import wait_for
from genc_studio.ui.previews import one_line
from genc_studio.ui.result_list import look_data, make_compact
from genc_studio.ui.run.batches import Batch, BatchController
from genc_studio.ui.run.looks import safety_look, value_preview
from genc_studio.ui.theme import Look
from genc_studio.ui.tree.model import Index
from genc_studio.ui.widgets import Label, button, column, named, row
from genc_studio.ui.workspace import Workspace

_SHARES = {"Row": 2, "Input": 9, "Result": 12, "Time": 3, "Safety": 5}
_EMPTY = "Run the computation on each row of a CSV or JSON Lines file."


def _is_notable(result: RowResult) -> bool:
    return result.outcome.error is not None or any(each.verdict not in (OK, None) for each in result.safeties)


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.batch: Batch | None = None
        self.positions: list[int] | range = []

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.positions)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_SHARES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return list(_SHARES)[section] if wanted else None

    def data(self, index: Index, role: int = 0) -> Any:
        return look_data(lambda: self._look(self.positions[index.row()], list(_SHARES)[index.column()]), role)

    def _look(self, position: int, column: str) -> Look:
        assert self.batch is not None
        content, result = self.batch.dataset.rows[position].content, self.batch.results.get(position)
        if column == "Row":
            return Look(f"{position + 1:,}", None, "dim")
        if column == "Input":
            cells = (
                content.values()
                if isinstance(content, dict)
                else []
                if isinstance(content, StudioError)
                else [content]
            )
            return Look(
                one_line("  ·  ".join(c[:201] if isinstance(c, str) else json.dumps(c) for c in cells))
            )
        if result is None:
            return Look()
        if column == "Time":
            return Look(words.duration(result.outcome.seconds), None, "dim")
        if column == "Safety":
            return safety_look(safety, expected=False) if (safety := result.safety) else Look()
        if error := result.outcome.error:
            return Look(one_line(f"{error.code}: {error.message}"), "failed", "error")
        return Look(value_preview(result.outcome.result), "ok")


class _Table(QTableView):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        # On macOS, Qt would not count Return as activating a row.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.doubleClicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for number, share in enumerate(_SHARES.values()):
            self.setColumnWidth(number, self.viewport().width() * share // sum(_SHARES.values()))


class DatasetPane(QWidget):
    def __init__(self, workspace: Workspace, batches: BatchController) -> None:
        super().__init__()
        self._workspace, self._batches = workspace, batches
        self._notable: list[int] = []
        self._looked_at = 0
        self.rows = _Rows()
        self.table = named(_Table(showGrid=False), "Rows of the dataset")
        self.table.setModel(self.rows)
        make_compact(self.table)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.doubleClicked.connect(self._open)
        self.status = Label(meaning="dim")
        self._progress = named(QProgressBar(textVisible=False), "Rows done")
        self._progress.setMaximumWidth(140)
        self.only_notable = QCheckBox("Only failed or flagged")
        self.only_notable.toggled.connect(self._list)
        self.toggle = button("Stop", self._stop_or_resume)
        self.again = button("Run All Again", self._run_again)
        self.export = button("Export…", self._export)
        choose = button("Choose a File…", batches.choose)
        controls = row(
            self.status,
            self._progress,
            self.only_notable,
            self.toggle,
            self.again,
            self.export,
            choose,
            margin=6,
        )
        controls.setStretch(0, 1)
        layout = column(controls, self.table)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.table)
        batches.advanced.connect(self._show_batch)
        workspace.changed.connect(self._show_batch)
        self._show_batch()

    @property
    def _running(self) -> bool:
        return self._batches.running is not None and self._batches.running is self._workspace.page

    def _show_batch(self) -> None:
        session = self._workspace.session
        batch = session.batch if session else None
        if batch is not self.rows.batch:
            self._notable, self._looked_at = [], 0
            self.rows.batch = batch
            self._list()
        done, total = (len(batch.results), len(batch.dataset.rows)) if batch else (0, 0)
        self._progress.setVisible(self._running)
        self._progress.setRange(0, total)
        self._progress.setValue(done)
        self.toggle.setVisible(done < total)
        self.toggle.setText("Stop" if self._running else "Resume")
        for control in (self.only_notable, self.again, self.export):
            control.setVisible(batch is not None and not (self._running and control is self.again))
        self.export.setEnabled(done > 0)
        if batch is None or session is None:
            self.status.say(_EMPTY)
            return
        self._note_arrivals(batch)
        counted = f"{done:,} of {words.count(total, 'row')}" if done < total else words.count(total, "row")
        counts = {"failed": batch.failures, "flagged": len(self._notable) - batch.failures}
        summary = ", ".join([counted, *(f"{number:,} {what}" for what, number in counts.items() if number)])
        stale = ", before the last edit" * (batch.buffer.pieces != session.document.buffer.pieces)
        self.status.say(f"{one_line(batch.path.name)}: {summary}{stale}. {batch.ending or ''}")
        self.table.viewport().update()
        if done == total and not self.table.currentIndex().isValid() and self.rows.positions:
            self.table.selectRow(0 if self.only_notable.isChecked() else self._first_to_look_at(batch))

    def _first_to_look_at(self, batch: Batch) -> int:
        return min(self._notable, key=lambda at: (batch.results[at].outcome.error is None, at), default=0)

    def _note_arrivals(self, batch: Batch) -> None:
        arrived = list(batch.results.values())[self._looked_at :]
        self._looked_at += len(arrived)
        fresh = sorted(result.position for result in arrived if _is_notable(result))
        self._notable += fresh
        if fresh and isinstance(shown := self.rows.positions, list):
            self.rows.beginInsertRows(QModelIndex(), len(shown), len(shown) + len(fresh) - 1)
            shown += fresh
            self.rows.endInsertRows()

    def _list(self) -> None:
        self.rows.beginResetModel()
        total = len(self.rows.batch.dataset.rows) if self.rows.batch else 0
        self.rows.positions = sorted(self._notable) if self.only_notable.isChecked() else range(total)
        self.rows.endResetModel()

    def _open(self, index: QModelIndex) -> None:
        if index.isValid() and self._workspace.page and self._workspace.commit_edits():
            self._batches.open_row(self._workspace.page, self.rows.positions[index.row()])

    def _stop_or_resume(self) -> None:
        if self._running:
            self._batches.stop()
        elif self._workspace.page:
            self._batches.resume(self._workspace.page)

    def _run_again(self) -> None:
        if self._workspace.page and self.rows.batch and self._workspace.commit_edits():
            self._batches.run_all(self._workspace.page, self.rows.batch.path)

    def _export(self) -> None:
        if (batch := self.rows.batch) is None:
            return
        suggestion = batch.path.with_name(f"{batch.path.stem}-results.csv")
        if path := dialogs.file_to_save(
            self, "Export Results", suggestion, "CSV (*.csv);;JSON Lines (*.jsonl)"
        ):
            results = sorted(batch.results.values())
            try:
                wait_for(self, f"Writing {path.name}…", lambda _: export(path, batch.dataset, results))
            except (StudioError, OSError) as error:
                self._workspace.complain(explain(error))
