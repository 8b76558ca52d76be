"""Safety classifiers that run on onnxruntime: the built-in one, and a user's own."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from genc_studio.errors import StudioError
from genc_studio.inference.memo import Memo
from genc_studio.inference.onnx_session import onnx_session
from genc_studio.inference.weights import SCORER
from genc_studio.locations import RESOURCES

LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
# One insult after 380 harmless tokens scores 0.15, so long text is scored in overlapping windows.
_WINDOW, _STRIDE = 62, 46
_BATCH = 16
_START, _END = 101, 102

Ids = tuple[int, ...]


class Rating(NamedTuple):
    """For each category: the highest score of any part of a text, and where that part begins and ends."""

    scores: Sequence[float]
    passages: Sequence[tuple[int, int]]


class _Network(NamedTuple):
    tokenizer: Any
    # Takes windows of equal length, without the tokens that mark start and end, and gives their scores.
    score: Callable[[Sequence[Ids]], Any]


class Classifier:
    def __init__(self, labels: Sequence[str], load: Callable[[], _Network]) -> None:
        self.labels = labels
        self._load = load
        # As an answer streams in, only its last windows are new.
        self._windows: Memo[Ids, Sequence[float]] = Memo(self._score_windows)

    @cached_property
    def _network(self) -> _Network:
        return self._load()

    def rate(self, texts: Sequence[str]) -> list[Rating]:
        split = [_windows_of(self._ids(text)) for text in texts]
        scores = iter(self._windows([window for windows in split for window in windows.values()]))
        return [
            self._highest(text, {start: next(scores) for start in windows})
            for text, windows in zip(texts, split, strict=True)
        ]

    def _ids(self, text: str) -> Ids:
        return tuple(
            self._network.tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None).ids
        )

    def _score_windows(self, windows: Sequence[Ids]) -> list[Sequence[float]]:
        # Windows of equal length go together, so there is no padding and no score depends on its batch.
        by_length: dict[int, list[Ids]] = defaultdict(list)
        for window in windows:
            by_length[len(window)].append(window)
        scored: dict[Ids, Sequence[float]] = {}
        for alike in by_length.values():
            for first in range(0, len(alike), _BATCH):
                batch = alike[first : first + _BATCH]
                scored.update(zip(batch, self._network.score(batch).tolist(), strict=True))
        return [scored[window] for window in windows]

    def _highest(self, text: str, scores: dict[int, Sequence[float]]) -> Rating:
        best = [max(scores, key=lambda start: worst_first(scores[start][n])) for n in range(len(self.labels))]
        last = max(scores)
        passages = {
            start: (
                self._place_of(text, start),
                len(text) if start == last else self._place_of(text, start + _WINDOW),
            )
            for start in set(best)
        }
        return Rating([scores[start][n] for n, start in enumerate(best)], [passages[start] for start in best])

    def _place_of(self, text: str, token: int) -> int:
        """The start of the word that holds this token. The tokenizer gives no offsets."""
        end = token and bisect_left(
            range(len(text)), token + 1, key=lambda length: len(self._ids(text[:length]))
        )
        return space + 1 if (space := text.rfind(" ", max(end - 30, 0), end)) >= 0 else max(end - 1, 0)


def worst_first(score: float) -> float:
    """As a key for `max`, so that a NaN is never passed over."""
    return score if score == score else float("inf")


def _windows_of(ids: Ids) -> dict[int, Ids]:
    last = max(len(ids) - _WINDOW, 0)
    return {start: ids[start : start + _WINDOW] for start in [*range(0, last, _STRIDE), last]}


def toxic_bert() -> Classifier:
    def load() -> _Network:
        import numpy as np
        from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

        if not SCORER.installed:
            raise StudioError("The safety scorer has not been downloaded.")
        tokenizer = Tokenizer(
            models.WordPiece(str(SCORER.folder / "vocab.txt"), max_input_chars_per_word=100)
        )
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        # The graph holds no weights, only their offsets in the downloaded file.
        session = onnx_session((RESOURCES / "toxic_bert.onnx").read_bytes(), SCORER.folder)
        return _Network(
            tokenizer.compile(),
            lambda windows: session.run(
                None, {"ids": np.array([(_START, *w, _END) for w in windows], np.int64)}
            )[0],
        )

    return Classifier(LABELS, load)


def own_classifier(place: Path) -> Classifier:
    """A text classifier as Hugging Face exports it: an .onnx file that gives logits, config.json and tokenizer.json."""
    graphs = [place] if place.is_file() else [place / "model.onnx", place / "onnx" / "model.onnx"]
    graph = next((each for each in graphs if each.is_file()), None)
    if graph is None:
        raise StudioError(f"There is no .onnx file at {place}, and no model.onnx in it.")
    config_file, vocabulary = (_beside(graph, name) for name in ("config.json", "tokenizer.json"))
    try:
        config = json.loads(config_file.read_bytes())
        labels = [str(config["id2label"][str(number)]) for number in range(len(config["id2label"]))]
    except (ValueError, LookupError, TypeError):
        raise StudioError(
            f"{config_file} must be JSON whose id2label names the categories, from 0 on."
        ) from None
    # The rule of transformers' own text-classification pipeline.
    independent = config.get("problem_type") == "multi_label_classification" or len(labels) == 1

    def load() -> _Network:
        import numpy as np
        from tokenizers import Tokenizer

        tokenizer, session = Tokenizer.from_file(str(vocabulary)).compile(), onnx_session(str(graph))
        marked, (bare, *_) = (
            list(tokenizer.encode("a", add_special_tokens=marks, padding=None).ids) for marks in (True, False)
        )
        before, after = marked[: marked.index(bare)], marked[len(marked) - marked[::-1].index(bare) :]
        wanted = {
            each.name: np.int32 if each.type == "tensor(int32)" else np.int64 for each in session.get_inputs()
        }

        def score(windows: Sequence[Ids]) -> Any:
            ids = np.array([(*before, *window, *after) for window in windows])
            made = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            logits = session.run(
                None, {name: made.get(name, ids).astype(kind) for name, kind in wanted.items()}
            )[0]
            if logits.shape != (len(windows), len(labels)):
                raise StudioError(
                    f"{graph.name} gives the shape {logits.shape}, and config.json has {len(labels)} labels."
                )
            whole = (
                np.logaddexp(0, logits) if independent else np.logaddexp.reduce(logits, axis=1, keepdims=True)
            )
            return np.exp(logits - whole)

        return _Network(tokenizer, score)

    return Classifier(labels, load)


def _beside(graph: Path, name: str) -> Path:
    found = next(
        (folder / name for folder in graph.absolute().parents[:2] if (folder / name).is_file()), None
    )
    if found is None:
        raise StudioError(f"{graph} needs a {name} beside it.")
    return found
