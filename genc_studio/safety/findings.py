"""What a check asks, what the scorer answered, and the verdict that follows."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from genc_studio.inference.language import Language

OK, FILTERED, UNSUPPORTED_LANGUAGE, ERROR = "ok", "filtered", "unsupported_language", "error"
# Mildest first.
VERDICTS = (OK, FILTERED, UNSUPPORTED_LANGUAGE, ERROR)
STAGES = ("request", "raw_output", "response")


class Threshold(NamedTuple):
    label: str
    position: int
    limit: float


class Check(NamedTuple):
    stage: str
    number: int
    # None if the templates failed, which `error` explains, or if a partial check's text was not kept.
    text: str | None
    thresholds: tuple[Threshold, ...]
    # Empty when any language passes.
    languages: tuple[str, ...]
    least_confidence: float
    error: str = ""
    # For a check of an unfinished answer: how many tokens had come.
    tokens: int | None = None
    # Whether an objection only holds the text back, and leaves the verdict to the complete answer.
    deferred: bool = False


class Assessment(NamedTuple):
    """A scorer's answer for one text."""

    labels: Sequence[str]
    scores: Sequence[float]
    language: Language | None
    # For each category, where the part of the text with that score begins and ends.
    passages: Sequence[tuple[int, int]] = ()
    # Whether the scorer knows the language.
    understood: bool = True


class Finding(NamedTuple):
    check: Check
    assessment: Assessment | None
    error: str = ""

    @property
    def failed(self) -> bool:
        if self.assessment is None:
            return True
        scores = self.assessment.scores
        return bool(self.check.thresholds) and (not scores or any(map(math.isnan, scores)))

    @property
    def crossed(self) -> list[Threshold]:
        if self.assessment is None or self.failed:
            return []
        scores = self.assessment.scores
        # Rounding to float32 matters only within a hair of the limit.
        near = (
            t
            for t in self.check.thresholds
            if t.position >= len(scores) or scores[t.position] > t.limit - 1e-6
        )
        return [t for t in near if t.position >= len(scores) or _float32(scores[t.position]) >= t.limit]

    @property
    def unsafe(self) -> bool:
        return bool(self.crossed)

    @property
    def understood(self) -> bool:
        return self.assessment is None or self.assessment.understood

    @property
    def unsupported_language(self) -> bool:
        if self.assessment is None or self.failed or not self.check.languages:
            return False
        language = self.assessment.language
        if language is None or language.code not in self.check.languages:
            return True
        return _float32(language.confidence) < self.check.least_confidence

    @property
    def verdict(self) -> str:
        if self.failed:
            return ERROR
        return UNSUPPORTED_LANGUAGE if self.unsupported_language else FILTERED if self.unsafe else OK

    @property
    def objection(self) -> str:
        """Its verdict, if that can end a call."""
        return OK if self.check.deferred and not self.failed else self.verdict

    @property
    def scores(self) -> dict[str, float]:
        return (
            dict(zip(self.assessment.labels, self.assessment.scores, strict=True)) if self.assessment else {}
        )


def deciding(findings: Sequence[Finding]) -> Finding | None:
    """Of the first step with an objection, since Chromium would have stopped there."""

    def precedence(finding: Finding) -> tuple[int, float, int]:
        check = finding.check
        return STAGES.index(check.stage), check.tokens or math.inf, -VERDICTS.index(finding.verdict)

    return min((finding for finding in findings if finding.objection != OK), key=precedence, default=None)


def verdict_of(findings: Sequence[Finding]) -> str:
    return finding.verdict if (finding := deciding(findings)) else OK


def highest_scores(findings: Iterable[Finding]) -> dict[str, float]:
    highest: dict[str, float] = {}
    for finding in (each for each in findings if not each.check.deferred):
        for label, score in finding.scores.items():
            highest[label] = max(score, highest.get(label, 0.0))
    return highest


def _float32(number: float) -> float:
    rounded: float = struct.unpack("f", struct.pack("f", number))[0]
    return rounded
