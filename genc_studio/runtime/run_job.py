"""Runs and batches, as jobs for the window's child process."""

from __future__ import annotations

import contextlib
import pickle
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from genc_studio.errors import StudioError
from genc_studio.runtime.amendments import Amendment, Amendments
from genc_studio.runtime.answers import Answer, Answers, Reuse
from genc_studio.runtime.debugging import Go, Pause, Watch
from genc_studio.runtime.decode import decode
from genc_studio.runtime.host import Host
from genc_studio.runtime.records import NodeUpdate
from genc_studio.runtime.setup import HostFactory, Setup, missing_weights, not_yet_allowed
from genc_studio.runtime.stand_ins import StandIns
from genc_studio.runtime.value import INTRINSIC, Value
from genc_studio.runtime.worker import REPORT_INTERVAL, Missing, Send, orders
from genc_studio.safety.choice import SafetyChoice

if TYPE_CHECKING:
    from genc_studio.runtime.batch import RowResult
    from genc_studio.runtime.dataset import Row
    from genc_studio.runtime.remote import RemoteExecutor

# Small messages let the window paint between them.
_NODES_PER_MESSAGE = 200


class Updates(NamedTuple):
    nodes: list[NodeUpdate]
    answers: list[Answer]
    # All so far.
    amendments: Sequence[Amendment] = ()


class Consent(NamedTuple):
    """Nothing was run: the user has to be asked about these hosts and files first."""

    wanted: list[str]
    # Those of them that are executors, to which keys would go without TLS.
    sent_keys: list[str]


class RowReport(NamedTuple):
    result: RowResult
    # The row's nodes and answers, pickled and compressed.
    details: bytes


class Circumstances(NamedTuple):
    setup: Setup
    safety: SafetyChoice | None
    # Hosts and files that the user was asked about, and refused.
    refused: frozenset[str] = frozenset()


class Part(NamedTuple):
    """A node to run alone, with encoded values for the names that it uses."""

    offset: int
    names: Mapping[str, bytes]


class RunJob(NamedTuple):
    computation: bytes
    argument: bytes | None
    call: bool
    circumstances: Circumstances
    # The address of an executor to run on, instead of here.
    remote: str | None = None
    watch: Watch = Watch()
    go: Go = Go()
    earlier: Sequence[Answer] = ()
    amendments: Sequence[Amendment] = ()
    reuse: Reuse = Reuse.UNCHANGED
    stand_ins: StandIns = StandIns()
    part: Part | None = None

    def perform(self, send: Send) -> None:
        from genc_studio.runtime.remote import RemoteExecutor
        from genc_studio.runtime.run import run_remotely

        computation = decode(self.computation, traced=True)
        argument = None if self.argument is None else decode(self.argument)
        setup = self.circumstances.setup
        remote = RemoteExecutor(self.remote) if self.remote else None
        host = HostFactory(Setup(allow=setup.allow) if remote else setup).host()
        host.trace.secrets.add_from(computation.intrinsics)
        if self.part:
            computation = next(node for node in computation.descendants() if node.offset == self.part.offset)
            computation.intrinsics = [node for node in computation.descendants() if node.kind == INTRINSIC]
        if self.reuse != Reuse.ALL and not _may_start(self, computation, host, remote, send):
            return
        if remote:
            send(run_remotely(remote, computation, argument, host, call=self.call))
        else:
            self._run_here(computation, argument, host, send)

    def _run_here(self, computation: Value, argument: Value | None, host: Host, send: Send) -> None:
        from genc_studio.runtime.debugger import Debugger
        from genc_studio.runtime.run import run

        _score(host, self.circumstances, charted=True)
        host.answers = Answers(host.trace.secrets, self.earlier, self.reuse)
        host.stand_ins = self.stand_ins
        amendments = Amendments(computation, self.amendments)
        with _reporting(host, amendments, send) as report:

            def on_pause(pause: Pause) -> None:
                report()
                send(pause)

            plain = self.watch == Watch() and self.go == Go() and not self.amendments
            evaluator = None if plain else Debugger(host, self.watch, amendments, self.go, orders, on_pause)
            names = {name: decode(value) for name, value in self.part.names.items()} if self.part else None
            outcome = run(computation, argument, host, call=self.call, evaluator=evaluator, names=names)
            report()
            send(outcome)
            if host.screen:
                host.screen.finish()


class BatchJob(NamedTuple):
    computation: bytes
    # With their positions.
    rows: Sequence[tuple[int, Row]]
    circumstances: Circumstances
    # A column that is not passed on.
    label: str | None = None

    def perform(self, send: Send) -> None:
        from genc_studio.runtime.batch import run_batch

        computation = decode(self.computation, traced=True)
        factory = HostFactory(self.circumstances.setup)

        def new_host() -> Host:
            host = factory.host()
            host.answers = Answers(host.trace.secrets)
            _score(host, self.circumstances, charted=False)
            return host

        if _may_start(self, computation, factory.host(), None, send):
            rows = ((position, row.argument(self.label)) for position, row in self.rows)
            for result, host in run_batch(computation, rows, new_host, factory.width):
                assert host.answers is not None
                details = Updates([update for _, update in host.trace.updates()], host.answers.recorded)
                send(RowReport(result, zlib.compress(pickle.dumps(details), 1)))


def _score(host: Host, circumstances: Circumstances, *, charted: bool) -> None:
    from genc_studio.runtime.run import screen

    if circumstances.safety:
        screen(host, circumstances.safety, charted=charted)


def _require_fit(safety: SafetyChoice) -> None:
    from genc_studio.safety.policy import Policy
    from genc_studio.safety.scoring import scorer_for

    scorer = scorer_for(safety.scorer)
    try:
        labels = scorer.labels
    except StudioError:
        # A server that is down shows as an error on each call, and does not keep an observed run from starting.
        return
    Policy.chosen(safety).require_fit(labels)


def _may_start(
    job: RunJob | BatchJob, computation: Value, host: Host, remote: RemoteExecutor | None, send: Send
) -> bool:
    """Asks for the consent that is lacking, or else names the weights that are."""
    from genc_studio.inference.hub_models import describe

    setup, safety, refused = job.circumstances
    secrets = host.trace.secrets
    secrets.add_from(computation.intrinsics)
    delegates = (node.argument for node in computation.intrinsics if node.name == "delegate")
    names = {static.elements[0].text for static in delegates if static and static.elements}
    executors = [remote] if remote else [each for name, each in host.executors.items() if name in names]
    sent_keys = [e.address for e in executors if e.needs_consent(job.computation, secrets, host.permissions)]
    named = [] if remote else not_yet_allowed(computation.intrinsics, host)
    if wanted := [each for each in dict.fromkeys([*named, *sent_keys]) if each not in refused]:
        send(Consent(wanted, sent_keys))
        return False
    if safety and not remote:
        _require_fit(safety)
    missing = []
    for weights in [] if remote else missing_weights(computation.intrinsics, setup, safety):
        # If the hub is out of reach, the model's own calls will fail, and a fallback may go on.
        with contextlib.suppress(StudioError):
            missing.append(describe(weights))
    send(Missing(missing))
    return True


@contextlib.contextmanager
def _reporting(host: Host, amendments: Amendments, send: Send) -> Iterator[Callable[[], None]]:
    """Sends what has changed at short intervals, and whenever the function that it gives is called."""
    assert host.answers is not None
    recorded, sent = host.answers.recorded, 0
    over, lock = threading.Event(), threading.Lock()

    def report() -> None:
        nonlocal sent
        with lock:
            updates = (update for _, update in host.trace.updates())
            while batch := list(islice(updates, _NODES_PER_MESSAGE)):
                answers = recorded[sent:]
                sent += len(answers)
                send(Updates(batch, answers, amendments.recorded[:]))

    def keep_reporting() -> None:
        while not over.wait(REPORT_INTERVAL):
            report()

    threading.Thread(target=keep_reporting, daemon=True).start()
    try:
        yield report
    finally:
        over.set()
        report()
