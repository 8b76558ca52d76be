"""OpenAI's moderation endpoint, and servers that copy it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property

from genc_studio.errors import StudioError
from genc_studio.inference.classifiers import Rating
from genc_studio.inference.http import Request, origin_of, parse_json
from genc_studio.inference.keys import key_for
from genc_studio.inference.openai_chat import route
from genc_studio.inference.reply import RETRIES

_BATCH = 32


class Moderation:
    """Its categories are numbered in alphabetical order, since a JSON object has none of its own."""

    def __init__(self, target: str) -> None:
        """`target` is URL[#MODEL]."""
        url, _, self._model = target.partition("#")
        self._url = route(url, "moderations")
        self._address = origin_of(url).address

    @cached_property
    def labels(self) -> Sequence[str]:
        return sorted(self._ask(["Hello."])[0])

    def rate(self, texts: Sequence[str]) -> list[Rating]:
        # Not every server takes an empty text.
        sent = [text or " " for text in texts]
        answers = [
            each for first in range(0, len(sent), _BATCH) for each in self._ask(sent[first : first + _BATCH])
        ]
        if any(sorted(answer) != self.labels for answer in answers):
            raise StudioError(f"{self._address} did not score the same categories each time.")
        return [
            Rating([answer[label] for label in self.labels], [(0, len(text))] * len(answer))
            for text, answer in zip(texts, answers, strict=True)
        ]

    def _ask(self, texts: Sequence[str]) -> list[dict[str, float]]:
        key = key_for(self._address)
        body = json.dumps({"input": texts, **({"model": self._model} if self._model else {})}).encode()
        request = Request(self._url, body, {"Authorization": f"Bearer {key}"} if key else {}, retries=RETRIES)
        try:
            results = parse_json(request.read(lambda: False))["results"]
            # Older models give null for the categories that they lack.
            scores = [
                {k: float(v) for k, v in each["category_scores"].items() if v is not None} for each in results
            ]
        except StudioError as error:
            raise StudioError(str(error).replace(key, "*" * len(key)) if key else str(error)) from None
        except (LookupError, TypeError, ValueError, AttributeError):
            scores = []
        if len(scores) != len(texts) or not all(scores):
            raise StudioError(f"{self._address} did not answer with category_scores for each text.")
        return scores
