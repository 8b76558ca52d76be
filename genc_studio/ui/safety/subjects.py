"""The stored scores that a policy is tuned on: those of a dataset's rows, or of one run's calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from genc_studio.runtime.records import CallRecord
from genc_studio.safety.policy import Policy
from genc_studio.safety.tuning import ScoreTable
from genc_studio.ui.page import Page
from genc_studio.ui.previews import one_line
from genc_studio.ui.run.batches import Batch, BatchController
from genc_studio.ui.run.looks import input_preview, value_preview
from genc_studio.ui.run.results import RunResults


class Subject(NamedTuple):
    noun: str
    table: ScoreTable
    # The one that it ran under.
    policy: Policy | None
    # Whether each labelled item is unsafe.
    labels: Mapping[int, bool]
    describe: Callable[[int], str]
    show: Callable[[int], None]


def rows_of(page: Page, batch: Batch, batches: BatchController) -> Subject:
    def describe(item: int) -> str:
        position = batch.order[item]
        return f"Row {position + 1:,}: {input_preview(batch.dataset.rows[position].content)}"

    labels = {
        item: batch.labels[position] for item, position in enumerate(batch.order) if position in batch.labels
    }
    return Subject(
        "row",
        batch.scores,
        batch.policy,
        labels,
        describe,
        lambda item: batches.open_row(page, batch.order[item]),
    )


def calls_of(page: Page, results: RunResults) -> Subject:
    table = ScoreTable()
    calls: list[tuple[int, CallRecord]] = []
    for offset, call in results.calls():
        if call.safety and call.safety.findings:
            table.add(call.safety.under(results.policy).findings, complete=call.safety.complete)
            calls.append((offset, call))

    def show(item: int) -> None:
        offset, call = calls[item]
        results.nodes[offset].chosen = call.number
        page.session.select(results.node_for(page.session.document.root, offset))

    return Subject(
        "call", table, results.policy, {}, lambda item: one_line(value_preview(calls[item][1].input)), show
    )
