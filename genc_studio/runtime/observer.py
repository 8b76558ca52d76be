"""Scores model calls beside the run, without delaying it or changing its results."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from itertools import islice
from queue import Queue

from genc_studio.runtime.records import Safety
from genc_studio.runtime.trace import Call, Trace
from genc_studio.runtime.value import Value
from genc_studio.safety.findings import Check, Finding
from genc_studio.safety.policy import Policy, text_message
from genc_studio.safety.scoring import Scorer, run_checks

_BATCH = 32
# When scoring falls this far behind, model calls wait for it, so memory stays bounded.
_BACKLOG = 100_000

_Job = tuple[Call, Sequence[Check], bool]


class SafetyObserver:
    def __init__(self, policy: Policy, scorer: Scorer, trace: Trace, stop: threading.Event) -> None:
        self._policy = policy
        self._scorer = scorer
        self._trace = trace
        self._stop = stop
        self._jobs: Queue[_Job | None] = Queue(_BACKLOG)
        self._thread = threading.Thread(target=self._serve, name="safety", daemon=True)
        self._thread.start()

    def asked(self, call: Call, prompt: str) -> None:
        self._jobs.put((call, self._policy.request_checks(text_message(prompt)), False))

    def answered(self, call: Call, prompt: str, output: str) -> None:
        self._jobs.put((call, self._policy.output_checks(text_message(prompt), output), True))

    def score_again(self, call: Call, output: Value) -> None:
        """For a call whose result was replaced."""
        prompt = call.input.text if isinstance(call.input, Value) else ""
        call.safety = Safety()
        self.asked(call, prompt)
        self.answered(call, prompt, output.text)

    def wait(self) -> None:
        """Until all that was asked so far has been scored."""
        self._jobs.join()

    def finish(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while True:
            taken = [self._jobs.get() for _ in range(min(max(self._jobs.qsize(), 1), _BATCH))]
            if not self._stop.is_set():
                self._score([job for job in taken if job])
            for _ in taken:
                self._jobs.task_done()
            if taken[-1] is None:
                return

    def _score(self, jobs: list[_Job]) -> None:
        checks = [check for _, each, _ in jobs for check in each]
        try:
            findings = iter(run_checks(checks, self._scorer))
        except Exception as error:
            # Native libraries raise their own types. Whatever went wrong, the text must not pass as safe.
            findings = iter([Finding(check, None, f"The scorer failed: {error}") for check in checks])
        for call, each, last in jobs:
            earlier = call.safety.findings if call.safety else ()
            self._trace.scored(call, Safety((*earlier, *islice(findings, len(each))), complete=last))
