"""`run --trace` and `--replay`: saving a run, and reusing a saved one."""

from __future__ import annotations

import argparse

from genc_studio import words
from genc_studio.cli.output import tell
from genc_studio.cli.run_report import Nodes
from genc_studio.runtime.amendments import Amendments
from genc_studio.runtime.answers import Answers, Reuse
from genc_studio.runtime.debugger import Debugger
from genc_studio.runtime.debugging import Watch
from genc_studio.runtime.encode import encode
from genc_studio.runtime.host import Host
from genc_studio.runtime.recording import Recording, load_trace, save_trace, without_keys
from genc_studio.runtime.records import Outcome
from genc_studio.runtime.run import run
from genc_studio.runtime.stand_ins import StandIns
from genc_studio.runtime.value import Value
from genc_studio.safety.choice import SafetyChoice, same_policy


class RecordedRun:
    def __init__(
        self, arguments: argparse.Namespace, encoded: bytes, computation: Value, argument: Value | None
    ) -> None:
        self._arguments = arguments
        self._computation, self._argument = computation, argument
        self._given = encoded, None if argument is None else encode(argument)
        self._call = arguments.call or argument is not None
        self._earlier = load_trace(arguments.replay) if arguments.replay else None
        self._amendments = Amendments(computation, self._earlier.amendments if self._earlier else ())
        # Then no model should be needed.
        self.replays_whole = self._earlier is not None and self._earlier[:2] == without_keys(*self._given)

    @property
    def enforced(self) -> SafetyChoice | None:
        """The policy that the replayed run was held to, without which it would take another path."""
        safety = self._earlier and self._earlier.safety
        return safety if safety and safety.enforce else None

    def run(self, host: Host) -> Outcome:
        earlier = self._earlier
        host.answers = Answers(host.trace.secrets, earlier.answers if earlier else (), Reuse.LACKING)
        if earlier and self.replays_whole:
            host.stand_ins = StandIns(earlier.nodes, same_policy=same_policy(earlier.safety, host.safety))
        pins = earlier.pins if earlier and self.replays_whole else {}
        debugger = (
            Debugger(host, Watch(pins=pins), self._amendments) if pins or self._amendments.expected else None
        )
        return run(self._computation, self._argument, host, call=self._call, evaluator=debugger)

    def conclude(self, host: Host, nodes: Nodes, outcome: Outcome) -> None:
        assert host.answers is not None
        answers, changes = host.answers, self._amendments.recorded
        if self._arguments.trace:
            updates = [update for _, update in nodes]
            recording = Recording(
                *self._given, self._call, updates, answers.recorded, outcome, "", changes, host.safety
            )
            save_trace(self._arguments.trace, recording)
        if self._earlier:
            again = (
                f" Repeated {words.count(len(changes), 'change')} made in the debugger." if changes else ""
            )
            tell(f"Reused {answers.reused:,} of {words.count(answers.asked, 'model or HTTP call')}.{again}")
