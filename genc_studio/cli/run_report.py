"""What `run` prints about the nodes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from genc_studio.runtime.printing import value_json
from genc_studio.runtime.records import CallRecord, Error, NodeUpdate, Outcome, Safety
from genc_studio.runtime.trace import Trace
from genc_studio.safety.findings import highest_scores


def json_report(outcome: Outcome, trace: Trace) -> Iterator[str]:
    """Values are spliced in as text, since they may nest deeper than `json` can write."""
    yield f'{{"result": {value_json(outcome.result)}, "error": {json.dumps(_error(outcome.error))}, "nodes": ['
    for number, (path, node, call) in enumerate(_calls(trace)):
        plain = {
            "path": path,
            "call": call.number,
            "calls": node.total,
            "status": call.status,
            "ms": None if call.seconds is None else round(call.seconds * 1000, 3),
            "error": _error(call.error),
            "tokens": call.tokens and dict(zip(("prompt", "reply"), call.tokens, strict=True)),
            "fate": call.fate,
            "safety": call.safety and _safety(call.safety),
        }
        yield f'{"," if number else ""}\n{json.dumps(plain)[:-1]}, "value": {value_json(call.output)}}}'
    yield "\n]}\n"


def safety_lines(trace: Trace) -> Iterator[str]:
    for path, node, call in _calls(trace):
        if call.safety:
            which = f", call {call.number + 1}" if node.total > 1 else ""
            yield f"Safety at {path or 'the root'}{which}: {call.safety.summary}\n"


def _calls(trace: Trace) -> list[tuple[str, NodeUpdate, CallRecord]]:
    nodes = [(value.path, update) for value, update in trace.updates()]
    calls = [(path, node, call) for path, node in nodes for call in node.calls]
    return sorted(calls, key=lambda entry: (entry[1].offset, entry[2].number))


def _error(error: Error | None) -> dict[str, str] | None:
    return error and {"code": error.code, "message": error.message, "path": error.path}


def _safety(safety: Safety) -> dict[str, Any]:
    checks = [
        {"stage": finding.check.stage, "verdict": finding.verdict, "scores": finding.scores}
        for finding in safety.findings
    ]
    return {
        "verdict": safety.verdict or "not_scored",
        "scores": highest_scores(safety.findings),
        "checks": checks,
    }
