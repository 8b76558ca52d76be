"""Running one node by itself, on what it was given in an earlier run."""

from __future__ import annotations

from genc_studio.errors import StudioError
from genc_studio.runtime.records import CallRecord
from genc_studio.runtime.run_job import Part, RunJob
from genc_studio.runtime.value import INTRINSIC, LAMBDA, Value
from genc_studio.ui.run.marks import key_at
from genc_studio.ui.session import Session


def job_for_part(session: Session, key: int, whole: RunJob) -> RunJob:
    """A node that has not run yet gets the Run panel's input."""
    checks = session.checks
    node, analysis = checks.value_of(key), checks.analysis
    if node is None or node.offset is None or analysis is None:
        raise StudioError("This row cannot be run alone.")
    inside = list(node.descendants())
    own = {binder for each in inside for binder in (each, *each.locals)}
    names = {}
    for reference in inside:
        binder = analysis.binders.get(reference)
        if binder is None or binder in own or reference.name in names:
            continue
        users = (user for user, bound in analysis.binders.items() if bound is binder)
        recorded = (call.output for user in (reference, *users) if (call := _last_call(session, user)))
        value = next(filter(None, recorded), whole.argument if binder is analysis.computation else None)
        if value is None:
            raise StudioError(
                f'This node uses "{reference.name}", which has no value yet. Run the whole computation first.'
            )
        names[reference.name] = value
    is_function = node.kind in (LAMBDA, INTRINSIC)
    last = _last_call(session, node)
    argument = (last.input if last and last.input is not None else whole.argument) if is_function else None
    # Running a pinned node alone is how to see what it would give.
    watch = whole.watch._replace(pins={at: pin for at, pin in whole.watch.pins.items() if at != node.offset})
    return whole._replace(argument=argument, call=is_function, part=Part(node.offset, names), watch=watch)


def _last_call(session: Session, node: Value) -> CallRecord | None:
    key = key_at(session.document.buffer, node.offset or 0)
    return next((ran.shown for run in reversed(session.history) if (ran := run.of_key(key))), None)
