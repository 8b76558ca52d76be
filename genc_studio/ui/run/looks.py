"""How a call reads on a row."""

from __future__ import annotations

from functools import lru_cache

from genc_studio import words
from genc_studio.document.node import Node
from genc_studio.runtime.decode import decode
from genc_studio.runtime.records import (
    CallRecord,
    Fate,
    Safety,
    Status,
)
from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, MEDIA, STR, STRUCT, Value
from genc_studio.safety.findings import FILTERED, OK
from genc_studio.ui.previews import one_line, quoted
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.theme import Look


def row_looks(results: RunResults, node: Node) -> tuple[Look, Look, Look]:
    """Result, time and safety."""
    ran = results.of(node)
    if ran is None:
        return Look(), Look(), Look()
    call = ran.shown
    result = result_look(call)
    if ran.total > 1:
        failed = f", {ran.failures:,} failed" if ran.failures else ""
        result = result._replace(text=f"[{call.number + 1:,} of {ran.total:,}{failed}]  {result.text}")
    time = Look() if call.seconds is None else Look(words.duration(call.seconds), None, "dim")
    if call.status == Status.FAILED and call.error and call.error.unbound_uri is not None:
        return result, time, Look("Bind…", "add", "accent")
    return result, time, Look() if call.safety is None else safety_look(call.safety, expected=results.scoring)


def result_look(call: CallRecord) -> Look:
    if call.status == Status.OK:
        return Look(value_preview(call.output), "ok", "text")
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
    if safety.verdict == OK:
        return Look(safety.summary, "safe", "good")
    return Look(
        safety.summary, *(("flag", "error") if safety.verdict == FILTERED else ("warning", "warning"))
    )


def _tail(streamed: str) -> str:
    return one_line(streamed[-200:])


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
