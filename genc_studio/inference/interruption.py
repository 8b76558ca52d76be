"""Ending a blocked HTTP read when its run is stopped or its time is up. httpx can only time out on silence."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from httpcore2 import ReadError, ReadTimeout

_SLICE = 0.1
_OPENED = ("connect_tcp.complete", "start_tls.complete")
# A connection outlives the request that opened it, so it looks here for the one that it now serves.
_current = threading.local()


def interruptible(stopped: Callable[[], bool], deadline: float) -> dict[str, Any]:
    """The extensions for this thread's next request."""
    _current.stopped, _current.deadline = stopped, deadline
    return {"trace": _on_event}


def _on_event(name: str, details: dict[str, Any]) -> None:
    if name.endswith(_OPENED):
        stream = details["return_value"]
        stream.read = partial(_read_in_slices, stream.read)


def _read_in_slices(read: Callable[[int, float], bytes], max_bytes: int, timeout: object = None) -> bytes:
    while (left := _current.deadline - time.monotonic()) > 0:
        if _current.stopped():
            raise ReadError("the run was stopped")
        with contextlib.suppress(ReadTimeout):
            return read(max_bytes, min(left, _SLICE))
    raise ReadTimeout
