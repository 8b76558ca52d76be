"""Running checks through a scorer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from genc_studio.inference.language import detect_language
from genc_studio.inference.toxic_bert import LABELS, ToxicBert
from genc_studio.inference.weights import SCORER
from genc_studio.safety.findings import Assessment, Check, Finding

Scorer = Callable[[Sequence[str]], Sequence[Assessment]]


@cache
def _classifier() -> ToxicBert:
    return ToxicBert(SCORER.folder)


def builtin_scorer(texts: Sequence[str]) -> list[Assessment]:
    scores = _classifier().score(texts)
    return [Assessment(LABELS, each, detect_language(text)) for text, each in zip(texts, scores, strict=True)]


def run_checks(checks: Sequence[Check], scorer: Scorer) -> list[Finding]:
    """One batch, with each distinct text scored once."""
    texts = list({check.text: None for check in checks if check.text is not None})
    answers: dict[str | None, Assessment] = dict(zip(texts, scorer(texts) if texts else (), strict=True))
    return [Finding(check, answers.get(check.text), check.error) for check in checks]
