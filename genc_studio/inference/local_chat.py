"""A GGUF model, through llama.cpp in this process."""

from __future__ import annotations

import os
import secrets
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from genc_studio.errors import StudioError
from genc_studio.inference.openai_chat import ChatStream, chat_request
from genc_studio.inference.reply import LOCAL_CALLS, OnText, Options, Reply

CONTEXT_TOKENS = 8192
REPLY_TOKENS = 256

_loading = threading.Lock()


class PromptTooLongError(StudioError):
    pass


class UnloadableError(StudioError):
    pass


class LocalModel:
    def __init__(self, path: Path, context: int, threads: int | None) -> None:
        import xllamacpp

        self._context = context
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        # Each call has the whole context to itself, so that long prompts do not fail only when they overlap.
        params.n_parallel = LOCAL_CALLS
        params.n_ctx = context * LOCAL_CALLS
        params.kv_unified = False
        params.cache_ram_mib = 0
        params.warmup = False
        params.verbosity = -1
        params.ui = False
        # llama.cpp's threads spin while they wait, so they must leave a core for the scorer and the window.
        cores = os.cpu_count() or 2
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = max(
            1, min(threads or min(8, cores // 2), cores)
        )
        # The server also listens on a loopback port, which other users of the machine could reach.
        params.api_keys = [secrets.token_urlsafe()]
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError:
            raise UnloadableError(f"{path} is not a model that llama.cpp can load.") from None

    def chat(self, prompt: str, options: Options, on_text: OnText) -> Reply:
        # Greedy unless asked, so that a change in the answer comes from a change in the prompt.
        options = options._replace(
            max_tokens=options.max_tokens or REPLY_TOKENS, temperature=options.temperature or 0
        )
        request = {**chat_request(prompt, options), "repeat_penalty": 1.1}
        return self._ask(self._server.handle_chat_completions, request, on_text)

    def continue_text(self, prompt: str, total_tokens: int, on_text: OnText) -> Reply:
        """Greedy, and with no chat template. `total_tokens` counts the prompt too."""
        request = {
            "prompt": prompt,
            "temperature": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        # The prompt's length comes only with an answer. Its work is kept for the second request.
        usage = self._ask(
            self._server.handle_completions, {**request, "max_tokens": 1}, lambda _: False
        ).usage
        room = total_tokens - (usage.prompt_tokens if usage else 0)
        return (
            self._ask(self._server.handle_completions, {**request, "max_tokens": room}, on_text)
            if room > 0
            else Reply("")
        )

    def _ask(self, handler: Callable[..., object], request: dict[str, Any], on_text: OnText) -> Reply:
        stream = ChatStream(on_text)
        errors: list[dict[str, Any]] = []

        def receive(update: Any) -> bool:
            chunks = update if isinstance(update, list) else [update]
            errors.extend(chunk.get("error", chunk) for chunk in chunks if "choices" not in chunk)
            return bool(errors) or any(map(stream.add, chunks))

        handler(request, receive)
        for error in errors:
            if error.get("type") == "exceed_context_size_error":
                raise PromptTooLongError(
                    f"The prompt is longer than the model's limit of {error.get('n_ctx', self._context):,} tokens."
                )
            raise StudioError(f"The local model failed: {error.get('message')}.")
        return stream.reply


def load_model(path: Path, context: int = CONTEXT_TOKENS, threads: int | None = None) -> LocalModel:
    """The last few stay loaded, for as long as their files are unchanged."""
    if not path.is_file():
        raise UnloadableError(f"There is no model file at {path}.")
    with _loading:
        return _loaded(path, path.stat().st_mtime_ns, context, threads)


@lru_cache(maxsize=3)
def _loaded(path: Path, _version: int, context: int, threads: int | None) -> LocalModel:
    return LocalModel(path, context, threads)
