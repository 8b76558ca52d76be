"""A run as the window knows it, and how each call reads on a row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from genc_studio import words
from genc_studio.document.nodes import Node, RootNode, node_at
from genc_studio.runtime.decode import ROOT_OFFSET, decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.records import (
    FIRST_CALLS,
    LAST_CALLS,
    CallRecord,
    Fate,
    NodeUpdate,
    Outcome,
    Safety,
    Status,
)
from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, MEDIA, STR, STRUCT, Value, from_json, from_python
from genc_studio.safety.findings import FILTERED, OK, VERDICTS
from genc_studio.ui.previews import one_line, quoted
from genc_studio.wire.buffer import Buffer

TEXT, JSON, NO_ARGUMENT, NO_CALL = INPUT_MODES = ("Text", "JSON", "No argument", "Evaluate only")


@dataclass
class RunInput:
    text: str = ""
    mode: str = TEXT
    scored: bool = True

    def argument(self) -> bytes | None:
        if self.mode in (NO_ARGUMENT, NO_CALL):
            return None
        return encode(from_json(self.text) if self.mode == JSON else from_python(self.text))


class Look(NamedTuple):
    """Colour always comes with an icon and words."""

    text: str
    icon: str | None
    meaning: str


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

    def node_for(self, root: RootNode, offset: int) -> Node:
        """What ran at `offset`, in the document as it is now."""
        now = (
            None if offset == ROOT_OFFSET else root.revision.buffer.offset_of(self.buffer.address_of(offset))
        )
        return root if now is None else node_at(root, now)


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
