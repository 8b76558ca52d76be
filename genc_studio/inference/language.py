"""Which language a text is in."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, NamedTuple

# Short text scores low in every language, so what counts is how far English trails the best.
_ODDS_AGAINST_ENGLISH = 12
_NO_LANGUAGE = "zxx"
# One sentence of many must be much surer, or long English texts would often be called foreign.
_ODDS_FOR_A_SENTENCE = 5000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_WORD = re.compile(r"[^\W\d_]{2,}")
# Letters beyond the Latin blocks. One alone is more often a symbol than a word.
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u02ff\u1d00-\u218f\U0001d400-\U0001d7ff]{2,}")
_LEAST_LETTERS = 5


class Language(NamedTuple):
    code: str
    confidence: float
    assumed: bool = False


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect_language(text: str) -> Language:
    """Text with no clear sign of another language, such as "Hi", a name or a number, is assumed to be English."""
    ranked = _identifier().rank(text)
    code, confidence = ranked[0]
    if code == "en" and confidence >= 0.8:
        return Language(code, float(confidence))
    letters = [character for character in text[:2000] if character.isalpha()]
    mostly_ascii = 2 * sum(map(str.isascii, letters)) >= len(letters)
    is_name = text.isascii() and text.istitle() and len(text.split()) <= 3 and confidence < 0.3
    if mostly_ascii and (
        is_name or code == _NO_LANGUAGE or confidence < _ODDS_AGAINST_ENGLISH * dict(ranked)["en"]
    ):
        return Language("en", 1.0, assumed=True)
    return Language(code, float(confidence))


def languages_in(text: str) -> list[Language]:
    """That of the whole and then, if that is English, those of any parts that clearly are not."""
    found = [detect_language(text)]
    if found[0].code != "en":
        return found
    if len(foreign := " ".join(_OTHER_SCRIPT.findall(text))) >= _LEAST_LETTERS:
        found.append(detect_language(foreign))
    for sentence in (each for each in _SENTENCE_END.split(text) if len(_WORD.findall(each)) >= 4):
        ranked = _identifier().rank(sentence)
        code, confidence = ranked[0]
        if code != _NO_LANGUAGE and confidence >= max(0.5, _ODDS_FOR_A_SENTENCE * dict(ranked)["en"]):
            found.append(Language(code, float(confidence)))
    return found
