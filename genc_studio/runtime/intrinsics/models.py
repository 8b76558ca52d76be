"""Calling a model, with its answer streamed into the trace and both sides scored."""

from __future__ import annotations

from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.host import Host, Model, ModelRequest, Operation
from genc_studio.runtime.intrinsics.kinds import failing
from genc_studio.runtime.records import Safety
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import INTRINSIC, STR, Value

TEST_MODEL = "test_model"
_NOT_SCORED = Safety()


def model_inference(static: Value, host: Host) -> Operation:
    return _model_call(static.text, None, host)


def model_inference_with_config(static: Value, host: Host) -> Operation:
    uri, *rest = static.elements
    return _model_call(uri.text, rest[0] if rest else Value(), host)


def model_uris(computation: Value) -> set[str]:
    """Every model that the computation names, whether or not a run would reach it."""
    calls = (
        n for n in computation.descendants() if n.kind == INTRINSIC and n.name.startswith("model_inference")
    )
    return {(n.argument.elements or [n.argument])[0].text for n in calls if n.argument}


def _test_model(request: ModelRequest) -> Value:
    return Value(STR, f'This is an output from a test model in response to "{request.prompt.text}".')


def _model_call(uri: str, config: Value | None, host: Host) -> Operation:
    model = Model(_test_model) if uri == TEST_MODEL else host.models.get(uri)
    if model is None:
        return failing(Code.UNIMPLEMENTED, f'No model is available as "{uri}".')
    observer = host.observer

    def run(prompt: Value, call: Call) -> Value:
        def stream(text: str) -> bool:
            host.trace.token(call, text)
            return host.stop.is_set()

        call.safety = _NOT_SCORED
        if observer:
            observer.asked(call, prompt.text)
        answer = model.answer(ModelRequest(prompt, config, stream))
        if host.stop.is_set():
            raise Failure(Code.CANCELLED, "The run was stopped.")
        if observer:
            observer.answered(call, prompt.text, answer.text)
        return answer

    return Operation(run, model.lane)
