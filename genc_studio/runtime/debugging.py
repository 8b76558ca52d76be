"""What the window and a debugged run say to each other."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from genc_studio.runtime.records import Error


class Breakpoint(NamedTuple):
    # RE2, looked for in the input or, after the node or where it takes no input, in the result.
    pattern: str = ""
    # From 1. With 0, every call counts.
    call: int = 0
    after: bool = False


class Watch(NamedTuple):
    """Where a run pauses, and what is pinned. Nodes are given by their offsets."""

    breakpoints: Mapping[int, Breakpoint] = {}
    # Encoded Values.
    pins: Mapping[int, bytes] = {}
    on_failure: bool = False
    on_flag: bool = False

    @property
    def may_pause(self) -> bool:
        return bool(self.breakpoints) or self.on_failure or self.on_flag


class Motion(StrEnum):
    CONTINUE = "continue"
    INTO = "into"
    OVER = "over"
    OUT = "out"


class Go(NamedTuple):
    """How far to run. Sent to a run that is not paused, `INTO` pauses it."""

    motion: Motion = Motion.CONTINUE
    # A node to pause at, once.
    target: int | None = None
    # An encoded Value, in place of the input or the result that the run paused on.
    replacement: bytes | None = None


class Reason(StrEnum):
    STEP = "step"
    BREAKPOINT = "breakpoint"
    FAILURE = "failure"
    FLAG = "safety flag"


class StackFrame(NamedTuple):
    offset: int
    title: str
    number: int
    input: bytes | None
    # Innermost first. None stands for a failure.
    names: list[tuple[str, bytes | None]]


class Pause(NamedTuple):
    reason: Reason
    # False before the innermost node runs, and True when its result is about to be returned.
    after: bool
    # Innermost first. There may be fewer than `depth`.
    frames: list[StackFrame]
    depth: int
    result: bytes | None
    error: Error | None
    # Whether a replacement would be used.
    changeable: bool
