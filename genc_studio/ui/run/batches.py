"""Running a dataset in a child process of its own, so that a row can be debugged meanwhile."""

from __future__ import annotations

import pickle
import tempfile
import weakref
import zlib
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from genc_studio.errors import StudioError, explain
from genc_studio.runtime.batch import RowResult
from genc_studio.runtime.dataset import Dataset, read_dataset
from genc_studio.runtime.encode import encode
from genc_studio.runtime.recording import Recording
from genc_studio.runtime.run_job import BatchJob, RowReport, Updates
from genc_studio.runtime.worker import Report
from genc_studio.ui import dialogs
from genc_studio.ui.busy import wait_for
from genc_studio.ui.page import Page
from genc_studio.ui.run.arguments import adopt_argument
from genc_studio.ui.run.controller import RunController
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.run.supervisor import Refused, Supervisor, circumstances_of
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer

_FILTERS = "Datasets (*.csv *.tsv *.jsonl *.ndjson *.json *.txt);;All files (*)"


class Batch:
    """A dataset, and what one version of the computation made of its rows so far."""

    def __init__(self, path: Path, dataset: Dataset, buffer: Buffer) -> None:
        self.path, self.dataset, self.buffer = path, dataset, buffer
        self.results: dict[int, RowResult] = {}
        self.failures = 0
        self.ending: str | None = None
        # Every row's calls would not fit in memory.
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._places: dict[int, tuple[int, int]] = {}

    @property
    def remaining(self) -> list[int]:
        return [position for position in range(len(self.dataset.rows)) if position not in self.results]

    def add(self, report: RowReport) -> None:
        result = report.result
        self._places[result.position] = self._spool.seek(0, 2), len(report.details)
        self._spool.write(report.details)
        self.results[result.position] = result
        self.failures += result.outcome.error is not None

    def run_of(self, position: int) -> RunResults:
        start, length = self._places[position]
        self._spool.seek(start)
        details: Updates = pickle.loads(zlib.decompress(self._spool.read(length)))
        given = self.dataset.rows[position].argument()
        if isinstance(given, StudioError):
            raise given
        recording = Recording(
            b"", encode(given), True, details.nodes, details.answers, self.results[position].outcome
        )
        return RunResults.of_recording(self.buffer, recording)


class BatchController(Supervisor):
    advanced = Signal()

    def __init__(self, workspace: Workspace, runs: RunController) -> None:
        super().__init__(workspace, runs.weights, repaint_ms=100)
        self._runs = runs

    def choose(self) -> None:
        if (page := self._workspace.page) is None:
            return
        near = page.session.batch.path if page.session.batch else page.session.document.path
        if path := dialogs.file_to_open(page, "Run on a Dataset", near, _FILTERS):
            self.run_all(page, path)

    def run_all(self, page: Page, path: Path) -> None:
        try:
            dataset = wait_for(page, f"Reading {path.name}…", lambda _: read_dataset(path))
        except (StudioError, OSError) as error:
            page.session.refused.emit(explain(error))
            return
        self.stop()
        page.banners.clear("refused")
        page.banners.clear("dataset")
        analysis = page.session.checks.analysis
        dataset, warning = dataset.fitted_to(analysis.wanted_labels if analysis else ())
        if warning:
            page.banners.post("dataset", warning, "warning")
        page.session.batch = Batch(path, dataset, page.session.document.buffer)
        self.resume(page)
        self._workspace.batch_began.emit()

    def resume(self, page: Page, refused: Refused = frozenset()) -> None:
        """With the computation as it was when the batch began, so that no table mixes two versions."""
        self.stop()
        batch = page.session.batch
        assert batch is not None
        if page.session.run_input.remote:
            batch.ending = "A dataset runs only on this machine. Choose that in the Run panel."
        else:
            batch.ending = None
            rows = [(position, batch.dataset.rows[position]) for position in batch.remaining]
            job = BatchJob(batch.buffer.read(), rows, circumstances_of(page.session, refused))
            self._launch(page, job, refused, partial(self.resume, page))
        self.advanced.emit()

    def open_row(self, page: Page, position: int) -> None:
        """Its run goes into the tree, and its input into the Run panel."""
        session, batch = page.session, page.session.batch
        if batch is None or position not in batch.results:
            return
        try:
            results = batch.run_of(position)
        except StudioError as error:
            session.refused.emit(str(error))
            return
        if self._runs.running is page:
            self._runs.stop()
        adopt_argument(session.run_input, results.argument)
        session.results, results.title = results, f"row {position + 1:,}"
        session.remember_run(results)
        session.input_changed.emit()
        session.results_changed.emit()
        session.select_cause(results.outcome and results.outcome.error)
        page.setFocus()

    def _take(self, session: Session, report: Report) -> None:
        if session.batch and isinstance(report, RowReport):
            session.batch.add(report)

    def _announce(self, _session: Session) -> None:
        self.advanced.emit()

    def _conclude(self, session: Session, reason: str | None) -> None:
        if session.batch:
            session.batch.ending = reason
