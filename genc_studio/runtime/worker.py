"""The child process that runs computations for the window, and the messages that pass between them.

Stopping a run is killing this process, so nothing here needs to be interruptible.
"""

from __future__ import annotations

import gc
import os
import pickle
import struct
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from time import monotonic
from typing import Any, BinaryIO, NamedTuple, Protocol

from genc_studio.errors import StudioError, explain
from genc_studio.inference.weights import Weights

_LENGTH = struct.Struct("<Q")
REPORT_INTERVAL = 0.04
# What the window has sent to the job that is under way.
orders: SimpleQueue[Any] = SimpleQueue()


class Order(NamedTuple):
    content: object


class InstallJob(NamedTuple):
    weights: list[Weights]
    folder: Path | None

    def perform(self, send: Send) -> None:
        _install(self, send)


class Missing(NamedTuple):
    weights: list[Weights]


class Progress(NamedTuple):
    weights: Weights
    done: int


class Done(NamedTuple):
    """The job is over, scores included. `error` says why it could not be done at all."""

    error: str | None = None


# Anything that pickle takes.
Report = object
Send = Callable[[Report], None]


class Job(Protocol):
    def perform(self, send: Send) -> None: ...


def pack(message: Job | Order | Report) -> bytes:
    # Both ends are this same program, on a pipe that nothing else can reach.
    payload = pickle.dumps(message)
    return _LENGTH.pack(len(payload)) + payload


def unpack(received: bytearray) -> Iterator[Any]:
    """Takes whole messages off the front."""
    while len(received) >= _LENGTH.size and len(received) >= (
        end := _LENGTH.size + _LENGTH.unpack_from(received)[0]
    ):
        message = pickle.loads(received[_LENGTH.size : end])
        del received[:end]
        yield message


def serve() -> int:
    # Native libraries print as they please, so standard output is taken away from them.
    pipe: BinaryIO = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    lock = threading.Lock()

    def send(report: Report) -> None:
        with lock:
            pipe.write(pack(report))
            pipe.flush()

    # A bug in any thread must end the process, or the window would wait for ever.
    def crash(arguments: threading.ExceptHookArgs) -> None:
        threading.__excepthook__(arguments)
        os._exit(1)

    threading.excepthook = crash
    received = bytearray()
    while data := os.read(0, 1 << 20):
        received += data
        for message in unpack(received):
            if isinstance(message, Order):
                orders.put(message.content)
                continue
            while not orders.empty():
                orders.get()
            threading.Thread(target=_do, args=(message, send), daemon=True).start()
    # The window is gone.
    os._exit(0)


def _do(job: Job, send: Send) -> None:
    try:
        job.perform(send)
    except (StudioError, OSError) as error:
        send(Done(explain(error)))
    else:
        send(Done())
    # A finished run holds its values in cycles, and this process lives on for the next.
    gc.collect()


def _install(job: InstallJob, send: Send) -> None:
    from genc_studio.inference.install import folder_holding, install

    last_sent = 0.0

    def progress(weights: Weights, done: int) -> None:
        nonlocal last_sent
        if done == weights.size or monotonic() > last_sent + REPORT_INTERVAL:
            last_sent = monotonic()
            send(Progress(weights, done))

    # A folder that holds one of the models is enough to install that one.
    held = [weights for weights in job.weights if job.folder and folder_holding(weights, job.folder)]
    for weights in held or job.weights:
        install(weights, partial(progress, weights), job.folder)
