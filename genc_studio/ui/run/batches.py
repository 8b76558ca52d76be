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
from genc_studio.runtime.run_job import BatchJob, Circumstances, RowReport, Updates
from genc_studio.runtime.worker import Report
from genc_studio.safety.choice import SafetyChoice
from genc_studio.safety.policy import Policy
from genc_studio.safety.tuning import ScoreTable
from genc_studio.ui import dialogs
from genc_studio.ui.busy import wait_for
from genc_studio.ui.page import Page
from genc_studio.ui.run.arguments import adopt_argument
from genc_studio.ui.run.controller import RunController
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.run.supervisor import Refused, Supervisor, circumstances_of, setup_of
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer

_FILTERS = "Datasets (*.csv *.tsv *.jsonl *.ndjson *.json *.txt);;All files (*)"


class Batch:
    """A dataset, and what one version of the computation made of its rows so far."""

    def __init__(self, path: Path, dataset: Dataset, buffer: Buffer, safety: SafetyChoice | None) -> None:
        self.path, self.dataset, self.buffer, self.safety = path, dataset, buffer, safety
        self.policy = self._tuned = safety and Policy.chosen(safety)
        # The column that says which rows are unsafe, and what it says.
        self.label: str | None = None
        self.labels: dict[int, bool] = {}
        self.results: dict[int, RowResult] = {}
        # The positions of the rows as they finished, which is how `scores` numbers them.
        self.order: list[int] = []
        self.scores = ScoreTable()
        self.failed: set[int] = set()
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
        self.order.append(result.position)
        self.scores.add(
            [finding for safety in result.safeties for finding in safety.findings],
            complete=all(s.complete for s in result.safeties),
        )
        if result.outcome.error:
            self.failed.add(result.position)

    def retune(self, policy: Policy | None) -> bool:
        """As `RunResults.retune`."""
        policy = policy if policy and policy.can_rejudge(self.policy) else self.policy
        before, self._tuned = self._tuned, policy
        return bool(policy and before and policy.thresholds != before.thresholds)

    def judged(self, position: int) -> RowResult | None:
        result = self.results.get(position)
        return result and result._replace(safeties=tuple(each.under(self._tuned) for each in result.safeties))

    @property
    def flagged(self) -> set[int]:
        flags = self.scores.flagged(self._tuned.thresholds if self._tuned else None)
        return {self.order[item] for item in flags.nonzero()[0].tolist()}

    def run_of(self, position: int) -> RunResults:
        start, length = self._places[position]
        self._spool.seek(start)
        details: Updates = pickle.loads(zlib.decompress(self._spool.read(length)))
        given = self.dataset.rows[position].argument(self.label)
        if isinstance(given, StudioError):
            raise given
        recording = Recording(
            b"", encode(given), True, details.nodes, details.answers, self.results[position].outcome
        )
        results = RunResults.of_recording(self.buffer, recording._replace(safety=self.safety))
        results.retune(self._tuned)
        return results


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

    def run_all(self, page: Page, path: Path, label: str | None = None) -> None:
        """With no `label`, a column called "label" is one if it reads as such and the computation does not want it."""
        try:
            safety = circumstances_of(page.session, frozenset()).safety
            dataset = wait_for(page, f"Reading {path.name}…", lambda _: read_dataset(path))
        except (StudioError, OSError) as error:
            page.session.refused.emit(explain(error))
            return
        self.stop()
        page.banners.clear("refused")
        page.banners.clear("dataset")
        analysis = page.session.checks.analysis
        wanted = analysis.wanted_labels if analysis else []
        likely = (
            name
            for name in dataset.label_columns()
            if name == label or (label is None and name.lower() == "label")
        )
        label = next((name for name in likely if name not in wanted), None)
        dataset, warning = dataset.fitted_to(analysis, label)
        if warning:
            page.banners.post("dataset", warning, "warning")
        page.session.batch = batch = Batch(path, dataset, page.session.document.buffer, safety)
        if label in dataset.columns:
            batch.label, batch.labels = label, dataset.labels_in(label)
        self.resume(page)
        self._workspace.batch_began.emit()

    def resume(self, page: Page, refused: Refused = frozenset()) -> None:
        """With the computation and policy as they were when the batch began, so that no table mixes two versions."""
        self.stop()
        batch = page.session.batch
        assert batch is not None
        if page.session.run_input.remote:
            batch.ending = "A dataset runs only on this machine. Choose that in the Run panel."
        elif page.session.run_input.enforce != bool(batch.safety and batch.safety.enforce):
            batch.ending = (
                "The safety mode has changed since these rows ran. Choose Run Again, or change it back."
            )
        else:
            batch.ending = None
            rows = [(position, batch.dataset.rows[position]) for position in batch.remaining]
            circumstances = Circumstances(setup_of(page.session), batch.safety, refused)
            job = BatchJob(batch.buffer.read(), rows, circumstances, batch.label)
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
