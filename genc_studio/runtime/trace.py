"""The run's events, folded into a bounded log of calls for each node."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from time import perf_counter

from genc_studio import words
from genc_studio.runtime.clock import Clock
from genc_studio.runtime.encode import encode, encoded_size
from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.operands import Control, Flat, flatten
from genc_studio.runtime.pending import Pending
from genc_studio.runtime.records import (
    FIRST_CALLS,
    LAST_CALLS,
    NOTABLE_CALLS,
    UNFINISHED,
    CallRecord,
    Error,
    Fate,
    NodeUpdate,
    Origin,
    Safety,
    Status,
)
from genc_studio.runtime.secrets import Secrets
from genc_studio.runtime.value import CALL, REFERENCE, STR, Value
from genc_studio.safety.findings import OK

LARGEST_RECORDED_VALUE = 32 << 20
# Looking a member up in an enum costs as much as the rest of recording a call.
_RUNNING, _OK = Status.RUNNING, Status.OK
_MAY_BE_UNFOLDED = (REFERENCE, CALL)
_MOST_UNFOLDED = 50_000


class Call:
    """One evaluation of an expression, or one application of a function."""

    __slots__ = (
        "ended",
        "fate",
        "first_token",
        "input",
        "log",
        "logged",
        "notable",
        "number",
        "origin",
        "output",
        "reported",
        "reused",
        "safety",
        "started",
        "status",
        "streamed",
        "tokens",
    )

    def __init__(self, log: NodeLog, number: int, argument: Flat | None) -> None:
        self.log = log
        self.number = number
        self.input = argument
        self.status = _RUNNING
        self.started = perf_counter()
        self.ended: float | None = None
        self.output: Flat | None = None
        self.streamed: Sequence[str] = ()
        self.tokens: tuple[int, int] | None = None
        self.first_token: float | None = None
        self.origin: Origin | None = None
        self.fate: Fate | None = None
        self.safety: Safety | None = None
        self.logged = self.reused = self.notable = self.reported = False


class NodeLog:
    __slots__ = ("calls", "failures", "node", "notable", "total")

    def __init__(self, node: Value) -> None:
        self.node = node
        self.calls: dict[int, Call] = {}
        self.total = self.failures = self.notable = 0


class Trace:
    """Written by the evaluator and by the threads of waiting calls, while another thread reads it."""

    def __init__(self, on_log: Callable[[bytes], None] | None = None) -> None:
        """`on_log` is given each logged value, encoded. Keys are masked in all that leaves the trace."""
        self.secrets = Secrets()
        self.logs: dict[Value, NodeLog] = {}
        self.clock = Clock()
        self._changed: set[NodeLog] = set()
        self._on_log = on_log
        self._unfolded: deque[tuple[Value, Value, float, float]] = deque()
        self._folding = threading.Lock()

    def started(self, node: Value, argument: Flat | None = None) -> Call:
        if node.kind in _MAY_BE_UNFOLDED:
            self._fold()
        return self._open(node, argument)

    def _open(self, node: Value, argument: Flat | None) -> Call:
        log = self.logs.get(node)
        if log is None:
            log = self.logs[node] = NodeLog(node)
        number = log.total
        log.total = number + 1
        call = log.calls[number] = Call(log, number, argument)
        if number >= FIRST_CALLS + LAST_CALLS and not log.calls[number - LAST_CALLS].notable:
            del log.calls[number - LAST_CALLS]
        self._changed.add(log)
        return call

    def finished(self, call: Call, output: Flat) -> None:
        call.ended = perf_counter()
        call.output = output
        if not isinstance(output, Failure):
            call.status = _OK
            call.reported = False
            self._changed.add(call.log)
            return
        if output.code == Code.CANCELLED:
            call.status = Status.CANCELLED
        elif output.cause is None:
            output.cause = call
            call.status = Status.FAILED
            call.log.failures += 1
            self._keep(call)
        else:
            call.status = Status.PROPAGATED
        self._touch(call)

    def gave(self, node: Value, output: Value, started: float) -> None:
        """A whole call that went well, as one event. It is folded into the node's log when somebody reads."""
        self._unfolded.append((node, output, started, perf_counter()))
        if len(self._unfolded) > _MOST_UNFOLDED:
            self._fold()

    def _fold(self) -> None:
        with self._folding:
            while self._unfolded:
                node, output, started, ended = self._unfolded.popleft()
                call = self._open(node, None)
                call.status, call.output, call.started, call.ended = _OK, output, started, ended

    def rejected(self, node: Value, failure: Failure) -> Failure:
        """Blames a node that has no call under way."""
        self.finished(self.started(node), failure)
        return failure

    def resumed(self, call: Call) -> None:
        """The call's input has arrived and its turn has come, so its time starts now."""
        call.started, call.status = perf_counter(), _RUNNING
        self._touch(call)

    def calls_of(self, node: Value) -> int:
        self._fold()
        return self.logs[node].total if node in self.logs else 0

    def call_of(self, node: Value, number: int) -> Call | None:
        return self.logs[node].calls.get(number) if number < self.calls_of(node) else None

    def marked(self, call: Call, origin: Origin) -> None:
        call.origin = origin
        self._keep(call)
        self._touch(call)

    def amended(self, call: Call, output: Value) -> None:
        """The user put another result in its place."""
        call.log.failures -= call.status == Status.FAILED
        self.finished(call, output)
        self.marked(call, Origin.CHANGED_RESULT)

    def token(self, call: Call, text: str) -> None:
        if not isinstance(call.streamed, list):
            call.streamed, call.first_token = [], perf_counter()
        call.streamed.append(text)
        self._touch(call)

    def logged(self, call: Call, value: Value) -> None:
        call.logged = True
        if self._on_log:
            self.secrets.add_from(value.descendants())
            self._on_log(self.recorded(value) or b"")

    def scored(self, call: Call, safety: Safety) -> None:
        # Only the last can be new.
        if any(finding.objection != OK for finding in safety.findings[-1:]):
            self._keep(call)
        call.safety = safety
        self._touch(call)

    def decided(self, failure: Failure, fate: Fate) -> None:
        if failure.cause is not None:
            failure.cause.fate = fate
            if fate == Fate.FATAL:
                failure.cause.notable = True
                failure.cause.log.calls[failure.cause.number] = failure.cause
            self._touch(failure.cause)

    def close(self) -> None:
        for log in list(self.logs.values()):
            for call in list(log.calls.values()):
                if call.status is _OK:
                    continue
                if call.status in UNFINISHED:
                    call.status = Status.CANCELLED
                    self._touch(call)
                elif call.status == Status.FAILED and call.fate is None:
                    call.fate = Fate.UNUSED
                    self._touch(call)

    def _keep(self, call: Call) -> None:
        if not call.notable and call.log.notable < NOTABLE_CALLS:
            call.notable = True
            call.log.notable += 1
            call.log.calls[call.number] = call

    def _touch(self, call: Call) -> None:
        call.reported = False
        self._changed.add(call.log)

    def updates(self) -> Iterator[tuple[Value, NodeUpdate]]:
        """What has changed since this was last asked."""
        self._fold()
        changed = [self._changed.pop() for _ in range(len(self._changed))]
        # Neighbours pass the same values on, so in this order each is encoded, and sent, about once.
        recorded = lru_cache(maxsize=16)(self.recorded)
        for log in sorted(changed, key=lambda log: log.node.offset or 0):
            if log.node.offset is not None:
                fresh = [
                    self._record(call, recorded) for call in list(log.calls.values()) if not call.reported
                ]
                yield log.node, NodeUpdate(log.node.offset, log.total, log.failures, fresh)

    def _record(self, call: Call, recorded: Callable[[Flat | None], bytes | None]) -> CallRecord:
        # Set first, so that a change made while this reads is reported next time.
        call.reported = True
        status, output, at = call.status, call.output, self.clock.at
        started = at(call.started)
        return CallRecord(
            call.number,
            status,
            started,
            None if call.ended is None else max(at(call.ended) - started, 0),
            recorded(flatten(call.input) if isinstance(call.input, Pending) else call.input),
            recorded(output),
            "" if status == Status.OK else self.secrets.mask_text("".join(call.streamed), unfinished=True),
            call.logged,
            call.tokens,
            self.error_of(output) if isinstance(output, Failure) else None,
            call.fate,
            call.safety and self._masked(call.safety),
            call.notable,
            None if call.first_token is None else call.first_token - call.started,
            call.origin,
            call.reused,
        )

    def safeties(self) -> Iterator[Safety]:
        calls = (call for log in list(self.logs.values()) for call in list(log.calls.values()))
        # A call that failed with no objection gave no text that could be unsafe.
        judged = (call for call in calls if call.status == _OK or (call.safety and call.safety.verdict))
        return (self._masked(call.safety) for call in judged if call.safety)

    def _masked(self, safety: Safety) -> Safety:
        if not self.secrets.keys:
            return safety
        mask = self.secrets.mask_text
        findings = (
            f._replace(check=f.check._replace(text=f.check.text and mask(f.check.text)), error=mask(f.error))
            for f in safety.findings
        )
        return safety._replace(findings=tuple(findings))

    def error_of(self, failure: Failure) -> Error:
        node = failure.cause.log.node if failure.cause else Value()
        return Error(failure.code, self.secrets.mask_text(failure.message), node.offset, node.path)

    def recorded(self, value: Flat | None) -> bytes | None:
        if isinstance(value, Control):
            value = value.node.bare()
        if not isinstance(value, Value):
            return None
        if (size := encoded_size(value)) > LARGEST_RECORDED_VALUE:
            value = Value(STR, f"(A value of {words.size(size)}, which is too large to record.)")
        return self.secrets.mask(encode(value))
