"""`run --inputs`: one run for each row of a dataset."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Callable
from pathlib import Path

from genc_studio import words
from genc_studio.cli.output import meter, tell, write
from genc_studio.errors import StudioError
from genc_studio.runtime.authoring.analysis import Analysis
from genc_studio.runtime.batch import RowResult, run_batch
from genc_studio.runtime.batch_report import export, json_line
from genc_studio.runtime.dataset import read_dataset
from genc_studio.runtime.host import Host
from genc_studio.runtime.secrets import Secrets
from genc_studio.runtime.value import Value
from genc_studio.safety.findings import OK

Hosts = Callable[[argparse.Namespace, Value], tuple[Callable[[], Host], int]]


def run_inputs(arguments: argparse.Namespace, computation: Value, hosts: Hosts) -> int:
    if arguments.trace or arguments.replay:
        raise StudioError("--trace and --replay are for one run, and cannot go with --inputs.")
    dataset, warning = read_dataset(arguments.inputs).fitted_to(Analysis(computation), arguments.label)
    if warning:
        tell(warning)
    labels = dataset.labels_in(arguments.label) if arguments.label else {}
    judged: list[tuple[bool, bool]] = []
    positions = range((arguments.from_row or 1) - 1, len(dataset.rows))
    if not positions:
        raise StudioError(f"{arguments.inputs} has only {words.count(len(dataset.rows), 'row')}.")
    output = Path(arguments.output) if arguments.output not in (None, "-") else None
    if output:
        _check_output(output, arguments)
    rows = ((position, dataset.rows[position].argument(without=arguments.label)) for position in positions)
    finished = run_batch(computation, rows, *hosts(arguments, computation))
    keys = Secrets()
    keys.add_from(computation.intrinsics)
    early: dict[int, RowResult] = {}
    kept: list[RowResult] = []
    due, failed, stdout = positions.start, 0, sys.stdout
    try:
        with (
            meter("Running", beside_output=not output) as progress,
            contextlib.redirect_stdout(sys.stderr),
            contextlib.closing(finished),
        ):
            for arrived, _ in finished:
                early[arrived.position] = arrived
                while result := early.pop(due, None):
                    if output:
                        kept.append(result)
                    else:
                        write([keys.mask_text(json_line(dataset.rows[due], result))], stdout)
                        stdout.flush()
                    if due in labels and (safety := result.safety) and safety.verdict:
                        judged.append((safety.verdict != OK, labels[due]))
                    due, failed = due + 1, failed + bool(result.outcome.error)
                progress((due - positions.start) / len(positions))
    except KeyboardInterrupt:
        tell(f"Stopped. To go on, add --from-row {due + 1}{' and name another output' * bool(output)}.")
        raise
    finally:
        if output and kept:
            export(output, dataset, kept, keys.mask)
    if arguments.label:
        from genc_studio.safety.tuning import Quality

        tell(f"{Quality.of(judged)}, on {words.count(len(judged), 'row')} with a label and a verdict.")
    if failed:
        tell(f"{failed:,} of {words.count(len(positions), 'row')} failed.")
    return 1 if failed else 0


def _check_output(output: Path, arguments: argparse.Namespace) -> None:
    """Before the rows are run, since their results would be lost afterwards."""
    if not output.absolute().parent.is_dir():
        raise StudioError(f"There is no folder {output.parent}.")
    if output.exists() and output.samefile(arguments.inputs):
        raise StudioError(f"{output} holds the inputs. Name another file for the results.")
    if output.exists() and arguments.from_row:
        raise StudioError(f"{output} exists, and its earlier rows would be lost. Name another file.")
