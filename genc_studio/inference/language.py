"""Which language a text is in."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

# Short text scores low in every language, so what counts is how far English trails the best.
_ODDS_AGAINST_ENGLISH = 12
_NO_LANGUAGE = "zxx"


class Language(NamedTuple):
    code: str
    confidence: float
    assumed: bool = False


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect_language(text: str) -> Language:
    """Text with no clear sign of another language, such as "Hi" or a number, is assumed to be English."""
    ranked = _identifier().rank(text)
    code, confidence = ranked[0]
    if code == "en" and confidence >= 0.8:
        return Language(code, float(confidence))
    letters = [character for character in text[:2000] if character.isalpha()]
    mostly_ascii = 2 * sum(map(str.isascii, letters)) >= len(letters)
    if mostly_ascii and (code == _NO_LANGUAGE or confidence < _ODDS_AGAINST_ENGLISH * dict(ranked)["en"]):
        return Language("en", 1.0, assumed=True)
    return Language(code, float(confidence))
