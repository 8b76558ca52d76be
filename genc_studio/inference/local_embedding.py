"""The built-in embedding model, all-MiniLM-L6-v2."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.inference.onnx_session import onnx_session
from genc_studio.inference.similarity import unit_length
from genc_studio.inference.weights import EMBEDDER
from genc_studio.progress import Progress, unwatched

DIMENSIONS = 384
# The model's own limit is 256 tokens, with the two that mark the start and the end.
WINDOW = 254
_START, _END = 101, 102
_BATCH_TOKENS = 1024
_loading = threading.Lock()


class Embedded(NamedTuple):
    vectors: NDArray[np.float32]
    # Of each text, with the marks around it.
    tokens: list[int]


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    """One row of unit length for each text. `EMBEDDER` must be installed."""
    return embed_counting(texts).vectors


def embed_counting(texts: Sequence[str], progress: Progress = unwatched, *, marked: bool = True) -> Embedded:
    """Long text is embedded in windows, and the mean is taken over all their tokens."""
    if not EMBEDDER.installed:
        raise StudioError(f"The embedding model ({words.size(EMBEDDER.size)}) has not been downloaded.")
    with _loading:
        tokenizer, session = _load(EMBEDDER.folder)
    windows: list[tuple[int, list[int]]] = []
    tokens = [0] * len(texts)
    encodings = tokenizer.encode_batch(list(texts), add_special_tokens=False, padding=None, truncation=None)
    for number, encoding in enumerate(encodings):
        for part in _even_parts(list(encoding.ids)):
            window = [_START, *part, _END] if marked or not part else part
            windows.append((number, window))
            tokens[number] += len(window)
    # Neighbours in length need little padding.
    windows.sort(key=lambda entry: -len(entry[1]))
    sums = np.zeros((len(texts), DIMENSIONS), np.float32)
    done = 0
    while done < len(windows):
        progress(done / len(windows))
        longest = len(windows[done][1])
        owners, batch = zip(*windows[done : done + _BATCH_TOKENS // longest], strict=True)
        ids = np.array([window + [0] * (longest - len(window)) for window in batch], np.int64)
        mask = (np.arange(longest) < [[len(window)] for window in batch]).astype(np.int64)
        (states,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})
        np.add.at(sums, list(owners), np.einsum("btd,bt->bd", states, mask.astype(np.float32)))
        done += len(batch)
    return Embedded(unit_length(sums), tokens)


def _even_parts(ids: list[int]) -> Iterator[list[int]]:
    count = max(-(-len(ids) // WINDOW), 1)
    return (ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count))


@lru_cache(maxsize=1)
def _load(folder: Path) -> tuple[Any, Any]:
    from tokenizers import Tokenizer

    vocabulary, graph = (str(folder / file.name) for file in EMBEDDER.files)
    return Tokenizer.from_file(vocabulary).compile(), onnx_session(graph)
