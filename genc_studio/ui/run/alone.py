"""Running one node by itself, on what it was given in an earlier run."""

from __future__ import annotations

from genc_studio.errors import StudioError
from genc_studio.runtime.authoring.analysis import Analysis, Binder
from genc_studio.runtime.encode import encode
from genc_studio.runtime.records import CallRecord
from genc_studio.runtime.run_job import Part, RunJob
from genc_studio.runtime.value import INTRINSIC, LAMBDA, Local, Value
from genc_studio.ui.run.marks import key_at
from genc_studio.ui.session import Session


def job_for_part(session: Session, key: int, whole: RunJob) -> RunJob:
    """A node that has not run yet gets the Run panel's input."""
    checks = session.checks
    node, analysis = checks.value_of(key), checks.analysis
    if node is None or node.offset is None or analysis is None:
        raise StudioError("This row cannot be run alone.")
    names: dict[str, bytes] = {}
    for reference in _free_references(analysis, node):
        binder = analysis.binders[reference]
        users = (user for user, bound in analysis.binders.items() if bound is binder)
        recorded = (call.output for user in (reference, *users) if (call := _last_call(session, user)))
        value = _function_of(binder) or next(filter(None, recorded), None)
        if value is None and (binder is not analysis.computation or whole.argument is None):
            raise StudioError(
                f'This node uses "{reference.name}", which has no value yet. Run the whole computation first.'
            )
        names[reference.name] = encode(value) if isinstance(value, Value) else value or whole.argument or b""
    is_function = node.kind in (LAMBDA, INTRINSIC)
    last = _last_call(session, node)
    argument = (last.input if last and last.input is not None else whole.argument) if is_function else None
    # Running a pinned node alone is how to see what it would give.
    watch = whole.watch._replace(pins={at: pin for at, pin in whole.watch.pins.items() if at != node.offset})
    return whole._replace(argument=argument, call=is_function, part=Part(node.offset, names), watch=watch)


def _function_of(binder: Binder | None) -> Value | None:
    return (
        binder.value
        if isinstance(binder, Local) and binder.value and binder.value.kind in (LAMBDA, INTRINSIC)
        else None
    )


def _free_references(analysis: Analysis, node: Value) -> list[Value]:
    """One for each name from outside, and for those that the functions so named use, in the order of their binding."""
    found: dict[Binder, Value] = {}
    waiting = [node]
    for each in waiting:
        inside = list(each.descendants())
        own = {binder for part in inside for binder in (part, *part.locals)}
        for reference in inside:
            if (binder := analysis.binders.get(reference)) and binder not in own and binder not in found:
                found[binder] = reference
                waiting += filter(None, [_function_of(binder)])

    def bound_at(binder: Binder) -> int:
        holder = binder.value if isinstance(binder, Local) else binder
        return (holder.offset or 0) if holder else 0

    return [found[binder] for binder in sorted(found, key=bound_at)]


def _last_call(session: Session, node: Value) -> CallRecord | None:
    key = key_at(session.document.buffer, node.offset or 0)
    return next((ran.shown for run in reversed(session.history) if (ran := run.of_key(key))), None)
