"""The model URI /studio/local."""

from __future__ import annotations

import threading
from functools import cache
from pathlib import Path

from genc_studio.inference.local_chat import PARALLEL_CALLS, LocalChat, PromptTooLongError
from genc_studio.inference.weights import CHAT
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Model, ModelRequest
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.value import STR, Value, describe_kind

LOCAL_URI = "/studio/local"

_loading = threading.Lock()


@cache
def _loaded(path: Path) -> LocalChat:
    return LocalChat(path)


def _answer(request: ModelRequest) -> Value:
    if request.prompt.kind != STR:
        raise invalid(f"The local model needs text, and was given {describe_kind(request.prompt)}.")
    if not CHAT.installed:
        raise Failure(Code.FAILED_PRECONDITION, "The local model has not been downloaded.")
    with _loading:
        chat = _loaded(CHAT.folder / str(CHAT.gguf))
    try:
        return Value(STR, chat.reply(request.prompt.text, request.stream))
    except PromptTooLongError as error:
        raise invalid(str(error)) from None


LOCAL_MODEL = Model(_answer, Lane("local model", PARALLEL_CALLS))
