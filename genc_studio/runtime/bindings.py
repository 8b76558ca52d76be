"""Which backend answers a model URI. A new backend is a function here and a line in `_BACKENDS`."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from genc_studio import settings
from genc_studio.errors import StudioError
from genc_studio.inference.reply import LOCAL_CALLS, TIMEOUT, OnText, Options, Reply
from genc_studio.inference.weights import CHAT, Weights
from genc_studio.runtime.secrets import Secrets, keys_in_url
from genc_studio.wire.source import file_version

LOCAL_URI, TEST_MODEL = "/studio/local", "test_model"
TARGET_FORMS = (
    "local, a .gguf file, hf://OWNER/NAME[/FILE.gguf], http(s)://URL[#MODEL], gemini:MODEL or canned:REPLY"
)
_SERVER_CALLS = 8

# Takes the prompt, where to stream the answer, and where to report a key that it uses.
Ask = Callable[[str, OnText, Callable[[str], None]], Reply]


class NotDownloadedError(StudioError):
    pass


class Binding(NamedTuple):
    target: str
    # How many calls may be under way at once. None is the backend's own default.
    parallel: int | None = None
    timeout: float = TIMEOUT
    max_tokens: int | None = None
    temperature: float | None = None

    @property
    def options(self) -> Options:
        return Options(self.max_tokens, self.temperature, self.timeout)

    @property
    def file(self) -> Path | None:
        """The file of replies or weights that it names."""
        if self.target.startswith("canned:"):
            return Path(self.target[8:]).expanduser() if self.target.startswith("canned:@") else None
        return None if self.server or self.weights else Path(self.target).expanduser()

    @property
    def settings(self) -> str:
        """A digest of all that shapes its answers. It goes into traces, so keys are left out of it."""
        from hashlib import sha256

        secrets = Secrets()
        secrets.add(keys_in_url(self.target))
        version = file_version(file.stat()) if (file := self.file) and file.is_file() else None
        described = secrets.mask_text(self.target), self.max_tokens, self.temperature, version
        return sha256(repr(described).encode()).hexdigest()

    @property
    def weights(self) -> Weights | None:
        """What must be downloaded for it."""
        if self.target.startswith("hf://"):
            from genc_studio.inference.hub_models import hub_weights

            return hub_weights(self.target)
        return CHAT if self.target == "local" else None

    @property
    def server(self) -> tuple[str, str] | None:
        """The base URL and the model's name."""
        if self.target.startswith("gemini:") and "://" not in self.target:
            from genc_studio.inference.gemini import GOOGLE

            return GOOGLE, self.target.removeprefix("gemini:")
        url, _, model = self.target.removeprefix("gemini:").partition("#")
        return (url, model) if url.lower().startswith(("http://", "https://")) else None

    @property
    def address(self) -> str | None:
        """The HOST:PORT that its key is stored for."""
        if self.server is None:
            return None
        from genc_studio.inference.http import origin_of

        return origin_of(self.server[0]).address


class Backend(NamedTuple):
    ask: Ask
    # Bindings with the same name share a limit. None for one that answers at once.
    lane: str | None
    width: int = _SERVER_CALLS


def _server(binding: Binding) -> Backend:
    from genc_studio.inference.gemini import ask_gemini
    from genc_studio.inference.keys import key_for
    from genc_studio.inference.openai_chat import ask_openai

    assert binding.server and binding.address
    (url, model), address = binding.server, binding.address
    client = ask_gemini if binding.target.startswith("gemini:") else ask_openai
    if client is ask_gemini and not model:
        raise StudioError("Name the model, as in gemini:gemini-2.5-flash.")
    key: list[str] = []

    def ask(prompt: str, on_text: OnText, on_key: Callable[[str], None]) -> Reply:
        key[:] = key or [key_for(address)]
        for each in (key[0], *keys_in_url(url)):
            on_key(each)
        return client(url, model, key[0], prompt, binding.options, on_text)

    return Backend(ask, address)


def _local(binding: Binding) -> Backend:
    weights = binding.weights
    path = (
        weights.folder / (weights.gguf or weights.files[0].name)
        if weights
        else Path(binding.target).expanduser()
    )

    def ask(prompt: str, on_text: OnText, _on_key: object) -> Reply:
        from genc_studio.inference.local_chat import load_model

        if weights and not weights.installed:
            raise NotDownloadedError(f"{weights.repository} has not been downloaded.")
        return load_model(path).chat(prompt, binding.options, on_text)

    return Backend(ask, str(path), LOCAL_CALLS)


def _canned(binding: Binding) -> Backend:
    """canned:@FILE is a JSON object: the reply is that of the first key that the prompt contains."""
    text = binding.target.removeprefix("canned:")
    try:
        replies = json.loads(Path(text[1:]).expanduser().read_bytes()) if text.startswith("@") else {"": text}
    except ValueError as error:
        raise StudioError(f"{text[1:]} is not JSON: {error}.") from None
    if not isinstance(replies, dict) or not all(isinstance(reply, str) for reply in replies.values()):
        raise StudioError(
            f'{text[1:]} should look like {{"part of a prompt": "the reply", "": "any other reply"}}.'
        )

    def ask(prompt: str, _on_text: OnText, _on_key: object) -> Reply:
        for part, reply in replies.items():
            if part in prompt:
                return Reply(reply)
        raise StudioError(f"{text[1:]} has no reply for this prompt.")

    return Backend(ask, None)


_BACKENDS: list[tuple[Callable[[Binding], object], Callable[[Binding], Backend]]] = [
    (lambda binding: binding.target.startswith("canned:"), _canned),
    (lambda binding: binding.server, _server),
    (lambda binding: binding.weights or binding.target.lower().endswith(".gguf"), _local),
]


def backend_for(binding: Binding) -> Backend:
    for suits, make in _BACKENDS:
        if suits(binding):
            backend = make(binding)
            return backend._replace(width=binding.parallel or backend.width)
    raise StudioError(f'"{binding.target}" is not a model. Give {TARGET_FORMS}.')


def check_binding(uri: str, binding: Binding) -> None:
    if uri == TEST_MODEL:
        raise StudioError(f"{TEST_MODEL} is built in, and cannot be bound.")
    backend_for(binding)


def stored_bindings() -> dict[str, Binding]:
    """The table that the window and the command line share."""
    stored: dict[str, Any] = settings.recall("models", {})
    usable = {uri: entry for uri, entry in stored.items() if isinstance(entry, dict) and "target" in entry}
    return {
        uri: Binding(**{name: entry[name] for name in Binding._fields if name in entry})
        for uri, entry in usable.items()
    }


def store_binding(uri: str, binding: Binding | None) -> None:
    table = {other: entry for other, entry in settings.recall("models", {}).items() if other != uri}
    if binding is not None:
        check_binding(uri, binding)
        # A file must be found again from any folder.
        lead = "canned:@" * binding.target.startswith("canned:")
        target = f"{lead}{binding.file.absolute()}" if binding.file else binding.target
        table[uri] = binding._replace(target=target)._asdict()
    settings.remember("models", table)
