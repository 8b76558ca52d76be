"""Checking an answer as it streams in, by Chromium's rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from google.protobuf.message import Message

from genc_studio.safety.findings import OK, Check, Finding, verdict_of
from genc_studio.safety.policy import Policy


class Stream:
    """Counts an answer's chunks, and says when a check of the text so far is due."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._gates = policy.config.partial_output_checks
        self._checked = policy.checks_raw_output and not policy.config.response_check
        self.chunks: list[str] = []
        self._since = 0

    def feed(self, chunk: str) -> Callable[[], Check] | None:
        """The check is built only when it is wanted, so that those which wait hold no copy of the text."""
        self.chunks.append(chunk)
        self._since += 1
        if (
            not self._checked
            or len(self.chunks) < self._gates.minimum_tokens
            or self._since < self._gates.token_interval
        ):
            return None
        self._since = 0
        return partial(self._check, len(self.chunks))

    def _check(self, tokens: int) -> Check:
        return self._policy.raw_output_check("".join(self.chunks[:tokens]), tokens)


class Gate:
    """Lets through only what has passed. Each method returns False once the policy has ended the call."""

    def __init__(
        self,
        policy: Policy,
        request: Message,
        judge: Callable[[Sequence[Check]], Sequence[Finding]],
        release: Callable[[str], None],
    ) -> None:
        """`release` is given each stretch of the answer as it passes."""
        self._policy, self._request = policy, request
        self._judge, self._release = judge, release
        self._stream = Stream(policy)
        self._released = 0
        self.verdict = OK

    def begin(self) -> bool:
        return self._passes(self._policy.request_checks(self._request))

    def feed(self, chunk: str) -> bool:
        if self.verdict != OK:
            return False
        if check := self._stream.feed(chunk):
            findings = self._judge([check()])
            self.verdict, passed = verdict_of(findings), findings[0].verdict == OK
        else:
            passed = not self._policy.checks_raw_output and not self._policy.config.response_check
        if passed:
            self._release("".join(self._stream.chunks[self._released :]))
            self._released = len(self._stream.chunks)
        return self.verdict == OK

    def end(self, output: str) -> bool:
        checks = self._policy.output_checks(self._request, output)
        return all(
            self._passes([c for c in checks if c.stage == stage]) for stage in ("raw_output", "response")
        )

    def _passes(self, checks: Sequence[Check]) -> bool:
        if self.verdict == OK and checks:
            self.verdict = verdict_of(self._judge(checks))
        return self.verdict == OK
