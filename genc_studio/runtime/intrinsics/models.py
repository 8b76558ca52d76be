"""Calling a model, with its answer streamed into the trace and both sides scored."""

from __future__ import annotations

from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.host import Host, Model, ModelRequest, Operation
from genc_studio.runtime.intrinsics.kinds import failing
from genc_studio.runtime.records import UNBOUND, Safety
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import STR, Value

TEST_MODEL = "test_model"
_NOT_SCORED = Safety()


def uri_and_config(static: Value) -> tuple[str, Value | None]:
    """Of either model intrinsic."""
    if not static.elements:
        return static.text, None
    return static.elements[0].text, static.elements[1] if len(static.elements) > 1 else Value()


def _test_model(request: ModelRequest) -> Value:
    return Value(STR, f'This is an output from a test model in response to "{request.prompt.text}".')


def _find(uri: str, config: Value | None, host: Host) -> Model | None:
    """What the user bound comes before what the computation's config says."""
    if uri == TEST_MODEL:
        return Model(_test_model)
    from genc_studio.runtime.configured_models import CONFIGURED_MODELS

    configured = None if config is None or uri in host.models else CONFIGURED_MODELS.get(uri)
    return configured or host.find_model(uri)


def model_address(static: Value, host: Host) -> str | None:
    uri, config = uri_and_config(static)
    model = None if config is None else _find(uri, config, host)
    return model.reaches(config) if model and model.reaches else None


def model_inference(static: Value, host: Host) -> Operation:
    uri, config = uri_and_config(static)
    model = _find(uri, config, host)
    if model is None:
        return failing(Code.UNIMPLEMENTED, UNBOUND.format(uri))
    observer, answer_to = host.observer, model.answer

    def run(prompt: Value, call: Call) -> Value:
        call.safety = _NOT_SCORED
        if observer:
            observer.asked(call, prompt.text)
        answer = answer_to(ModelRequest(prompt, config, host, call))
        if model.lane and host.stop.is_set():
            raise Failure(Code.CANCELLED, "The run was stopped.")
        if observer:
            observer.answered(call, prompt.text, answer.text)
        return answer

    return Operation(run, model.lane)
