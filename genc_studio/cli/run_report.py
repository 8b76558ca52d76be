"""What `run` prints about the nodes."""

from __future__ import annotations

import json
from collections.abc import Iterator

from genc_studio.runtime.printing import error_json, safety_json, value_json
from genc_studio.runtime.records import CallRecord, NodeUpdate, Outcome
from genc_studio.runtime.value import Value

Nodes = list[tuple[Value, NodeUpdate]]


def json_report(outcome: Outcome, nodes: Nodes) -> Iterator[str]:
    """Values are spliced in as text, since they may nest deeper than `json` can write."""
    yield f'{{"result": {value_json(outcome.result)}, "error": {json.dumps(error_json(outcome.error))}, "nodes": ['
    for number, (path, node, call) in enumerate(_calls(nodes)):
        plain = {
            "path": path,
            "call": call.number,
            "calls": node.total,
            "status": call.status,
            "ms": None if call.seconds is None else round(call.seconds * 1000, 3),
            "error": error_json(call.error),
            "tokens": call.tokens and dict(zip(("prompt", "reply"), call.tokens, strict=True)),
            "fate": call.fate,
            "origin": call.origin,
            "reused": call.reused,
            "start_ms": round(call.started * 1000, 3),
            "safety": call.safety and safety_json(call.safety),
        }
        yield f'{"," if number else ""}\n{json.dumps(plain)[:-1]}, "value": {value_json(call.output)}}}'
    yield "\n]}\n"


def safety_lines(nodes: Nodes) -> Iterator[str]:
    for path, node, call in _calls(nodes):
        if call.safety:
            which = f", call {call.number + 1}" if node.total > 1 else ""
            yield f"Safety at {path or 'the root'}{which}: {call.safety.summary}\n"


def _calls(nodes: Nodes) -> list[tuple[str, NodeUpdate, CallRecord]]:
    calls = [(value.path, node, call) for value, node in nodes for call in node.calls]
    return sorted(calls, key=lambda entry: (entry[1].offset, entry[2].number))
