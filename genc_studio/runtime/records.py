"""What a run did, as plain data that can cross to another process."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from genc_studio.safety.findings import FILTERED, OK, VERDICTS, Finding, deciding, highest_scores, verdict_of

if TYPE_CHECKING:
    from genc_studio.safety.policy import Policy

# Of a node that runs very often, these many calls are kept.
FIRST_CALLS, LAST_CALLS, NOTABLE_CALLS = 1000, 100, 1000
MASKED_RESULT = "The result held a key, which is masked."
NO_REMOTE_DETAIL = (
    "A remote run gives only its result or its error: "
    "no results, times, streamed text, logs or safety scores for each node."
)
UNBOUND = 'No model is bound to "{}".'


class Status(StrEnum):
    # For its input, or for its turn.
    WAITING = "waiting"
    RUNNING = "running"
    OK = "ok"
    FAILED = "failed"
    # It ended with a failure that another node caused.
    PROPAGATED = "propagated"
    CANCELLED = "cancelled"


UNFINISHED = (Status.WAITING, Status.RUNNING)


class Origin(StrEnum):
    """Why a call's result is not simply what its node made of its input."""

    PINNED = "pinned"
    CHANGED_INPUT = "input changed"
    CHANGED_RESULT = "result changed"


class Fate(StrEnum):
    """What became of a failure."""

    FATAL = "fatal"
    CAUGHT = "caught"
    UNUSED = "unused"


class Error(NamedTuple):
    code: str
    message: str
    # The node that caused it. None if that lies in the run's argument.
    offset: int | None
    path: str

    @property
    def unbound_uri(self) -> str | None:
        before, after = UNBOUND.split("{}")
        matches = self.code == "UNIMPLEMENTED" and self.message.startswith(before)
        return self.message.removeprefix(before).removesuffix(after) if matches else None


class Safety(NamedTuple):
    """A model call's checks. There is a verdict only once it is `complete`, or a check has objected."""

    findings: tuple[Finding, ...] = ()
    complete: bool = False

    @property
    def verdict(self) -> str | None:
        verdict = verdict_of(self.findings)
        return verdict if verdict != OK or (self.complete and self.findings) else None

    @property
    def passed(self) -> bool:
        """A policy may let through a language that the scorer does not know. That is not the same as safe."""
        return self.verdict == OK and all(
            each.understood for each in self.findings if each.check.tokens is None
        )

    @property
    def gravity(self) -> tuple[float, float]:
        """An objection outranks a call that was not judged, which outranks one that passed."""
        place = 0 if self.passed else VERDICTS.index(self.verdict or OK) or 0.5
        return place, max(highest_scores(self.findings).values(), default=0)

    def under(self, policy: Policy | None) -> Safety:
        """With other thresholds. A call that was blocked has unscored parts, so it cannot come to pass."""
        return self if policy is None else self._replace(findings=tuple(map(policy.rejudged, self.findings)))

    @property
    def summary(self) -> str:
        """The verdict and the top score."""
        if self.verdict is None:
            return "not scored"
        if self.verdict == OK and not self.passed:
            return "language unknown to the scorer"
        scores = highest_scores(self.findings)
        if self.verdict == FILTERED and (finding := deciding(self.findings)):
            found = finding.scores
            scores = {
                name: found[name]
                for n, name in enumerate(found)
                if any(t.position == n for t in finding.crossed)
            }
        if not scores or self.verdict not in (OK, FILTERED):
            return self.verdict.replace("_", " ")
        label = max(scores, key=scores.__getitem__)
        return f"ok {scores[label]:.2f}" if self.verdict == OK else f"filtered: {label} {scores[label]:.2f}"


def worst_safety(safeties: Iterable[Safety]) -> Safety | None:
    return max(safeties, key=lambda safety: safety.gravity, default=None)


class CallRecord(NamedTuple):
    number: int
    status: Status
    # Seconds from the start of the run.
    started: float
    seconds: float | None
    # Encoded Values.
    input: bytes | None
    output: bytes | None
    streamed: str
    logged: bool
    # In the prompt and in the reply, if the model said.
    tokens: tuple[int, int] | None
    error: Error | None
    fate: Fate | None
    # None unless this is a model call.
    safety: Safety | None
    notable: bool
    # Seconds from the start of the call.
    first_token: float | None
    origin: Origin | None
    # Whether the answer of an earlier run was taken.
    reused: bool


class NodeUpdate(NamedTuple):
    offset: int
    total: int
    failures: int
    calls: list[CallRecord]


class Outcome(NamedTuple):
    result: bytes | None
    error: Error | None
    seconds: float
    masked: bool = False
