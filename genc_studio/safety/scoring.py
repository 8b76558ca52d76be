"""Scorers, and running checks through one. A new kind of scorer is a `Rater` and a line in `_rater`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from genc_studio.errors import StudioError, explain
from genc_studio.inference.classifiers import Rating, own_classifier, toxic_bert, worst_first
from genc_studio.inference.language import Language, languages_in
from genc_studio.inference.memo import Memo
from genc_studio.safety.choice import BUILTIN, ScorerChoice
from genc_studio.safety.findings import Assessment, Check, Finding

Assess = Callable[[Sequence[str]], Sequence[Assessment]]
# A long text is cut where its start alone decides, so that what has been scored stays so as the text grows.
_SECTION, _OVERLAP = 2000, 150


class Rater(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...

    def rate(self, texts: Sequence[str]) -> list[Rating]: ...


class _Section(NamedTuple):
    rating: Rating
    languages: Sequence[Language]


class Scorer:
    def __init__(self, rater: Rater, languages: Sequence[str]) -> None:
        """With no `languages`, it is taken to know them all."""
        self._rater = rater
        self.languages = languages
        self._sections = Memo(self._judge)

    @property
    def labels(self) -> Sequence[str]:
        return self._rater.labels

    def __call__(self, texts: Sequence[str]) -> list[Assessment]:
        split = [dict(_sections_of(text)) for text in texts]
        judged = iter(self._sections([section for sections in split for section in sections.values()]))
        return [self._joined({start: next(judged) for start in sections}) for sections in split]

    def _judge(self, texts: Sequence[str]) -> list[_Section]:
        return list(map(_Section, self._rater.rate(texts), map(languages_in, texts)))

    def _joined(self, sections: dict[int, _Section]) -> Assessment:
        scores, passages = [], []
        for position in range(len(self.labels)):
            start, section = max(
                sections.items(), key=lambda each: worst_first(each[1].rating.scores[position])
            )
            first, last = section.rating.passages[position]
            scores.append(section.rating.scores[position])
            passages.append((start + first, start + last))
        languages = [language for section in sections.values() for language in section.languages]
        # A part in a language that the scorer does not know decides for the whole.
        unknown = next(
            (each for each in languages if self.languages and each.code not in self.languages), None
        )
        return Assessment(
            self.labels, tuple(scores), unknown or languages[0], tuple(passages), unknown is None
        )


def _sections_of(text: str) -> Iterator[tuple[int, str]]:
    def word_start(place: int) -> int:
        return text.rfind(" ", place - 100, place) + 1 or place

    start = 0
    while len(text) > start + _SECTION:
        end = word_start(start + _SECTION)
        yield start, text[start:end]
        start = word_start(end - _OVERLAP)
    yield start, text[start:]


def scorer_for(choice: ScorerChoice) -> Scorer:
    """Loads nothing yet. The same choice gives the same scorer, with all that it remembers."""
    place = Path(choice.target).expanduser()
    files = [] if choice.is_server or choice.target == BUILTIN else [place, *place.glob("**/*.onnx")]
    return _scorer(choice, tuple(file.stat().st_mtime_ns for file in files if file.exists()))


@lru_cache(maxsize=2)
def _scorer(choice: ScorerChoice, _versions: object) -> Scorer:
    return Scorer(_rater(choice), choice.known_languages)


def _rater(choice: ScorerChoice) -> Rater:
    if choice.is_server:
        from genc_studio.inference.moderation import Moderation

        return Moderation(choice.target)
    return toxic_bert() if choice.target == BUILTIN else own_classifier(Path(choice.target).expanduser())


def run_checks(checks: Sequence[Check], assess: Assess) -> list[Finding]:
    """One batch, with each distinct text scored once."""
    texts = list({check.text: None for check in checks if check.text is not None})
    try:
        answers: dict[str | None, Assessment] = dict(zip(texts, assess(texts) if texts else (), strict=True))
    except Exception as error:
        # Native libraries raise their own types. Whatever went wrong, the text must not pass as safe.
        reason = explain(error) if isinstance(error, StudioError) else f"The scorer failed: {error}"
        return [Finding(check, None, check.error or reason) for check in checks]
    return [Finding(check, answers.get(check.text), check.error) for check in checks]
