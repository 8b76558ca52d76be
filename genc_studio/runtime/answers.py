"""What models and web servers answered, kept so that a later run need not ask again."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from hashlib import sha256
from typing import NamedTuple

from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.records import Error
from genc_studio.runtime.secrets import Secrets
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import Value

# Past either limit a run goes on, but its further answers are not kept.
MOST_ANSWERS, MOST_BYTES = 100_000, 256 << 20


class Answer(NamedTuple):
    # A digest of the node and its input.
    request: bytes
    settings: str
    # Which call it was. It matters only where several calls asked the same.
    path: str
    number: int
    value: bytes | None
    error: Error | None
    tokens: tuple[int, int] | None
    # A failure, or a value with a key masked in it, is worth reusing only if the call cannot be made.
    exact: bool
    # The length of each piece in which its text arrived, since a policy judges those too.
    chunks: Sequence[int] = ()
    # A digest of the request with its keys, if it has any. A trace keeps too little of it to guess them by.
    fingerprint: bytes = b""


class Reuse(Enum):
    UNCHANGED = auto()
    # The answers came in a trace. They also stand in for calls that cannot be made here.
    LACKING = auto()
    # It is that very run again, so the bindings here do not matter.
    ALL = auto()


class Answers:
    """One run's store: it reuses each earlier answer at most once, and records its own."""

    def __init__(
        self, secrets: Secrets, earlier: Iterable[Answer] = (), reuse: Reuse = Reuse.UNCHANGED
    ) -> None:
        self._reuse = reuse
        self.recorded: list[Answer] = []
        self.asked = self.reused = 0
        self._secrets = secrets
        self._size = 0
        self._lock = threading.Lock()
        self._unused: dict[bytes, dict[tuple[str, int], Answer]] = {}
        for answer in earlier:
            self._unused.setdefault(answer.request, {})[answer.path, answer.number] = answer

    def through(
        self,
        call: Call,
        given: Value,
        settings: str | None,
        ask: Callable[[], Value],
        chunks: list[int] | None = None,
    ) -> Value:
        """`settings` stands for all else that shapes the answer. None says that the call cannot be made here.

        `chunks` is filled by `ask`, or else from the answer that is reused.
        """
        node, chunks = call.log.node, [] if chunks is None else chunks
        # Masked, so that a trace whose keys were removed still matches.
        public = self._secrets.mask(whole := encode(node.bare()) + encode(given))
        fingerprint = b"" if public == whole else sha256(whole).digest()
        answer = Answer(
            sha256(public).digest(),
            settings or "",
            node.path,
            call.number,
            None,
            None,
            None,
            False,
            (),
            fingerprint,
        )
        if earlier := self._take(answer, can_ask=settings is not None):
            call.reused, call.tokens = True, earlier.tokens
            self._record(earlier._replace(path=answer.path, number=answer.number))
            if earlier.error:
                raise Failure(earlier.error.code, earlier.error.message)
            chunks += earlier.chunks
            return decode(earlier.value or b"")
        try:
            value = ask()
        except Failure as failure:
            if settings is not None and failure.code != Code.CANCELLED:
                error = Error(failure.code, self._secrets.mask_text(failure.message), None, "")
                self._record(answer._replace(error=error))
            raise
        masked = self._secrets.mask(encoded := encode(value))
        self._record(
            answer._replace(value=masked, tokens=call.tokens, exact=masked == encoded, chunks=chunks)
        )
        return value

    def carry_over(self, call: Call, given: Value) -> None:
        """Keeps the earlier answer in this run's record, for a call that was not made at all."""

        def unanswered() -> Value:
            raise Failure(Code.CANCELLED, "")

        with contextlib.suppress(Failure):
            self.through(call, given, None, unanswered)

    def _take(self, wanted: Answer, *, can_ask: bool) -> Answer | None:
        with self._lock:
            self.asked += 1
            if not (alike := self._unused.get(wanted.request)):
                return None
            answer = alike.pop((wanted.path, wanted.number), None) or alike.pop(next(iter(alike)))
            if wanted.fingerprint and not wanted.fingerprint.startswith(answer.fingerprint):
                return None
            unchanged = can_ask and answer.exact and answer.settings == wanted.settings
            if not (unchanged or self._reuse == Reuse.ALL or (self._reuse == Reuse.LACKING and not can_ask)):
                return None
            self.reused += 1
            return answer

    def _record(self, answer: Answer) -> None:
        with self._lock:
            self._size += len(answer.value or b"")
            if len(self.recorded) < MOST_ANSWERS and self._size <= MOST_BYTES:
                self.recorded.append(answer)


def newest_answers(runs: Iterable[Iterable[Answer]]) -> list[Answer]:
    """Of runs given oldest first. For each request, the last run that made it counts."""
    newest: dict[bytes, list[Answer]] = {}
    for answers in runs:
        own: dict[bytes, list[Answer]] = {}
        for answer in answers:
            own.setdefault(answer.request, []).append(answer)
        newest |= own
    return [answer for alike in newest.values() for answer in alike]
