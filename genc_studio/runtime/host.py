"""What a run may call: models, functions, and the limits that it runs under."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from genc_studio.runtime.pending import Lane
from genc_studio.runtime.trace import Call, Trace
from genc_studio.runtime.value import Value

if TYPE_CHECKING:
    from genc_studio.runtime.observer import SafetyObserver


class ModelRequest(NamedTuple):
    prompt: Value
    # None for `model_inference`.
    config: Value | None
    # Takes each piece of the answer, and returns True once the run has been stopped.
    stream: Callable[[str], bool]


class Model(NamedTuple):
    answer: Callable[[ModelRequest], Value]
    # None if it answers at once.
    lane: Lane | None = None


class Operation(NamedTuple):
    """A leaf intrinsic with its static parameter worked in. It raises `Failure` to fail."""

    run: Callable[[Value, Call], Value]
    lane: Lane | None = None
    # Such calls keep their order, even when they wait for their input.
    has_effect: bool = False


@dataclass
class Host:
    """One run's surroundings. Runs share none of it."""

    models: dict[str, Model] = field(default_factory=dict)
    functions: dict[str, Callable[[Value], Value]] = field(default_factory=dict)
    trace: Trace = field(default_factory=Trace)
    observer: SafetyObserver | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    max_calls: int = 50_000_000
    max_depth: int = 200_000
