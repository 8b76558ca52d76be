"""A client for /v1/embeddings, as xLLM, OpenAI and llama.cpp serve it."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.inference.http import Request, StatusError, may_pass, origin_of, parse_json
from genc_studio.inference.openai_chat import route
from genc_studio.inference.reply import RETRIES
from genc_studio.inference.xllm_json import from_json, leaves_out_marks, to_json
from genc_studio.progress import Progress

# OpenAI takes 2,048 texts and 300,000 tokens at once, and no text has more tokens than bytes.
_BATCH_TEXTS, _BATCH_BYTES = 128, 250_000
_AT_ONCE = 4
_OPENAI = "api.openai.com"
_XLLM_ONLY = ("service_request_id", "add_special_tokens")


class _Answer(NamedTuple):
    response: Any
    encoding: str

    @property
    def from_xllm(self) -> bool:
        """OpenAI and llama.cpp give no time."""
        return bool(self.response.created)


class EmbeddingServer:
    def __init__(self, url: str, key: str) -> None:
        self._url = url
        self._origin = origin_of(url)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._stopped = threading.Event()

    def embed(self, request: Any, texts: Sequence[str], progress: Progress) -> tuple[Any, list[str]]:
        """One response for all the texts, or for a multimodal request with none; and what the server ignored."""
        body = to_json(request)
        asked = body.get("encoding_format") or "float"
        # The others refuse a format that they do not know, and `binary` is only for multimodal tensors.
        body["encoding_format"] = asked if asked == "base64" or (asked == "binary" and not texts) else "float"
        if self._origin.host == _OPENAI:
            body = {name: value for name, value in body.items() if name not in _XLLM_ONLY}
        first = self._first(body, texts)
        # xLLM reads a list of texts as no text at all, so the first answer decides how the rest are sent.
        batches = list(_batches(texts, 1 if first.from_xllm else _BATCH_TEXTS))
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            try:
                for done, answer in enumerate(pool.map(lambda part: self._ask(body, texts, part), batches)):
                    progress(done / len(batches))
                    _merge(first.response, answer.response)
            finally:
                self._stopped.set()
                pool.shutdown(cancel_futures=True)
        return first.response, list(_ignored(request, asked, body["encoding_format"], first))

    def _first(self, body: dict[str, Any], texts: Sequence[str]) -> _Answer:
        """With no model named, takes the only one that xLLM serves."""
        part = range(min(len(texts), 1))
        try:
            return self._ask(body, texts, part)
        except StatusError as error:
            if not texts and ("Prompt is empty" in str(error) or "input" in str(error)):
                raise StudioError(f"{error}\nThis request needs xLLM with a vision-language model.") from None
            if "Model not supported" not in str(error) or not (served := self._models()):
                raise
            if "model" in body or len(served) > 1:
                raise StudioError(f"{error}\nIt serves {words.listing(served)}.") from None
        body["model"] = served[0]
        return self._ask(body, texts, part)

    def _models(self) -> list[str]:
        listing = Request(route(self._url, "models", "embeddings"), headers=self._headers)
        try:
            return [str(model["id"]) for model in parse_json(listing.read(self._stopped.is_set))["data"]]
        except (StudioError, KeyError, TypeError):
            return []

    def _may_pass(self, status: int, text: str) -> bool:
        # xLLM answers 500 to every bad request, and llama.cpp to a text that is too long.
        if status == 500 and self._origin.host != _OPENAI:
            return "No available resources" in text
        # 501 is from a llama.cpp that was started without --embeddings.
        return status != 501 and may_pass(status, text)

    def _ask(self, body: dict[str, Any], texts: Sequence[str], part: range) -> _Answer:
        given = {"input": texts[part.start] if len(part) == 1 else texts[part.start : part.stop]}
        try:
            encoded = json.dumps(body | given if part else body, allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            raise StudioError("The request holds NaN or infinity, which JSON cannot carry.") from None
        headers: list[Mapping[str, str]] = []
        post = Request(
            route(self._url, "embeddings"),
            encoded,
            self._headers,
            retries=RETRIES,
            may_pass=self._may_pass,
            on_headers=headers.append,
        )
        try:
            data = post.read(self._stopped.is_set)
        except StatusError as error:
            which = f"Text {part.stop}" if len(part) == 1 else f"Texts {part.start + 1} to {part.stop}"
            raise StatusError(f"{which}: {error}" if len(texts) > 1 else str(error)) from None
        length = headers[-1].get("X-Json-Length", "")
        end = int(length) if length.isdecimal() else len(data)
        plain = parse_json(data[:end])
        response = from_json(plain, data[end:])
        if not response.data or (part and len(response.data) != len(part)):
            sent = words.count(len(response.data), "embedding")
            raise StudioError(f"The server sent {sent} for {words.count(len(part) or 1, 'input')}.")
        as_text = isinstance(plain["data"][0].get("embedding"), str)
        return _Answer(response, "binary" if length else "base64" if as_text else "float")


def _batches(texts: Sequence[str], most: int) -> Iterator[range]:
    """Of all but the first text."""
    start, size = 1, 0
    for number in range(1, len(texts)):
        length = len(texts[number].encode())
        if number > start and (number - start == most or size + length > _BATCH_BYTES):
            yield range(start, number)
            start, size = number, 0
        size += length
    if start < len(texts):
        yield range(start, len(texts))


def _merge(whole: Any, more: Any) -> None:
    for item in more.data:
        item.index = len(whole.data)
        whole.data.append(item)
    if not more.HasField("usage"):
        whole.ClearField("usage")
    elif whole.HasField("usage"):
        _add_counts(whole.usage, more.usage)


def _add_counts(total: Any, more: Any) -> None:
    for field, value in more.ListFields():
        if field.message_type:
            _add_counts(getattr(total, field.name), value)
        else:
            setattr(total, field.name, getattr(total, field.name) + value)


def _ignored(request: Any, asked: str, sent: str, answer: _Answer) -> Iterator[str]:
    item = answer.response.data[0]
    sizes = [len(item.embedding)] if item.embedding else item.mm_embeddings[0].embedding.shape
    if request.HasField("dimensions") and sizes and sizes[-1] != request.dimensions:
        yield f"The server ignored dimensions: {request.dimensions:,} were asked for, and {sizes[-1]:,} came."
    if asked != sent:
        known = "only for the tensors of a multimodal request" if asked == "binary" else "not a known format"
        yield f'encoding_format "{asked[:40]}" is {known}, so "float" was asked for.'
    elif sent != answer.encoding:
        yield f'The server ignored encoding_format "{sent}", and answered as for "{answer.encoding}".'
    # xLLM prints defaults, so a count that it lacks comes as 0.
    if not (answer.response.usage.prompt_tokens or answer.response.usage.total_tokens):
        yield "The server did not report usage."
    if leaves_out_marks(request) and not answer.from_xllm:
        yield "The server ignored add_special_tokens, which only xLLM reads."
