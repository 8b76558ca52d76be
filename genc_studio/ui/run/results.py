"""A run as the window knows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from genc_studio.document.node import Node, node_at
from genc_studio.document.nodes import RootNode
from genc_studio.runtime.amendments import Amendment
from genc_studio.runtime.answers import Answer
from genc_studio.runtime.debugging import Pause
from genc_studio.runtime.decode import decode
from genc_studio.runtime.recording import Recording
from genc_studio.runtime.records import (
    FIRST_CALLS,
    LAST_CALLS,
    UNFINISHED,
    CallRecord,
    Fate,
    NodeUpdate,
    Outcome,
    Safety,
    Status,
    worst_safety,
)
from genc_studio.runtime.value import Value
from genc_studio.safety.choice import SafetyChoice
from genc_studio.safety.findings import OK, VERDICTS
from genc_studio.safety.policy import Policy
from genc_studio.ui.run.marks import ROOT, key_at, key_of, offset_in
from genc_studio.wire.buffer import Buffer


class NodeResults:
    def __init__(self) -> None:
        self.total = 0
        self.failures = 0
        self.calls: dict[int, CallRecord] = {}
        self.chosen: int | None = None

    def update(self, update: NodeUpdate) -> None:
        self.total, self.failures = update.total, update.failures
        for outdated in ("worst", "_most_interesting"):
            vars(self).pop(outdated, None)
        self.calls.update((call.number, call) for call in update.calls)
        if self.total > FIRST_CALLS + LAST_CALLS:
            dropped = range(FIRST_CALLS, self.total - LAST_CALLS)
            self.calls = {
                n: c for n, c in self.calls.items() if c.notable or n not in dropped or n == self.chosen
            }

    @property
    def shown(self) -> CallRecord:
        """The call that the user stepped to, or else the one most worth seeing."""
        if self.chosen in self.calls:
            return self.calls[self.chosen]
        return self._most_interesting

    @cached_property
    def _most_interesting(self) -> CallRecord:
        return max(self.calls.values(), key=_interest)

    @cached_property
    def worst(self) -> Safety | None:
        # A call that failed with no objection gave no text that could be unsafe.
        calls = (
            call for call in self.calls.values() if call.safety and (call.safety.verdict or not call.error)
        )
        return worst_safety(call.safety for call in calls if call.safety)

    def at(self, moment: float) -> NodeResults | None:
        """As it stood then, showing the call that had last begun or ended."""
        then = NodeResults()
        then.calls = {
            n: _as_it_stood(call, moment) for n, call in self.calls.items() if call.started <= moment
        }
        if not then.calls:
            return None
        then.total = max(then.calls) + 1
        then.failures = sum(call.status == Status.FAILED for call in then.calls.values())
        then.chosen = max(then.calls.values(), key=lambda call: call.started + (call.seconds or 0)).number
        return then


def _judged(update: NodeUpdate, policy: Policy | None) -> NodeUpdate:
    if policy is None:
        return update
    return update._replace(
        calls=[call._replace(safety=call.safety and call.safety.under(policy)) for call in update.calls]
    )


def _as_it_stood(call: CallRecord, moment: float) -> CallRecord:
    if call.seconds is not None and call.started + call.seconds <= moment:
        return call
    unknown = dict.fromkeys(("seconds", "output", "tokens", "error", "fate", "safety"))
    return call._replace(status=Status.RUNNING, streamed="", **unknown)  # type: ignore[arg-type]


def _interest(call: CallRecord) -> tuple[bool, bool, int, bool, int]:
    verdict = call.safety and call.safety.verdict
    streaming = call.status == Status.RUNNING and bool(call.streamed)
    failed = call.status in (Status.FAILED, Status.PROPAGATED)
    return call.fate == Fate.FATAL, failed, VERDICTS.index(verdict or OK), streaming, call.number


class RunResults:
    def __init__(self, buffer: Buffer, argument: bytes | None = None, *, called: bool = True) -> None:
        # The bytes that ran. Results stay on their nodes through later edits, by way of addresses.
        self.buffer = buffer
        self.argument, self.called = argument, called
        self.title = ""
        self.nodes: dict[int, NodeResults] = {}
        self.answers: list[Answer] = []
        self.amendments: Sequence[Amendment] = ()
        self.outcome: Outcome | None = None
        # Set if the run ended without an outcome.
        self.ending: str | None = None
        self.active = True
        self.scoring = self.remote = self.debugged = False
        # Whether only one node was run.
        self.partial = False
        self.safety: SafetyChoice | None = None
        # The policy whose thresholds the calls now show, if not the one that they ran under.
        self._tuned: Policy | None = None
        self._worst: dict[int | None, Safety] | None = None
        self.pause: Pause | None = None
        # What the user typed in place of the value that it is paused on.
        self.replacement: bytes | None = None
        self._moment: float | None = None
        self._then: dict[int, NodeResults | None] = {}

    @classmethod
    def of_recording(cls, buffer: Buffer, recording: Recording) -> RunResults:
        results = cls(buffer, recording.argument, called=recording.called)
        results.update([node for node in recording.nodes if ROOT <= node.offset < buffer.size])
        results.answers, results.amendments = list(recording.answers), recording.amendments
        results.outcome, results.safety = recording.outcome, recording.safety
        results.end(recording.ending or None)
        return results

    @property
    def recording(self) -> Recording:
        """As it ran, whatever thresholds are being tried."""
        nodes = [_judged(update, self._tuned and self.policy) for update in self._as_updates()]
        return Recording(
            self.buffer.read(),
            self.argument,
            self.called,
            nodes,
            self.answers,
            self.outcome,
            self.ending or "",
            self.amendments,
            self.safety,
        )

    @property
    def moment(self) -> float | None:
        """The time in the run that the panes show. None is its end."""
        return self._moment

    @moment.setter
    def moment(self, moment: float | None) -> None:
        self._moment, self._then, self._worst = moment, {}, None

    @cached_property
    def computation(self) -> Value:
        return decode(self.buffer.read(), traced=True)

    @cached_property
    def _parents(self) -> dict[int | None, int | None]:
        nodes = (node for node in self.computation.descendants() if node.offset is not None)
        return {node.offset: node.parent.offset if node.parent else None for node in nodes}

    @cached_property
    def policy(self) -> Policy | None:
        """The one that it ran under."""
        return self.safety and Policy.chosen(self.safety)

    def retune(self, policy: Policy | None) -> bool:
        """Judges the stored scores by another policy's thresholds, where that is sound. True if that changed them."""
        policy = policy if policy and policy.can_rejudge(self.policy) else self.policy
        shown = self._tuned or self.policy
        if policy is None or shown is None or policy.thresholds == shown.thresholds:
            return False
        self._tuned, self._then = policy, {}
        self.update(
            [update for update in self._as_updates() if update.calls[0].safety or update.calls[-1].safety]
        )
        return True

    def worst_below(self, key: int | None) -> Safety | None:
        """Of all the calls of this node and of those within it."""
        if self._worst is None:
            self._worst = {}
            shown = ((at, self._at_moment(at)) for at, node in self.nodes.items() if node.worst)
            ranked = [(at, node.worst) for at, node in shown if node and node.worst]
            for offset, safety in sorted(ranked, key=lambda entry: entry[1].gravity, reverse=True):
                above: int | None = offset
                while above is not None and above not in self._worst:
                    self._worst[above], above = safety, self._parents.get(above)
        return self._worst.get(offset_in(self.buffer, key))

    def _as_updates(self) -> list[NodeUpdate]:
        return [
            NodeUpdate(at, n.total, n.failures, list(n.calls.values()))
            for at, n in sorted(self.nodes.items())
        ]

    def update(self, updates: list[NodeUpdate]) -> None:
        self._worst = None
        for update in updates:
            if update.calls or update.offset in self.nodes:
                self.nodes.setdefault(update.offset, NodeResults()).update(_judged(update, self._tuned))

    def end(self, reason: str | None) -> None:
        self.active = self.scoring = False
        self.ending, self.pause = reason, None
        for offset, node in self.nodes.items():
            if cut_off := [
                c._replace(status=Status.CANCELLED) for c in node.calls.values() if c.status in UNFINISHED
            ]:
                node.update(NodeUpdate(offset, node.total, node.failures, cut_off))

    def calls(self) -> Iterator[tuple[int, CallRecord]]:
        """Every call that was kept, with its node's offset."""
        return ((offset, call) for offset, node in self.nodes.items() for call in node.calls.values())

    def of(self, node: Node) -> NodeResults | None:
        return self.of_key(key_of(node))

    def of_key(self, key: int | None) -> NodeResults | None:
        offset = offset_in(self.buffer, key)
        return self._at_moment(offset) if offset is not None and offset in self.nodes else None

    def _at_moment(self, offset: int) -> NodeResults | None:
        if self._moment is None:
            return self.nodes[offset]
        if offset not in self._then:
            self._then[offset] = self.nodes[offset].at(self._moment)
        return self._then[offset]

    def is_paused_at(self, key: int | None) -> bool:
        return self.pause is not None and offset_in(self.buffer, key) == self.pause.frames[0].offset

    def unbound_uri(self, node: Node) -> str | None:
        """The model that this node failed to find."""
        call = ran.shown if (ran := self.of(node)) else None
        return call.error.unbound_uri if call and call.error and call.status == Status.FAILED else None

    def node_for(self, root: RootNode, offset: int) -> Node:
        """What ran at `offset`, in the document as it is now."""
        now = (
            offset_in(root.revision.buffer, key_at(self.buffer, offset))
            if 0 <= offset < self.buffer.size
            else None
        )
        return root if now is None else node_at(root, now)
