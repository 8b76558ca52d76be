"""What a run may call and reach, and the limits that it runs under."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from genc_studio.inference.reply import TIMEOUT
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.permissions import Permissions
from genc_studio.runtime.stand_ins import StandIns
from genc_studio.runtime.stock_functions import PURE_FUNCTIONS, Function, local_cache
from genc_studio.runtime.trace import Call, Trace
from genc_studio.runtime.value import Value

if TYPE_CHECKING:
    from genc_studio.runtime.answers import Answers
    from genc_studio.runtime.plugins import Plugins
    from genc_studio.runtime.remote import RemoteExecutor
    from genc_studio.runtime.screening import Screen
    from genc_studio.safety.choice import SafetyChoice

MAX_CALLS, MAX_DEPTH = 50_000_000, 200_000


class ModelRequest:
    __slots__ = ("_call", "_on_chunk", "config", "cut_off", "host", "prompt")

    def __init__(
        self,
        prompt: Value,
        config: Value | None,
        host: Host,
        call: Call,
        on_chunk: Callable[[str], bool] | None = None,
    ) -> None:
        """`config` is None for `model_inference`."""
        self.prompt = prompt
        self.config = config
        self.host = host
        self._call = call
        self._on_chunk = on_chunk
        # Whether the safety policy ended the answer.
        self.cut_off = False

    def stream(self, text: str) -> bool:
        """Takes each piece of the answer, and returns True once it is no longer wanted."""
        if text and self._on_chunk:
            self.cut_off = not self._on_chunk(text)
        elif text:
            self.host.trace.token(self._call, text)
        return self.cut_off or self.host.stop.is_set()

    def count(self, prompt_tokens: int, reply_tokens: int) -> None:
        self._call.tokens = prompt_tokens, reply_tokens


class Model(NamedTuple):
    answer: Callable[[ModelRequest], Value]
    # None if it answers at once.
    lane: Lane | None = None
    # The host or file that a config makes it reach.
    reaches: Callable[[Value | None], str] | None = None
    # A digest of all that shapes its answers, apart from the node and the prompt.
    settings: Callable[[], str] = str


class Operation:
    """A leaf intrinsic with its static parameter worked in. It raises `Failure` to fail."""

    __slots__ = ("has_effect", "lane", "run")

    def __init__(
        self, run: Callable[[Value, Call], Value], lane: Lane | None = None, *, has_effect: bool = False
    ) -> None:
        """Calls that have an effect keep their order, even when they wait for their input."""
        self.run = run
        self.lane = lane
        self.has_effect = has_effect


class Host:
    """One run's surroundings. Runs share no state through it, not even the local cache."""

    screen: Screen | None = None
    safety: SafetyChoice | None = None
    stand_ins = StandIns()
    # Set where answers are recorded or reused.
    answers: Answers | None = None
    # Held around each of the user's functions, where several runs share them.
    turns: AbstractContextManager[object] = nullcontext()
    timeout: float = TIMEOUT
    # Whether plugins that are installed as packages are looked at.
    uses_entry_points = False

    def __init__(
        self,
        models: Mapping[str, Model] | None = None,
        functions: Mapping[str, Function] | None = None,
        trace: Trace | None = None,
        max_calls: int = MAX_CALLS,
        max_depth: int = MAX_DEPTH,
    ) -> None:
        self.models = dict(models or {})
        self.functions = {**PURE_FUNCTIONS, **local_cache(), **(functions or {})}
        self.executors: Mapping[str, RemoteExecutor] = {}
        self.permissions = Permissions()
        self.trace = trace or Trace()
        self.stop = threading.Event()
        self.max_calls = max_calls
        self.max_depth = max_depth

    def find_model(self, uri: str) -> Model | None:
        return self.models.get(uri) or self._installed().models.get(uri)

    def find_function(self, uri: str) -> Function | None:
        return self.functions.get(uri) or self._installed().functions.get(uri)

    def _installed(self) -> Plugins:
        """Finding installed packages is slow, so it waits until something is lacking. Then all are loaded."""
        from genc_studio.runtime.plugins import Plugins, installed_plugins

        return installed_plugins() if self.uses_entry_points else Plugins()
