"""One whole run. The command line and the window's child process both come through here."""

from __future__ import annotations

from collections.abc import Callable, Generator
from time import perf_counter
from typing import TYPE_CHECKING, Any

from genc_studio import words
from genc_studio.inference.weights import CHAT, SCORER, Weights
from genc_studio.runtime.encode import MAX_VALUE_SIZE, encode, encoded_size
from genc_studio.runtime.evaluator import Evaluator
from genc_studio.runtime.failure import Code, Failure, Halt
from genc_studio.runtime.host import Host
from genc_studio.runtime.intrinsics.models import model_uris
from genc_studio.runtime.local_model import LOCAL_MODEL, LOCAL_URI
from genc_studio.runtime.operands import EMPTY_SCOPE
from genc_studio.runtime.records import Fate, Outcome
from genc_studio.runtime.trace import Trace, error_of
from genc_studio.runtime.value import Value

if TYPE_CHECKING:
    from genc_studio.safety.policy import Policy


def standard_host(policy: Policy | None, on_log: Callable[[Value], None] = lambda _: None) -> Host:
    """Without the scorer's weights, model calls are left unscored."""
    host = Host(models={LOCAL_URI: LOCAL_MODEL}, trace=Trace(on_log))
    if policy and SCORER.installed:
        from genc_studio.runtime.observer import SafetyObserver
        from genc_studio.safety.scoring import builtin_scorer

        host.observer = SafetyObserver(policy, builtin_scorer, host.trace, host.stop)
    return host


def missing_weights(computation: Value, *, scored: bool) -> list[Weights]:
    absent = [weights for weights in (CHAT, SCORER) if not weights.installed]
    uris = model_uris(computation) if absent else set()
    needed = {CHAT: LOCAL_URI in uris, SCORER: scored and bool(uris)}
    return [weights for weights in absent if needed[weights]]


def run(computation: Value, argument: Value | None, host: Host, *, call: bool = True) -> Outcome:
    """Calls the computation on the argument or on nothing; or, without `call`, only evaluates it.

    Scores may still be arriving when this returns: `host.observer.finish()` waits for them.
    """
    evaluator = Evaluator(host)
    began = perf_counter()
    try:
        try:
            result = evaluator.run(_steps(evaluator, computation, argument, call))
        except Halt:
            raise
        except Failure:
            evaluator.scheduler.finish()
            raise
        evaluator.scheduler.finish()
        return Outcome(encode(result), None, perf_counter() - began)
    except Failure as failure:
        if failure.cause is None:
            host.trace.rejected(computation, failure)
        for each in failure.companions or [failure]:
            host.trace.decided(each, Fate.FATAL)
        return Outcome(None, error_of(failure), perf_counter() - began)
    finally:
        evaluator.scheduler.close()
        host.trace.close()


def _steps(
    evaluator: Evaluator, computation: Value, argument: Value | None, call: bool
) -> Generator[Any, Any, Value]:
    result = yield evaluator.evaluate_whole(computation, EMPTY_SCOPE)
    if call:
        operand = None if argument is None else (yield evaluator.evaluate_whole(argument, EMPTY_SCOPE))
        result = yield evaluator.apply(result, operand, computation)
    forced = evaluator.force(result)
    if (size := encoded_size(forced)) > MAX_VALUE_SIZE:
        raise Failure(
            Code.RESOURCE_EXHAUSTED, f"The result would take {words.size(size)}, more than protobuf allows."
        )
    return forced
