"""Calling a model, with its answer streamed into the trace and both sides scored."""

from __future__ import annotations

from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from genc_studio.runtime.bindings import TEST_MODEL
from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.host import Host, Model, ModelRequest, Operation
from genc_studio.runtime.records import UNBOUND, Safety
from genc_studio.runtime.stand_ins import play
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import CALL, INTRINSIC, LAMBDA, STR, Value

if TYPE_CHECKING:
    from genc_studio.runtime.screening import OnChunk

_NOT_SCORED = Safety()
_CUT_OFF = "The safety policy cut the answer off."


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
    screen, answers = host.screen, host.answers
    settings = model.settings() if model and answers else None

    def ask(prompt: Value, call: Call, on_chunk: OnChunk | None = None) -> Value:
        if model is None:
            raise Failure(Code.UNIMPLEMENTED, UNBOUND.format(uri))
        answer = model.answer(request := ModelRequest(prompt, config, host, call, on_chunk))
        # Half an answer must never be recorded as a whole one.
        if request.cut_off:
            raise Failure(Code.FAILED_PRECONDITION, _CUT_OFF)
        if model.lane and host.stop.is_set():
            raise Failure(Code.CANCELLED, "The run was stopped.")
        return answer

    def ask_or_reuse(prompt: Value, call: Call, on_chunk: OnChunk | None = None) -> Value:
        assert answers is not None
        chunks: list[int] = []

        def note(chunk: str) -> bool:
            chunks.append(len(chunk))
            if on_chunk is None:
                host.trace.token(call, chunk)
            return on_chunk is None or on_chunk(chunk)

        barred = model and model.reaches and not host.permissions.allows(model.reaches(config))
        answer = answers.through(
            call, prompt, None if barred else settings, partial(ask, prompt, call, note), chunks
        )
        pieces = (answer.text[start:end] for start, end in pairwise(accumulate(chunks, initial=0)))
        if call.reused and on_chunk and not all(map(on_chunk, pieces)):
            raise Failure(Code.FAILED_PRECONDITION, _CUT_OFF)
        return answer

    answer_to = ask_or_reuse if answers else ask

    def run(prompt: Value, call: Call) -> Value:
        call.safety = _NOT_SCORED
        if answers and (record := host.stand_ins.judged(call, prompt)):
            answers.carry_over(call, prompt)
            return play(record, call)
        return (
            screen.through(call, prompt, partial(answer_to, prompt, call))
            if screen
            else answer_to(prompt, call)
        )

    return Operation(run if model or answers else ask, model.lane if model else None)


def asks_a_model(node: Value) -> bool:
    """Whether it does, or may by way of a function that it calls by name."""
    return any(
        (each.kind == INTRINSIC and each.name.startswith("model_inference"))
        or (each.kind == CALL and each.head is not None and each.head.kind not in (INTRINSIC, LAMBDA))
        for each in node.descendants()
    )
