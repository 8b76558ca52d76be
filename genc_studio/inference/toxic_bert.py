"""The built-in safety classifier."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from genc_studio.locations import RESOURCES

LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
# One insult after 380 harmless tokens scores 0.15, so long text is scored in overlapping windows.
_WINDOW, _STRIDE = 62, 46
_BATCH = 16
_START, _END = 101, 102


class ToxicBert:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

        tokenizer = Tokenizer(models.WordPiece(str(folder / "vocab.txt"), max_input_chars_per_word=100))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(8, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The graph holds no weights, only their offsets in the downloaded file.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        graph = (RESOURCES / "toxic_bert.onnx").read_bytes()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def score(self, texts: Sequence[str]) -> list[tuple[float, ...]]:
        """For each text, the highest score of any window in each category."""
        import numpy as np

        # Windows of equal length go together, so there is no padding and no score depends on its batch.
        by_length: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for number, encoding in enumerate(self._tokenizer.encode_batch(list(texts))):
            ids = list(encoding.ids)
            last = max(len(ids) - _WINDOW, 0)
            for start in [*range(0, last, _STRIDE), last]:
                window = [_START, *ids[start : start + _WINDOW], _END]
                by_length[len(window)].append((number, window))
        highest = np.zeros((len(texts), len(LABELS)), np.float32)
        for windows in by_length.values():
            for first in range(0, len(windows), _BATCH):
                owners, batch = zip(*windows[first : first + _BATCH], strict=True)
                (scores,) = self._session.run(None, {"ids": np.array(batch, np.int64)})
                np.maximum.at(highest, list(owners), scores)
        return [tuple(row) for row in highest.tolist()]
