"""A trace's own calls, standing in for plugins, executors and scorers that this machine lacks."""

from __future__ import annotations

from collections.abc import Iterable

from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.failure import Failure
from genc_studio.runtime.records import CallRecord, NodeUpdate
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import Value


class StandIns:
    """Only for the very computation that was traced, since calls are found by their node's offset."""

    def __init__(self, nodes: Iterable[NodeUpdate] = (), *, same_policy: bool = False) -> None:
        self._calls = {(node.offset, call.number): call for node in nodes for call in node.calls}
        self._same_policy = same_policy

    def find(self, call: Call, given: Value | None) -> CallRecord | None:
        record = self._calls.get((call.log.node.offset or 0, call.number))
        fits = (
            record
            and record.input == (given and encode(given))
            and (record.output is not None or record.error)
        )
        return record if fits else None

    def judged(self, call: Call, given: Value) -> CallRecord | None:
        """A model call whose verdict still holds."""
        record = self.find(call, given) if self._same_policy else None
        return record if record and record.safety and record.safety.verdict else None


def play(record: CallRecord, call: Call) -> Value:
    call.reused, call.tokens, call.safety = True, record.tokens, record.safety
    if record.error:
        raise Failure(record.error.code, record.error.message)
    return decode(record.output or b"")
