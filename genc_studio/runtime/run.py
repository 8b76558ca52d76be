"""One whole run. The command line, the window's child process and the Python API all come through here."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING, Any

from genc_studio import words
from genc_studio.inference.weights import SCORER
from genc_studio.runtime.encode import MAX_VALUE_SIZE, encode, encoded_size
from genc_studio.runtime.evaluator import Evaluator
from genc_studio.runtime.failure import Code, Failure, Halt
from genc_studio.runtime.host import Host
from genc_studio.runtime.operands import EMPTY_SCOPE, Scope
from genc_studio.runtime.records import Error, Fate, Outcome
from genc_studio.runtime.value import Value
from genc_studio.safety.choice import BUILTIN, SafetyChoice

if TYPE_CHECKING:
    from genc_studio.runtime.remote import RemoteExecutor


def screen(host: Host, choice: SafetyChoice, *, charted: bool = False) -> None:
    """Without the built-in scorer's weights, observed calls are left unscored, and enforced ones fail.

    With `charted`, observing also makes those partial checks that cannot change the verdict.
    """
    from genc_studio.runtime.screening import Enforcer, Observer
    from genc_studio.safety.policy import Policy
    from genc_studio.safety.scoring import scorer_for

    policy, scorer = Policy.chosen(choice), scorer_for(choice.scorer)
    host.safety = choice
    if choice.enforce:
        host.screen = Enforcer(policy, scorer, host.trace)
    elif choice.scorer.target != BUILTIN or SCORER.installed:
        host.screen = Observer(policy, scorer, host.trace, host.stop, charted=charted)


def complete(evaluator: Evaluator, steps: Generator[Any, Any, Any]) -> Any:
    """Calls whose results nothing uses still run, unless the run was stopped or reached a limit."""
    try:
        try:
            result = evaluator.fibers.run(steps)
        except Halt:
            raise
        except Failure:
            evaluator.scheduler.finish()
            raise
        evaluator.scheduler.finish()
        return result
    finally:
        evaluator.scheduler.close()


def run(
    computation: Value,
    argument: Value | None,
    host: Host,
    *,
    call: bool = True,
    evaluator: Evaluator | None = None,
    names: Mapping[str, Value] | None = None,
) -> Outcome:
    """Calls the computation on the argument or on nothing; or, without `call`, only evaluates it.

    `names` are in scope, for a part of a computation that runs alone.
    Scores may still be arriving when this returns: `host.screen.finish()` waits for them.
    """
    trace = host.trace
    trace.secrets.add_from(_intrinsics(computation, argument))
    evaluator = evaluator or Evaluator(host)
    began = trace.clock.now()
    try:
        result = complete(evaluator, _steps(evaluator, computation, argument, call, names or {}))
        return _succeeded(encode(result), host, began)
    except Failure as failure:
        if failure.cause is None:
            trace.rejected(computation, failure)
        for each in failure.companions or [failure]:
            trace.decided(each, Fate.FATAL)
        return Outcome(None, trace.error_of(failure), trace.clock.now() - began)
    finally:
        trace.close()


def run_remotely(
    executor: RemoteExecutor, computation: Value, argument: Value | None, host: Host, *, call: bool = True
) -> Outcome:
    secrets = host.trace.secrets
    secrets.add_from(_intrinsics(computation, argument))
    began = host.trace.clock.now()
    try:
        result = executor.run(encode(computation), encode(argument) if argument else None, host, call=call)
    except Failure as failure:
        return Outcome(
            None,
            Error(failure.code, secrets.mask_text(failure.message), None, ""),
            host.trace.clock.now() - began,
        )
    return _succeeded(result, host, began)


def _succeeded(result: bytes, host: Host, began: float) -> Outcome:
    masked = host.trace.secrets.mask(result)
    return Outcome(masked, None, host.trace.clock.now() - began, masked != result)


def _intrinsics(computation: Value, argument: Value | None) -> list[Value]:
    return [*computation.intrinsics, *(argument.intrinsics if argument else ())]


def _steps(
    evaluator: Evaluator, computation: Value, argument: Value | None, call: bool, names: Mapping[str, Value]
) -> Generator[Any, Any, Value]:
    scope = EMPTY_SCOPE
    for name, value in names.items():
        scope = Scope({name: (0, (yield evaluator.evaluate(value, scope)))}, scope)
    result = yield evaluator.evaluate_whole(computation, scope)
    if call:
        operand = None if argument is None else (yield evaluator.evaluate_whole(argument, EMPTY_SCOPE))
        result = yield evaluator.apply(result, operand, computation)
    forced: Value = yield evaluator.force(result)
    if (size := encoded_size(forced)) > MAX_VALUE_SIZE:
        raise Failure(
            Code.RESOURCE_EXHAUSTED, f"The result would take {words.size(size)}, more than protobuf allows."
        )
    return forced
