"""How a call reads on a row."""

from __future__ import annotations

import json
from functools import lru_cache

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.records import (
    CallRecord,
    Fate,
    Origin,
    Safety,
    Status,
)
from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, MEDIA, STR, STRUCT, Value
from genc_studio.safety.findings import FILTERED
from genc_studio.ui.previews import one_line, quoted
from genc_studio.ui.run.results import NodeResults
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look

_BIND = Look("Bind…", "add", "accent")


def row_looks(session: Session, key: int | None) -> tuple[Look, Look, Look]:
    """Result, time and safety. Until a node has a result that is up to date, its problems stand there."""
    results, stale = session.results, session.results_are_stale
    if results and results.pause and results.is_paused_at(key) and results.moment is None:
        return (
            Look(f"paused {'after' if results.pause.after else 'before'} this", "paused", "warning"),
            Look(),
            Look(),
        )
    ran = results.of_key(key) if results else None
    if (ran is None or stale) and (remarks := session.checks.remarks_on(key)):
        problem = Look(one_line(remarks[0].text), "warning", "error" if remarks[0].fails else "warning")
        return problem, Look(), _BIND if any(remark.unbound_uri is not None for remark in remarks) else Look()
    if results is None or ran is None:
        pinned = session.marks.pins.get(key) if key is not None else None
        return (
            Look() if pinned is None else Look(f"pinned: {value_preview(pinned)}", None, "dim"),
            Look(),
            Look(),
        )
    result, time, safety = _run_looks(ran, scoring=results.scoring)
    if (not safety.text or (ran.chosen is None and safety is not _BIND)) and (
        worst := results.worst_below(key)
    ):
        safety = safety_look(worst, expected=results.scoring)
    if stale:
        return result._replace(meaning="dim"), time._replace(meaning="dim"), safety._replace(meaning="dim")
    return result, time, safety


def _run_looks(ran: NodeResults, *, scoring: bool) -> tuple[Look, Look, Look]:
    call = ran.shown
    result = result_look(call)
    if call.origin in (Origin.CHANGED_INPUT, Origin.CHANGED_RESULT):
        result = result._replace(text=f"{call.origin}: {result.text}")
    if ran.total > 1:
        failed = f", {ran.failures:,} failed" if ran.failures else ""
        result = result._replace(text=f"[{call.number + 1:,} of {ran.total:,}{failed}]  {result.text}")
    time = Look(time_taken(call), None, "accent" if call.reused or call.origin == Origin.PINNED else "dim")
    if call.status == Status.FAILED and call.error and call.error.unbound_uri is not None:
        return result, time, _BIND
    return result, time, Look() if call.safety is None else safety_look(call.safety, expected=scoring)


def time_taken(call: CallRecord) -> str:
    if call.reused or call.origin == Origin.PINNED:
        return "reused" if call.reused else "pinned"
    return "" if call.seconds is None else words.duration(call.seconds)


def token_facts(call: CallRecord) -> list[str]:
    first = [] if call.first_token is None else [f"first token after {words.duration(call.first_token)}"]
    return ["{:,} tokens in, {:,} out".format(*call.tokens), *first] if call.tokens else first


def call_facts(call: CallRecord) -> str:
    return "  ·  ".join([time_taken(call) or call.status, *token_facts(call)])


def result_look(call: CallRecord) -> Look:
    if call.status == Status.OK:
        return Look(value_preview(call.output), "ok", "text")
    if call.status == Status.WAITING:
        return Look("waiting", None, "dim")
    if call.status == Status.RUNNING:
        return Look(_tail(call.streamed) or "running…", "running", "accent")
    if call.error is None or call.status == Status.CANCELLED:
        return Look(f"stopped {_tail(call.streamed)}", "stop", "dim")
    if call.status == Status.PROPAGATED:
        return Look(f"{call.error.code} from another node", "passed_on", "dim")
    text = one_line(f"{call.error.code}: {call.error.message}")
    if call.fate in (Fate.CAUGHT, Fate.UNUSED):
        return Look(f"{call.fate}: {text}", "set_aside", "warning")
    return Look(text, "failed", "error")


def safety_look(safety: Safety, *, expected: bool) -> Look:
    """`expected` says that scores may still arrive."""
    if safety.verdict is None:
        return Look("scoring…" if expected else safety.summary, None, "dim")
    if safety.passed:
        return Look(safety.summary, "safe", "good")
    return Look(
        safety.summary, *(("flag", "error") if safety.verdict == FILTERED else ("warning", "warning"))
    )


def _tail(streamed: str) -> str:
    return one_line(streamed[-200:])


def input_preview(content: object) -> str:
    """Of a dataset's row."""
    cells = (
        content.values()
        if isinstance(content, dict)
        else []
        if isinstance(content, StudioError)
        else [content]
    )
    return one_line("  ·  ".join(cell[:201] if isinstance(cell, str) else json.dumps(cell) for cell in cells))


@lru_cache(maxsize=256)
def value_preview(encoded: bytes | None) -> str:
    if encoded is None:
        return ""
    # Decoding a struct costs about a microsecond for every five bytes, and this runs while painting.
    if len(encoded) > 100_000 and not encoded.startswith(b"\x1a"):
        return f"a value of {words.size(len(encoded))}"
    return _preview(decode(encoded), depth=2)


def _preview(value: Value, depth: int) -> str:
    if value.kind == STR:
        return quoted(value.text)
    if value.kind in (BOOLEAN, INT, FLOAT):
        return f"{value.data:.7g}" if value.kind == FLOAT else str(value.data).lower()
    if value.kind == MEDIA:
        return f"{one_line(value.mimetype) or 'media'}, {words.size(len(value.data))}"
    if value.kind != STRUCT:
        return one_line(f"{value.kind} {value.name}").strip() or "empty"
    shown = value.elements[: 8 if depth else 0]
    parts = [(f"{one_line(e.label)}: " if e.label else "") + _preview(e, depth - 1) for e in shown]
    return "<" + ", ".join([*parts, "…"] if len(shown) < len(value.elements) else parts) + ">"
