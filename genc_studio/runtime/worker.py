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
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO, NamedTuple, Protocol

from genc_studio.errors import StudioError, explain
from genc_studio.inference.weights import Weights
from genc_studio.runtime.records import NodeUpdate
from genc_studio.runtime.setup import HostFactory, Setup, missing_weights, not_yet_allowed

_LENGTH = struct.Struct("<Q")
_REPORT_INTERVAL = 0.04
# Small messages let the window paint between them.
_NODES_PER_MESSAGE = 200


class RunJob(NamedTuple):
    computation: bytes
    argument: bytes | None
    call: bool
    scored: bool
    setup: Setup
    # The address of an executor to run on, instead of here.
    remote: str | None
    # Hosts and files that the user was asked about, and refused.
    refused: frozenset[str]

    def perform(self, send: Send) -> None:
        _run(self, send)


class InstallJob(NamedTuple):
    weights: list[Weights]
    folder: Path | None

    def perform(self, send: Send) -> None:
        _install(self, send)


class Updates(NamedTuple):
    nodes: list[NodeUpdate]


class Missing(NamedTuple):
    weights: list[Weights]


class Consent(NamedTuple):
    """Nothing was run: the user has to be asked about these hosts and files first."""

    wanted: list[str]
    # Those of them that are executors, to which keys would go without TLS.
    sent_keys: list[str]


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


def pack(message: Job | Report) -> bytes:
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
        for job in unpack(received):
            threading.Thread(target=_do, args=(job, send), daemon=True).start()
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


def _run(job: RunJob, send: Send) -> None:
    from genc_studio.inference.hub_models import describe
    from genc_studio.runtime.decode import decode
    from genc_studio.runtime.remote import RemoteExecutor
    from genc_studio.runtime.run import observe, run, run_remotely
    from genc_studio.safety.policy import DEFAULT_POLICY, load_policy

    computation = decode(job.computation, traced=True)
    argument = None if job.argument is None else decode(job.argument)
    remote = RemoteExecutor(job.remote) if job.remote else None
    host = HostFactory(Setup(allow=job.setup.allow) if remote else job.setup).host()
    host.trace.secrets.add_from(computation.intrinsics)
    delegated = {
        n.argument.elements[0].text
        for n in computation.intrinsics
        if n.name == "delegate" and n.argument and n.argument.elements
    }
    executors = [remote] if remote else [each for name, each in host.executors.items() if name in delegated]
    sent_keys = [
        e.address for e in executors if e.needs_consent(job.computation, host.trace.secrets, host.permissions)
    ]
    named = [] if remote else not_yet_allowed(computation.intrinsics, host)
    if wanted := [each for each in dict.fromkeys([*named, *sent_keys]) if each not in job.refused]:
        send(Consent(wanted, sent_keys))
        return
    if remote:
        send(run_remotely(remote, computation, argument, host, call=job.call))
        return
    send(Missing(list(map(describe, missing_weights(computation.intrinsics, job.setup, scored=job.scored)))))
    if job.scored:
        observe(host, load_policy(DEFAULT_POLICY))
    over = threading.Event()
    reporting = threading.Lock()

    def report() -> None:
        with reporting:
            updates = (update for _, update in host.trace.updates())
            while batch := list(islice(updates, _NODES_PER_MESSAGE)):
                send(Updates(batch))

    def keep_reporting() -> None:
        while not over.wait(_REPORT_INTERVAL):
            report()

    threading.Thread(target=keep_reporting, daemon=True).start()
    outcome = run(computation, argument, host, call=job.call)
    report()
    send(outcome)
    if host.observer:
        host.observer.finish()
    over.set()
    report()


def _install(job: InstallJob, send: Send) -> None:
    from genc_studio.inference.install import folder_holding, install

    last_sent = 0.0

    def progress(weights: Weights, done: int) -> None:
        nonlocal last_sent
        if done == weights.size or monotonic() > last_sent + _REPORT_INTERVAL:
            last_sent = monotonic()
            send(Progress(weights, done))

    # A folder that holds one of the models is enough to install that one.
    held = [weights for weights in job.weights if job.folder and folder_holding(weights, job.folder)]
    for weights in held or job.weights:
        install(weights, partial(progress, weights), job.folder)
