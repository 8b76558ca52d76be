"""Google's Gemini API."""

from __future__ import annotations

import json
from urllib.parse import quote

from genc_studio.errors import StudioError
from genc_studio.inference.reply import OnText, Options, Reply, Usage

GOOGLE = "https://generativelanguage.googleapis.com/v1beta"


def ask_gemini(base_url: str, model: str, key: str, prompt: str, options: Options, on_text: OnText) -> Reply:
    from genc_studio.inference.http import Request, TransportError

    chosen = {"maxOutputTokens": options.max_tokens, "temperature": options.temperature}
    body = {
        "contents": [{"role": "user", "parts": [{"text": prompt}]}],
        "generationConfig": {name: value for name, value in chosen.items() if value is not None},
    }
    url = (
        f"{base_url.rstrip('/')}/models/{quote(model.removeprefix('models/'))}:streamGenerateContent?alt=sse"
    )
    request = Request(
        url,
        json.dumps(body).encode(),
        {"x-goog-api-key": key} if key else {},
        options.timeout,
        options.retries,
    )
    pieces: list[str] = []
    usage, ending = None, None
    try:
        # There is no closing event: the last one has a finishReason.
        for chunk in request.events(lambda: on_text("")):
            if reason := chunk.get("error", {}).get("message") or chunk.get("promptFeedback", {}).get(
                "blockReason"
            ):
                raise StudioError(f"Gemini refused the prompt: {reason}")
            if counts := chunk.get("usageMetadata"):
                generated = counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0)
                usage = Usage(int(counts.get("promptTokenCount", 0)), int(generated))
            for candidate in chunk.get("candidates", [])[:1]:
                ending = candidate.get("finishReason", ending)
                parts = candidate.get("content", {}).get("parts", ())
                pieces.append("".join(part.get("text", "") for part in parts if not part.get("thought")))
                on_text(pieces[-1])
    except (AttributeError, TypeError, ValueError):
        raise StudioError("The server's answer is not a Gemini response.") from None
    if ending is None and not on_text(""):
        raise TransportError("The server's answer ended before it was complete.")
    if ending not in (None, "STOP", "MAX_TOKENS"):
        raise StudioError(f"Gemini cut off the answer: {ending}.")
    return Reply("".join(pieces), usage)
