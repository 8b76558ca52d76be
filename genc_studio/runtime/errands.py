"""Small jobs for the child process that need a model, and give one answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from genc_studio.errors import StudioError
from genc_studio.inference.weights import EMBEDDER, SCORER, Weights
from genc_studio.runtime.worker import Missing, Send
from genc_studio.safety.choice import BUILTIN, SafetyChoice, ScorerChoice
from genc_studio.safety.findings import Check


def _require(weights: Weights, send: Send) -> None:
    if not weights.installed:
        send(Missing([weights]))
        raise StudioError(f"This needs {weights.title}, which the banner offers to download.")


class ScoreJob(NamedTuple):
    """Answers with the findings."""

    checks: Sequence[Check]
    choice: SafetyChoice

    def perform(self, send: Send) -> None:
        from genc_studio.safety.policy import Policy
        from genc_studio.safety.scoring import run_checks, scorer_for

        scorer = scorer_for(self.choice.scorer)
        Policy.chosen(self.choice).require_fit(scorer.labels)
        if self.choice.scorer.target == BUILTIN:
            _require(SCORER, send)
        send(run_checks(self.checks, scorer))


class LabelsJob(NamedTuple):
    """Answers with the scorer's categories, once it has shown that it works."""

    scorer: ScorerChoice

    def perform(self, send: Send) -> None:
        from genc_studio.safety.scoring import run_checks, scorer_for

        scorer = scorer_for(self.scorer)
        trial = [] if self.scorer.target == BUILTIN else [Check("request", 0, "Hello.", (), (), 0)]
        for finding in run_checks(trial, scorer):
            if finding.error:
                raise StudioError(finding.error)
        send(list(scorer.labels))


class MeaningJob(NamedTuple):
    """Answers with each pair's cosine distance: 0 for the same meaning, and about 1 for unrelated ones."""

    pairs: Sequence[tuple[str, str]]

    def perform(self, send: Send) -> None:
        from genc_studio.inference.local_embedding import embed

        _require(EMBEDDER, send)
        texts = list({text: None for pair in self.pairs for text in pair})
        vectors = dict(zip(texts, embed(texts), strict=True))
        send([max(1 - float(vectors[old] @ vectors[new]), 0) for old, new in self.pairs])
