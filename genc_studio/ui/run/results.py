"""A run as the window knows it."""

from __future__ import annotations

from genc_studio.document.node import Node, node_at
from genc_studio.document.nodes import RootNode
from genc_studio.runtime.decode import ROOT_OFFSET
from genc_studio.runtime.records import (
    FIRST_CALLS,
    LAST_CALLS,
    CallRecord,
    Fate,
    NodeUpdate,
    Outcome,
    Status,
)
from genc_studio.safety.findings import OK, VERDICTS
from genc_studio.wire.buffer import Buffer


class NodeResults:
    def __init__(self) -> None:
        self.total = 0
        self.failures = 0
        self.calls: dict[int, CallRecord] = {}
        self.chosen: int | None = None

    def update(self, update: NodeUpdate) -> None:
        self.total, self.failures = update.total, update.failures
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
        return max(self.calls.values(), key=_interest)


def _interest(call: CallRecord) -> tuple[bool, bool, int, bool, int]:
    verdict = call.safety and call.safety.verdict
    streaming = call.status == Status.RUNNING and bool(call.streamed)
    failed = call.status in (Status.FAILED, Status.PROPAGATED)
    return call.fate == Fate.FATAL, failed, VERDICTS.index(verdict or OK), streaming, call.number


class RunResults:
    def __init__(self, buffer: Buffer) -> None:
        # The bytes that ran. Results stay on their nodes through later edits, by way of addresses.
        self.buffer = buffer
        self.nodes: dict[int, NodeResults] = {}
        self.outcome: Outcome | None = None
        # Set if the run ended without an outcome.
        self.ending: str | None = None
        self.active = True
        self.scoring = False
        self.remote = False

    def update(self, updates: list[NodeUpdate]) -> None:
        for update in updates:
            if update.calls or update.offset in self.nodes:
                self.nodes.setdefault(update.offset, NodeResults()).update(update)

    def end(self, reason: str | None) -> None:
        self.active = self.scoring = False
        self.ending = reason
        for node in self.nodes.values():
            running = [call for call in node.calls.values() if call.status == Status.RUNNING]
            node.calls.update((call.number, call._replace(status=Status.CANCELLED)) for call in running)

    def of(self, node: Node) -> NodeResults | None:
        if isinstance(node, RootNode):
            return self.nodes.get(ROOT_OFFSET)
        offset = self.buffer.offset_of(node.id) if isinstance(node.id, int) else None
        return None if offset is None else self.nodes.get(offset)

    def unbound_uri(self, node: Node) -> str | None:
        """The model that this node failed to find."""
        call = ran.shown if (ran := self.of(node)) else None
        return call.error.unbound_uri if call and call.error and call.status == Status.FAILED else None

    def node_for(self, root: RootNode, offset: int) -> Node:
        """What ran at `offset`, in the document as it is now."""
        now = (
            None if offset == ROOT_OFFSET else root.revision.buffer.offset_of(self.buffer.address_of(offset))
        )
        return root if now is None else node_at(root, now)
