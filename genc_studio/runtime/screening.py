"""A run's model calls under a safety policy: observed beside the run, or enforced within it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from queue import Queue

from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.records import Safety
from genc_studio.runtime.trace import Call, Trace
from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, NOTHING, STR, STRUCT, Value, searchable_text
from genc_studio.safety.explanations import why
from genc_studio.safety.findings import OK, Check, Finding
from genc_studio.safety.policy import Policy, text_message
from genc_studio.safety.scoring import Assess, run_checks
from genc_studio.safety.streaming import Gate, Stream

_BATCH = 32
# When scoring falls this far behind, model calls wait for it, so memory stays bounded.
_BACKLOG = 100_000
_READABLE = (STR, STRUCT, BOOLEAN, INT, FLOAT, NOTHING)

# Takes each piece of an answer, and returns False to end it.
OnChunk = Callable[[str], bool]
_Job = tuple[Call, Callable[[], Sequence[Check]], bool]


class Screen:
    def __init__(self, policy: Policy, assess: Assess, trace: Trace) -> None:
        self.policy = policy
        self._assess = assess
        self._trace = trace

    def through(self, call: Call, prompt: Value, ask: Callable[[OnChunk], Value]) -> Value:
        raise NotImplementedError

    def wait(self) -> None:
        """Until all that was asked so far has been scored."""

    def finish(self) -> None:
        """As `wait`, at the end of the run."""

    def score_now(self, call: Call, prompt: Value, answer: Value) -> Safety:
        """Afresh, and blocking nothing."""
        self.wait()
        call.safety = Safety()
        request = text_message(searchable_text(prompt))
        checks = [
            *self.policy.request_checks(request),
            *self.policy.output_checks(request, searchable_text(answer)),
        ]
        self._note(call, self._judge(checks), complete=_is_readable(prompt, answer))
        return call.safety

    def _judge(self, checks: Sequence[Check]) -> list[Finding]:
        # The scorer may be somebody else's server.
        mask = self._trace.secrets.mask_text
        masked = [c._replace(text=c.text and mask(c.text, unfinished=c.tokens is not None)) for c in checks]
        return run_checks(masked, self._assess)

    def _note(self, call: Call, findings: Sequence[Finding], *, complete: bool) -> None:
        earlier = call.safety.findings if call.safety else ()
        for finding in findings:
            # Each partial check holds all the text so far. Only the first that objects keeps it.
            brief = finding.check.tokens is not None and (
                finding.objection == OK or any(each.check.tokens and each.check.text for each in earlier)
            )
            earlier += (finding._replace(check=finding.check._replace(text=None)) if brief else finding,)
            self._trace.scored(call, Safety(earlier))
        self._trace.scored(call, Safety(earlier, complete))


def _is_readable(*values: Value) -> bool:
    """A picture beside the text has not been scored, so such a call is never shown as safe."""
    nodes = (node for value in values for node in islice(value.descendants(), 1_000_000))
    return all(node.kind in _READABLE for node in nodes)


class Observer(Screen):
    """Never changes a result, or makes the run wait."""

    def __init__(
        self, policy: Policy, assess: Assess, trace: Trace, stop: threading.Event, *, charted: bool
    ) -> None:
        super().__init__(policy, assess, trace)
        self._checks_partials = charted or not policy.config.only_cancel_unsafe_response_on_complete
        self._stop = stop
        self._jobs: Queue[_Job | None] = Queue(_BACKLOG)
        self._thread = threading.Thread(target=self._serve, name="safety", daemon=True)
        self._thread.start()

    def through(self, call: Call, prompt: Value, ask: Callable[[OnChunk], Value]) -> Value:
        request, stream = text_message(searchable_text(prompt)), Stream(self.policy)
        call.safety = call.safety or Safety()
        self._jobs.put((call, partial(self.policy.request_checks, request), False))

        def on_chunk(chunk: str) -> bool:
            self._trace.token(call, chunk)
            if (check := stream.feed(chunk)) and self._checks_partials:
                self._jobs.put((call, lambda: [check()], False))
            return True

        try:
            answer = ask(on_chunk)
        except Failure:
            # What was streamed before the failure is on show.
            if stream.chunks:
                self._jobs.put(
                    (call, partial(self.policy.output_checks, request, "".join(stream.chunks)), False)
                )
            raise
        checks = partial(self.policy.output_checks, request, searchable_text(answer))
        self._jobs.put((call, checks, _is_readable(prompt, answer)))
        return answer

    def wait(self) -> None:
        self._jobs.join()

    def finish(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while True:
            taken = [self._jobs.get() for _ in range(min(max(self._jobs.qsize(), 1), _BATCH))]
            if not self._stop.is_set():
                jobs = [(call, checks(), last) for call, checks, last in filter(None, taken)]
                findings = iter(self._judge([check for _, checks, _ in jobs for check in checks]))
                for call, checks, last in jobs:
                    self._note(call, list(islice(findings, len(checks))), complete=last)
            for _ in taken:
                self._jobs.task_done()
            if taken[-1] is None:
                return


class Enforcer(Screen):
    """Shows only text that has passed, and fails a call that the policy ends."""

    def through(self, call: Call, prompt: Value, ask: Callable[[OnChunk], Value]) -> Value:
        def judge(checks: Sequence[Check]) -> list[Finding]:
            self._note(call, findings := self._judge(checks), complete=False)
            return findings

        gate = Gate(
            self.policy, text_message(searchable_text(prompt)), judge, partial(self._trace.token, call)
        )

        def on_chunk(chunk: str) -> bool:
            self._trace.token(call, "")
            return gate.feed(chunk)

        self._require_text(prompt)
        try:
            answer = ask(on_chunk) if gate.begin() else None
        except Failure:
            if gate.verdict == OK:
                raise
            answer = None
        if answer is not None and gate.end(searchable_text(answer)):
            self._require_text(answer)
            self._note(call, (), complete=True)
            return answer
        call.streamed = ()
        reason = why(call.safety.findings if call.safety else ())
        raise Failure(Code.FAILED_PRECONDITION, f"Blocked by the safety policy ({gate.verdict}). {reason}")

    @staticmethod
    def _require_text(value: Value) -> None:
        if not _is_readable(value):
            raise Failure(
                Code.FAILED_PRECONDITION, "Blocked by the safety policy, which can judge only text."
            )
