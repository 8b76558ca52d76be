"""A dataset's rows, with their results as they arrive."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QProgressBar, QTableView, QWidget

from genc_studio import words
from genc_studio.errors import StudioError, explain
from genc_studio.runtime.batch_report import export
from genc_studio.ui import dialogs
from genc_studio.ui.busy import wait_for
from genc_studio.ui.previews import one_line
from genc_studio.ui.result_list import look_data, make_compact
from genc_studio.ui.run.batches import Batch
from genc_studio.ui.run.commands import RunCommands
from genc_studio.ui.run.looks import input_preview, safety_look, value_preview
from genc_studio.ui.theme import Look
from genc_studio.ui.tree.model import Index
from genc_studio.ui.widgets import Label, button, column, named, row
from genc_studio.ui.workspace import Workspace

_SHARES = {"Row": 2, "Input": 9, "Result": 12, "Time": 3, "Safety": 5}
_EMPTY = "Run the computation on each row of a CSV or JSON Lines file."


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
        content, result = self.batch.dataset.rows[position].content, self.batch.judged(position)
        if column == "Row":
            return Look(f"{position + 1:,}", None, "dim")
        if column == "Input":
            return Look(input_preview(content))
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
    def __init__(self, workspace: Workspace, runs: RunCommands) -> None:
        super().__init__()
        self._workspace = workspace
        self._batches = batches = runs.batches
        self._label_columns: list[str] = []
        self.label = named(QComboBox(), "Column of labels")
        self.label.setToolTip(
            "The column that says which rows are unsafe. It is not passed on, so the rows run again."
        )
        self.label.activated.connect(self._run_again)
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
        self.only_notable = QCheckBox("Only problems")
        self.only_notable.toggled.connect(self._list)
        self.toggle = button("Stop", self._stop_or_resume)
        self.again = button("Run Again", self._run_again)
        self.export = button("Export…", self._export)
        choose = button("Choose…", batches.choose)
        controls = row(
            self.status,
            self._progress,
            self.only_notable,
            self.label,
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
        if batch is not self.rows.batch or batch is None:
            self.table.clearSelection()
            self.rows.batch = batch
            self._list_labels(batch)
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
        flagged = batch.flagged
        counted = f"{done:,} of {words.count(total, 'row')}" if done < total else words.count(total, "row")
        counts = {"failed": len(batch.failed), "flagged": len(flagged)}
        summary = ", ".join([counted, *(f"{number:,} {what}" for what, number in counts.items() if number)])
        stale = ", before the last edit" * (batch.buffer.pieces != session.document.buffer.pieces)
        self.status.say(f"{one_line(batch.path.name)}: {summary}{stale}. {batch.ending or ''}")
        self.table.viewport().update()
        if done == total and not self.table.selectionModel().hasSelection() and self.rows.positions:
            self.table.selectRow(0 if self.only_notable.isChecked() else min(batch.failed or flagged or {0}))

    def _list(self) -> None:
        batch = self.rows.batch
        positions: list[int] | range = range(len(batch.dataset.rows) if batch else 0)
        if batch and self.only_notable.isChecked():
            positions = sorted(batch.failed | batch.flagged)
        if positions != self.rows.positions:
            current = self.table.currentIndex()
            kept = self.rows.positions[current.row()] if self.table.selectionModel().hasSelection() else None
            self.rows.beginResetModel()
            self.rows.positions = positions
            self.rows.endResetModel()
            if kept is not None and kept in positions:
                self.table.selectRow(positions.index(kept))

    def _list_labels(self, batch: Batch | None) -> None:
        self._label_columns = batch.dataset.label_columns() if batch else []
        self.label.clear()
        self.label.addItems(
            ["No labels", *(f"Labels: {one_line(name)[:20]}" for name in self._label_columns)]
        )
        self.label.setCurrentIndex(self._label_columns.index(batch.label) + 1 if batch and batch.label else 0)
        self.label.setVisible(bool(self._label_columns))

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
            self._batches.run_all(
                self._workspace.page,
                self.rows.batch.path,
                ["", *self._label_columns][self.label.currentIndex()],
            )

    def _export(self) -> None:
        session, batch = self._workspace.session, self.rows.batch
        if session is None or batch is None:
            return
        suggestion = batch.path.with_name(f"{batch.path.stem}-results.csv")
        if path := dialogs.file_to_save(
            self, "Export Results", suggestion, "CSV (*.csv);;JSON Lines (*.jsonl)"
        ):
            results = list(filter(None, map(batch.judged, sorted(batch.results))))
            try:
                wait_for(
                    self,
                    f"Writing {path.name}…",
                    lambda _: export(path, batch.dataset, results, session.mask.always),
                )
            except (StudioError, OSError) as error:
                self._workspace.complain(explain(error))
