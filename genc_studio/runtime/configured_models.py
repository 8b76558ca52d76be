"""The models whose endpoint, key or file the computation itself gives, as in Google's sample runtimes."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from genc_studio.inference.reply import RETRIES
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Model, ModelRequest
from genc_studio.runtime.intrinsics.web import fetch
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.permissions import address_of
from genc_studio.runtime.stock_functions import top_candidate_text
from genc_studio.runtime.value import INT, STR, Value, text_value

_DEVICE_CONTEXT = 1024


def _settings(config: Value | None) -> dict[str, str]:
    if config is not None and config.kind == STR:
        return {"endpoint": config.text}
    return {e.label: str(e.data) if e.kind == INT else e.text for e in (config.elements if config else ())}


def _required(given: dict[str, str], label: str) -> str:
    if not given.get(label):
        raise invalid(f"The model's config has no {label}.")
    return given[label]


def _with_prompt(template: str, place: Callable[[Any], Any], name: str, prompt: str) -> bytes:
    try:
        body = json.loads(template)
        last = place(body)
        if not isinstance(last, dict):
            raise TypeError
    except (ValueError, LookupError, TypeError, RecursionError):
        raise invalid("json_request_template is not a JSON request with a place for the prompt.") from None
    last[name] = prompt
    return json.dumps(body).encode()


def _report_usage(request: ModelRequest, answer: bytes, holder: str, *names: str) -> None:
    try:
        counts = json.loads(answer)[holder]
        request.count(*(int(counts[name]) for name in names))
    except (ValueError, LookupError, TypeError):
        return


def _gemini(request: ModelRequest) -> Value:
    given = _settings(request.config)
    url, headers = _required(given, "endpoint"), {}
    template = given.get("json_request_template") or '{"contents": [{"parts": [{}]}]}'
    body = _with_prompt(template, lambda body: body["contents"][-1]["parts"][-1], "text", request.prompt.text)
    if given.get("access_token"):
        headers["Authorization"] = f"Bearer {given['access_token']}"
    elif given.get("api_key"):
        url += f"{'&' if '?' in url else '?'}key={quote(given['api_key'], safe='')}"
    answer = fetch(request.host, url, body, headers, RETRIES)
    _report_usage(request, answer, "usageMetadata", "promptTokenCount", "candidatesTokenCount")
    return text_value(top_candidate_text(answer))


def _chatgpt(request: ModelRequest) -> Value:
    given = _settings(request.config)
    url, key, template = (
        _required(given, label) for label in ("endpoint", "api_key", "json_request_template")
    )
    body = _with_prompt(template, lambda body: body["messages"][-1], "content", request.prompt.text)
    answer = fetch(request.host, url, body, {"Authorization": f"Bearer {key}"}, RETRIES)
    if not answer:
        raise Failure(Code.INTERNAL, "The server sent no reply.")
    _report_usage(request, answer, "usage", "prompt_tokens", "completion_tokens")
    try:
        return text_value("" + json.loads(answer)["choices"][0]["message"]["content"])
    except (ValueError, LookupError, TypeError):
        raise invalid("The server's reply has no choices[0].message.content.") from None


def _model_file(config: Value | None) -> str:
    return str(Path(_required(_settings(config), "model_path")).absolute())


def _llamacpp(request: ModelRequest) -> Value:
    from genc_studio.inference.local_chat import UnloadableError, load_model

    given, path = _settings(request.config), _model_file(request.config)
    request.host.permissions.require(path)
    try:
        threads, tokens = int(given.get("num_threads") or 1), int(given.get("max_tokens") or 32)
        model = load_model(Path(path), _DEVICE_CONTEXT, threads)
    except ValueError:
        raise invalid("num_threads and max_tokens must be whole numbers.") from None
    except UnloadableError as error:
        raise invalid(str(error)) from None
    reply = model.continue_text(request.prompt.text, tokens, request.stream)
    if reply.usage:
        request.count(*reply.usage)
    return text_value(reply.text)


def _endpoint(config: Value | None) -> str:
    return address_of(_required(_settings(config), "endpoint"))


_DEVICE = Model(_llamacpp, Lane("device", 1), _model_file)
CONFIGURED_MODELS = {
    "/cloud/gemini": Model(_gemini, Lane("gemini", 8), _endpoint),
    "/openai/chatgpt": Model(_chatgpt, Lane("chatgpt", 8), _endpoint),
    "/device/gemma": _DEVICE,
    "/device/llamacpp": _DEVICE,
}
