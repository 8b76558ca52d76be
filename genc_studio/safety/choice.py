"""Which policy and scorer to use, as plain data."""

from __future__ import annotations

from typing import NamedTuple

BUILTIN, ANY_LANGUAGE = "builtin", "any"
SCORER_FORMS = "builtin, an .onnx classifier or its folder, or a moderation endpoint as http(s)://URL[#MODEL]"
BUILTIN_LIMITS = (
    "The built-in scorer finds abusive wording in English: insults, threats, obscenity and identity hate. "
    "It does not find harmful intent, dangerous advice, private data or prompt injection, and knows no other language."
)


class ScorerChoice(NamedTuple):
    target: str = BUILTIN
    # Codes with commas between them, or "any". By default a server knows any, and a classifier English.
    languages: str = ""

    @property
    def is_server(self) -> bool:
        return self.target.lower().startswith(("http://", "https://"))

    @property
    def known_languages(self) -> tuple[str, ...]:
        """Empty for all."""
        listed = (
            "en" if self.target == BUILTIN else self.languages or (ANY_LANGUAGE if self.is_server else "en")
        )
        codes = tuple(listed.lower().replace(",", " ").split())
        return () if ANY_LANGUAGE in codes else codes


class SafetyChoice(NamedTuple):
    # An encoded FeatureTextSafetyConfiguration.
    config: bytes
    # How many categories the policy's file says that its scorer has, or 0.
    categories: int = 0
    scorer: ScorerChoice = ScorerChoice()
    enforce: bool = False


def same_policy(first: SafetyChoice | None, second: SafetyChoice | None) -> bool:
    """Whatever the scorer, which a trace does not name."""
    return bool(first and second and (first.config, first.enforce) == (second.config, second.enforce))
