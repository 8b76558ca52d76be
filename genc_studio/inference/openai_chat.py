"""Chat completions, as OpenAI, Ollama, vLLM, xLLM and llama.cpp serve them."""

from __future__ import annotations

import json
from typing import Any
from urllib.parse import urlsplit

from genc_studio.errors import StudioError
from genc_studio.inference.reply import OnText, Options, Reply, Usage


class ChatStream:
    """Gathers the chunks of one answer. A whole answer at once is taken as a single chunk."""

    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._pieces: list[str] = []
        self._usage: Usage | None = None
        self.finished = False

    @property
    def began(self) -> bool:
        return bool(self._pieces)

    def add(self, chunk: Any) -> bool:
        """True to stop."""
        if isinstance(chunk, dict) and (error := chunk.get("error") or chunk.get("object") == "error"):
            detail = (
                error
                if isinstance(error, str)
                else (error if isinstance(error, dict) else chunk).get("message")
            )
            raise StudioError(f"The model failed: {detail}")
        try:
            if usage := chunk.get("usage"):
                self._usage = Usage(
                    int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
                )
            # The chunk with the usage has no choices, and the first may have null content.
            for choice in (chunk.get("choices") or ())[:1]:
                self.finished = self.finished or bool(choice.get("finish_reason")) or "message" in choice
                if choice.get("finish_reason") == "content_filter":
                    raise StudioError("The server's content filter cut off the answer.")
                part = choice.get("delta") or choice.get("message") or {}
                self._pieces.append(
                    "" + (part.get("content") or part.get("refusal") or choice.get("text") or "")
                )
                return self._on_text(self._pieces[-1])
        except (AttributeError, TypeError, ValueError):
            raise StudioError("The server's answer is not a chat completion.") from None
        return False

    @property
    def reply(self) -> Reply:
        # A chunk may end between the two \u escapes of one character.
        units = "".join(self._pieces).encode("utf-16", "surrogatepass")
        return Reply(units.decode("utf-16", "replace"), self._usage)


def chat_request(prompt: str, options: Options, limit_name: str = "max_tokens") -> dict[str, Any]:
    chosen = {limit_name: options.max_tokens, "temperature": options.temperature}
    return {
        "messages": [{"role": "user", "content": prompt}],
        "stream": True,
        "stream_options": {"include_usage": True},
        **{name: value for name, value in chosen.items() if value is not None},
    }


def route(base_url: str, name: str, usual: str = "") -> str:
    """The base may lack its /v1, or already end in the `usual` route, which is by default this one."""
    parts = urlsplit(base_url)
    base = (parts.path.rstrip("/") or "/v1").removesuffix(f"/{usual or name}")
    return parts._replace(path=f"{base}/{name}").geturl()


def ask_openai(base_url: str, model: str, key: str, prompt: str, options: Options, on_text: OnText) -> Reply:
    from genc_studio.inference.http import DONE, Request, TransportError

    # OpenAI's newer models refuse the older name, which is the only one that some other servers know.
    limit_name = "max_completion_tokens" if urlsplit(base_url).hostname == "api.openai.com" else "max_tokens"
    body = {**({"model": model} if model else {}), **chat_request(prompt, options, limit_name)}
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    request = Request(
        route(base_url, "chat/completions"),
        json.dumps(body).encode(),
        headers,
        options.timeout,
        options.retries,
    )
    stream = ChatStream(on_text)
    for event in request.events(lambda: on_text("")):
        if event is DONE:
            stream.finished = True
        elif stream.add(event):
            break
    if not stream.finished and not on_text(""):
        fault = "ended before it was complete" if stream.began else "is not a chat completion"
        raise TransportError(f"The server's answer {fault}.")
    return stream.reply
