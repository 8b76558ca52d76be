"""Answering an embedding request, for both the window and the command line."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.inference.weights import EMBEDDER
from genc_studio.progress import Progress, unwatched
from genc_studio.schema.builtin import EMBEDDING_REQUESTS, builtin_type

LOCAL = "local"
TEXT_REQUEST, MULTIMODAL_REQUEST = EMBEDDING_REQUESTS


class Answer(NamedTuple):
    # An xllm.proto.EmbeddingResponse.
    response: bytes
    texts: Sequence[str]
    # What the request asked for and did not get.
    notes: list[str]
    summary: str


class EmbeddingJob(NamedTuple):
    # "local", or a server's base URL. A #NAME after it takes the place of the request's model.
    target: str
    request: bytes = b""
    type_name: str = TEXT_REQUEST
    # If there are any, each takes the place of the request's input in turn.
    texts: Sequence[str] = ()

    def perform(self, send: Callable[[object], None]) -> None:
        send(self.answer())

    def checked(self) -> tuple[Any, Sequence[str]]:
        """The request and its texts, of which a multimodal one has none."""
        try:
            request: Any = builtin_type(self.type_name).message_class.FromString(self.request)
        except DecodeError:
            raise StudioError("The request is damaged. Repair its problems first.") from None
        if self.target != LOCAL and not self.target.lower().startswith(("http://", "https://")):
            raise StudioError(
                f"Embed on {LOCAL}, or on a server whose address starts with http:// or https://."
            )
        if request.HasField("dimensions") and request.dimensions < 1:
            raise StudioError(f"dimensions is {request.dimensions}, and must be at least 1.")
        if self.type_name == TEXT_REQUEST:
            texts = self.texts or [request.input]
            for number, text in enumerate(texts, 1):
                if not text:
                    raise StudioError(
                        f"Text {number} is empty." if self.texts else "The request has no input."
                    )
                if text.encode(errors="replace").decode() != text:
                    raise StudioError(f"Text {number} is not valid Unicode.")
            return request, texts
        if self.target == LOCAL:
            raise StudioError(
                "The built-in model takes text alone. An MMEmbeddingRequest needs an xLLM server."
            )
        if self.texts or not request.messages:
            raise StudioError("An MMEmbeddingRequest needs its content in messages, and takes no other text.")
        return request, ()

    def answer(self, progress: Progress = unwatched) -> Answer:
        request, texts = self.checked()
        began = time.monotonic()
        if self.target == LOCAL:
            response, notes = _locally(request, texts, progress)
        else:
            response, notes = _on_server(self.target, request, texts, progress)
        tensors = sum(len(item.mm_embeddings) for item in response.data)
        made = words.count(tensors, "tensor") if tensors else words.count(len(response.data), "vector")
        size = "" if tensors else f" of {len(response.data[0].embedding):,}"
        tokens = response.usage.prompt_tokens
        used = f" from {words.count(tokens, 'token')}" if tokens else ""
        summary = f"{made}{size}{used} in {words.duration(time.monotonic() - began)}."
        return Answer(response.SerializeToString(), texts, notes, summary)


def _on_server(target: str, request: Any, texts: Sequence[str], progress: Progress) -> tuple[Any, list[str]]:
    from genc_studio.inference.embedding_server import EmbeddingServer
    from genc_studio.inference.http import origin_of
    from genc_studio.inference.keys import key_for
    from genc_studio.runtime.secrets import Secrets, keys_in_url

    url, _, model = target.partition("#")
    request.model = model or request.model
    key, secrets = key_for(origin_of(url).address), Secrets()
    secrets.add([key, *keys_in_url(url)])
    try:
        return EmbeddingServer(url, key).embed(request, texts, progress)
    except StudioError as error:
        # A server may echo the key.
        raise StudioError(secrets.mask_text(str(error))) from None


def _locally(request: Any, texts: Sequence[str], progress: Progress) -> tuple[Any, list[str]]:
    from genc_studio.inference.local_embedding import DIMENSIONS, WINDOW, embed_counting
    from genc_studio.inference.similarity import unit_length
    from genc_studio.inference.xllm_json import add_vector, leaves_out_marks, new_response

    name, notes = EMBEDDER.repository.partition("/")[2], []
    if request.dimensions > DIMENSIONS:
        raise StudioError(f"dimensions is {request.dimensions:,}, and the built-in model has {DIMENSIONS}.")
    vectors, tokens = embed_counting(texts, progress, marked=not leaves_out_marks(request))
    if request.model and request.model.rpartition("/")[2].lower() not in (name.lower(), LOCAL):
        notes.append(f"The built-in model, {name}, answered in place of {request.model[:80]}.")
    if 0 < request.dimensions < DIMENSIONS:
        vectors = unit_length(vectors[:, : request.dimensions])
        notes.append(
            f"These are the first {request.dimensions} of {DIMENSIONS} numbers, so similarity is rougher."
        )
    if request.encoding_format not in ("", "float"):
        notes.append("encoding_format was ignored: it is how a server sends vectors, and no server was used.")
    if long := sum(count > WINDOW + 2 for count in tokens):
        notes.append(
            f"{words.count(long, 'text')} of over {WINDOW} tokens had to be embedded in parts, and averaged."
        )
    usage = {"prompt_tokens": sum(tokens), "total_tokens": sum(tokens)}
    response = new_response(object="list", created=int(time.time()), model=name, usage=usage)
    for vector in vectors:
        add_vector(response, vector)
    return response, notes


def read_lines(source: Path | bytes) -> list[str]:
    """One text on each line. Blank lines are passed over."""
    try:
        text = (source if isinstance(source, bytes) else source.read_bytes()).decode("utf-8-sig")
        if "\0" in text:
            raise ValueError
    except ValueError:
        name = source.name if isinstance(source, Path) else "The input"
        raise StudioError(f"{name} is not UTF-8 text. Save it in that encoding.") from None
    return [kept for line in text.replace("\r", "\n").split("\n") if (kept := line.strip())]
