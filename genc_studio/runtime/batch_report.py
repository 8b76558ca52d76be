"""A batch's results as JSON Lines or CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from genc_studio.atomic import write_atomically
from genc_studio.document.table import spreadsheet_text
from genc_studio.errors import StudioError
from genc_studio.runtime.batch import RowResult
from genc_studio.runtime.dataset import Dataset, Row
from genc_studio.runtime.printing import error_json, safety_json, value_json, value_text
from genc_studio.safety.findings import highest_scores


def json_line(row: Row, result: RowResult) -> str:
    outcome = result.outcome
    before = {"row": result.position + 1, "input": _input(row)}
    after = {
        "error": error_json(outcome.error),
        "ms": round(outcome.seconds * 1000, 3),
        "safety": result.safety and safety_json(result.safety),
    }
    return f'{json.dumps(before)[:-1]}, "result": {value_json(outcome.result)}, {json.dumps(after)[1:]}\n'


def export(
    path: Path, dataset: Dataset, results: Sequence[RowResult], mask: Callable[[bytes], bytes]
) -> None:
    """As CSV if the name ends in .csv, and otherwise as JSON Lines. An input may hold a key too, hence `mask`."""
    if path.suffix.lower() == ".csv":
        output = io.StringIO()
        csv.writer(output).writerows(_csv_rows(dataset, results))
        # Without the mark, Excel does not read the file as UTF-8.
        write_atomically(path, [mask(output.getvalue().encode("utf-8-sig", errors="replace"))])
    else:
        write_atomically(
            path, (mask(json_line(dataset.rows[each.position], each).encode()) for each in results)
        )


def _input(row: Row) -> Any:
    return None if isinstance(row.content, StudioError) else row.content


def _csv_rows(dataset: Dataset, results: Sequence[RowResult]) -> Iterator[list[object]]:
    scores = [highest_scores(each.safety.findings if each.safety else ()) for each in results]
    labels = list({label: None for each in scores for label in each})
    only_columns = all(isinstance(row.content, dict | StudioError) for row in dataset.rows)
    columns = dataset.columns if only_columns else ["input"]
    yield list(map(spreadsheet_text, ["row", *columns, "result", "error", "ms", "verdict", *labels]))
    for (position, outcome, _), result, scored in zip(results, results, scores, strict=True):
        given = _input(dataset.rows[position])
        cells = [(given or {}).get(name) for name in columns] if only_columns else [given]
        texts = [
            *(cell if isinstance(cell, str) else "" if cell is None else json.dumps(cell) for cell in cells),
            "" if outcome.result is None else value_text(outcome.result),
            f"{outcome.error.code}: {outcome.error.message}" if outcome.error else "",
        ]
        verdict = (result.safety.verdict or "not_scored") if result.safety else ""
        yield [
            *(position + 1, *map(spreadsheet_text, texts), round(outcome.seconds * 1000, 3), verdict),
            *(scored.get(label, "") for label in labels),
        ]
