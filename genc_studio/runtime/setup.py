"""What the user chose for a run, as plain data, and the host that follows from it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from genc_studio import settings
from genc_studio.errors import StudioError, explain
from genc_studio.inference.reply import TIMEOUT
from genc_studio.inference.weights import SCORER, Weights
from genc_studio.runtime.bindings import (
    LOCAL_URI,
    Backend,
    Binding,
    NotDownloadedError,
    backend_for,
    stored_bindings,
)
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import MAX_CALLS, MAX_DEPTH, Host, Model, ModelRequest
from genc_studio.runtime.intrinsics import LEAVES, check_intrinsic
from genc_studio.runtime.intrinsics.models import uri_and_config
from genc_studio.runtime.intrinsics.studio_functions import STUDIO_FUNCTIONS
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.permissions import Permissions
from genc_studio.runtime.secrets import Secrets
from genc_studio.runtime.trace import Trace
from genc_studio.runtime.value import STR, Value, describe_kind, text_value
from genc_studio.safety.choice import BUILTIN, SafetyChoice

_NEVER_BY_CHANCE = 16
_RUNS_AT_ONCE = 8


class Setup(NamedTuple):
    bindings: Mapping[str, Binding] = {}
    plugins: Sequence[str] = ()
    # Addresses, by the names that `delegate` uses.
    executors: Mapping[str, str] = {}
    allow: Sequence[str] = ()
    max_calls: int = MAX_CALLS
    max_depth: int = MAX_DEPTH
    timeout: float = TIMEOUT

    @classmethod
    def stored(cls) -> Setup:
        """What was chosen in the window, or with `genc-studio bind`."""
        limits = {
            name: settings.recall(name, cls._field_defaults[name])
            for name in ("max_calls", "max_depth", "timeout")
        }
        return cls(
            stored_bindings(), settings.recall("plugins", []), settings.recall("executors", {}), **limits
        )

    def binding(self, uri: str) -> Binding | None:
        return self.bindings.get(uri) or (Binding("local") if uri == LOCAL_URI else None)


class HostFactory:
    """Loads plugins and prepares backends once. The limits on calls at once hold across all its hosts."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._permissions = Permissions(setup.allow)
        self._lanes: dict[tuple[str, int], Lane] = {}
        self.models = {LOCAL_URI: self._model(Binding("local"))}
        self.functions: dict[str, Callable[[Value], Value]] = {}
        if setup.plugins:
            from genc_studio.runtime.plugins import Plugins

            plugins = Plugins()
            for path in setup.plugins:
                plugins.load(Path(path))
            self.models |= plugins.models
            self.functions = plugins.functions
        self.models |= {uri: self._model(binding) for uri, binding in setup.bindings.items()}

    @property
    def width(self) -> int:
        """How many runs at once keep the widest backend busy."""
        return max([_RUNS_AT_ONCE, *(model.lane.width for model in self.models.values() if model.lane)])

    def _model(self, binding: Binding) -> Model:
        try:
            backend = backend_for(binding)
        except (StudioError, OSError) as error:
            # A stored binding that no longer works must not stop runs that do not use it.
            return Model(partial(_refuse, explain(error)))
        lane = (
            self._lanes.setdefault((backend.lane, backend.width), Lane(backend.lane, backend.width))
            if backend.lane
            else None
        )
        return Model(partial(_answer, backend), lane, settings=cache(lambda: binding.settings))

    def host(self, on_log: Callable[[bytes], None] | None = None) -> Host:
        setup = self.setup
        host = Host(self.models, self.functions, Trace(on_log), setup.max_calls, setup.max_depth)
        host.permissions, host.timeout, host.uses_entry_points = self._permissions, setup.timeout, True
        if setup.executors:
            from genc_studio.runtime.remote import RemoteExecutor

            host.executors = {name: RemoteExecutor(address) for name, address in setup.executors.items()}
        return host


def _refuse(reason: str, _request: ModelRequest) -> Value:
    raise Failure(Code.FAILED_PRECONDITION, reason)


def _answer(backend: Backend, request: ModelRequest) -> Value:
    if request.prompt.kind != STR:
        raise invalid(f"The model needs text, and was given {describe_kind(request.prompt)}.")
    secrets = request.host.trace.secrets
    used: list[str] = []

    def on_key(key: str) -> None:
        used.append(key)
        secrets.add([key])

    try:
        reply = backend.ask(request.prompt.text, request.stream, on_key)
    except StudioError as error:
        raise Failure(_code_for(error), secrets.mask_text(str(error))) from None
    if reply.usage:
        request.count(*reply.usage)
    # A short key may be in a reply by chance, and the next node must get what the model said.
    echoed = Secrets()
    echoed.add(key for key in used if len(key) >= _NEVER_BY_CHANCE)
    return text_value(echoed.mask_text(reply.text))


def _code_for(error: StudioError) -> Code:
    from genc_studio.inference.http import TimedOutError
    from genc_studio.inference.local_chat import PromptTooLongError, UnloadableError

    if isinstance(error, PromptTooLongError):
        return Code.INVALID_ARGUMENT
    if isinstance(error, NotDownloadedError | UnloadableError):
        return Code.FAILED_PRECONDITION
    return Code.DEADLINE_EXCEEDED if isinstance(error, TimedOutError) else Code.UNAVAILABLE


def not_yet_allowed(intrinsics: Iterable[Value], host: Host) -> list[str]:
    """The hosts and files that the computation names, whether or not a run would reach them."""
    wanted: dict[str | None, None] = {}
    for node in intrinsics:
        leaf = LEAVES.get(node.name)
        if leaf and leaf.reaches and node.argument and not check_intrinsic(node):
            with contextlib.suppress(Failure):
                wanted[leaf.reaches(node.argument, host)] = None
    return [each for each in wanted if each and not host.permissions.allows(each)]


def missing_weights(intrinsics: Sequence[Value], setup: Setup, safety: SafetyChoice | None) -> list[Weights]:
    calls = (
        node.argument for node in intrinsics if node.name.startswith("model_inference") and node.argument
    )
    uris = {uri_and_config(static)[0] for static in calls}
    needed = [binding.weights for binding in filter(None, map(setup.binding, sorted(uris)))]
    called = (node.argument.text for node in intrinsics if node.name == "custom_function" and node.argument)
    needed += (STUDIO_FUNCTIONS[uri].weights for uri in called if uri in STUDIO_FUNCTIONS)
    if safety and safety.scorer.target != BUILTIN:
        needed = [each for each in needed if each is not SCORER]
    elif safety and uris:
        needed.append(SCORER)
    return [each for each in dict.fromkeys(needed) if each and not each.installed]
