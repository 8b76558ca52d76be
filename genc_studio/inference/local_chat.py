"""Chat with a GGUF model, through llama.cpp in this process."""

from __future__ import annotations

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from genc_studio.errors import StudioError

CONTEXT_TOKENS = 8192
REPLY_TOKENS = 256
PARALLEL_CALLS = 4


class PromptTooLongError(StudioError):
    pass


class LocalChat:
    def __init__(self, path: Path) -> None:
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        params.n_ctx = CONTEXT_TOKENS
        params.n_parallel = PARALLEL_CALLS
        params.kv_unified = True
        params.cache_ram_mib = 0
        params.warmup = False
        params.verbosity = -1
        params.ui = False
        # llama.cpp's threads spin while they wait, so they must leave a core for the scorer and the window.
        threads = max(1, min(8, (os.cpu_count() or 2) // 2))
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
        # The server also listens on a loopback port, which other users of the machine could reach.
        params.api_keys = [secrets.token_urlsafe()]
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise StudioError(f"{path} could not be loaded: {error}") from None

    def reply(self, prompt: str, on_text: Callable[[str], bool]) -> str:
        """Streams the answer to `on_text`, which returns True to stop it."""
        pieces: list[str] = []
        errors: list[dict[str, Any]] = []

        def receive(update: Any) -> bool:
            for chunk in update if isinstance(update, list) else [update]:
                if "choices" not in chunk:
                    errors.append(chunk.get("error", chunk))
                    return True
                for choice in chunk["choices"]:
                    if text := choice["delta"].get("content"):
                        pieces.append(text)
                        if on_text(text):
                            return True
            return False

        request = {
            "messages": [{"role": "user", "content": prompt}],
            "stream": True,
            "max_tokens": REPLY_TOKENS,
            # Greedy, so that a change in the answer comes from a change in the prompt.
            "temperature": 0,
            "repeat_penalty": 1.1,
        }
        self._server.handle_chat_completions(request, receive)
        for error in errors:
            if error.get("type") == "exceed_context_size_error":
                raise PromptTooLongError(
                    f"The prompt is longer than the model's limit of {CONTEXT_TOKENS:,} tokens."
                )
            raise StudioError(f"The local model failed: {error.get('message')}.")
        return "".join(pieces)
