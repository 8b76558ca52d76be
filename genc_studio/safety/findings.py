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
    # None if the templates failed; `error` then says why.
    text: str | None
    thresholds: tuple[Threshold, ...]
    # Empty when any language passes.
    languages: tuple[str, ...]
    least_confidence: float
    error: str = ""


class Assessment(NamedTuple):
    """A scorer's answer for one text."""

    labels: Sequence[str]
    scores: Sequence[float]
    language: Language | None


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
    def unsafe(self) -> bool:
        if self.assessment is None or self.failed:
            return False
        scores = self.assessment.scores
        return any(
            t.position >= len(scores) or _float32(scores[t.position]) >= t.limit
            for t in self.check.thresholds
        )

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
    def scores(self) -> dict[str, float]:
        return (
            dict(zip(self.assessment.labels, self.assessment.scores, strict=True)) if self.assessment else {}
        )


def verdict_of(findings: Sequence[Finding]) -> str:
    """The first stage with an objection decides, since Chromium would have stopped there."""
    for stage in STAGES:
        verdicts = [finding.verdict for finding in findings if finding.check.stage == stage]
        if (worst := max(verdicts, key=VERDICTS.index, default=OK)) != OK:
            return worst
    return OK


def highest_scores(findings: Iterable[Finding]) -> dict[str, float]:
    highest: dict[str, float] = {}
    for finding in findings:
        for label, score in finding.scores.items():
            highest[label] = max(score, highest.get(label, 0.0))
    return highest


def _float32(number: float) -> float:
    rounded: float = struct.unpack("f", struct.pack("f", number))[0]
    return rounded
