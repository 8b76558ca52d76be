"""A whole run as plain data, and the trace file that holds one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from genc_studio.atomic import write_atomically
from genc_studio.errors import StudioError
from genc_studio.inference.language import Language
from genc_studio.runtime.amendments import Amendment
from genc_studio.runtime.answers import Answer
from genc_studio.runtime.decode import decode
from genc_studio.runtime.failure import Code
from genc_studio.runtime.records import CallRecord, Error, Fate, NodeUpdate, Origin, Outcome, Safety, Status
from genc_studio.runtime.secrets import Secrets
from genc_studio.runtime.trace_format import TRACE, TRACE_FORMAT
from genc_studio.safety.choice import SafetyChoice
from genc_studio.safety.findings import STAGES, Assessment, Check, Finding, Threshold
from genc_studio.safety.policy import Policy
from genc_studio.schema.builtin import GENC_VALUE, builtin_type

VERSION = 1


class Recording(NamedTuple):
    computation: bytes
    argument: bytes | None
    called: bool
    nodes: Sequence[NodeUpdate]
    answers: Sequence[Answer]
    outcome: Outcome | None
    # Why there is no outcome.
    ending: str = ""
    amendments: Sequence[Amendment] = ()
    # Its scorer is not saved: a stranger's trace must not choose where texts are sent.
    safety: SafetyChoice | None = None

    @property
    def pins(self) -> dict[int, bytes]:
        calls = ((node.offset, call) for node in self.nodes for call in node.calls)
        return {offset: call.output for offset, call in calls if call.origin == Origin.PINNED and call.output}


def without_keys(computation: bytes, argument: bytes | None) -> tuple[bytes, bytes | None]:
    secrets = Secrets()
    for each in filter(None, (computation, argument)):
        secrets.add_from(decode(each).intrinsics)
    return secrets.mask(computation), argument and secrets.mask(argument)


def save_trace(path: Path, recording: Recording) -> None:
    """The run has masked keys in its own records."""
    computation, argument = without_keys(recording.computation, recording.argument)
    outcome, safety = recording.outcome, recording.safety
    trace = _trace_class()(
        format=TRACE_FORMAT,
        version=VERSION,
        computation=computation,
        argument=argument,
        called=recording.called,
        result=outcome and outcome.result,
        error=outcome and outcome.error and outcome.error._asdict(),
        seconds=outcome and outcome.seconds,
        ending=recording.ending,
        policy=safety
        and {"config": safety.config, "categories": safety.categories, "enforced": safety.enforce},
        amendment=[each._asdict() for each in recording.amendments],
    )
    for node in recording.nodes:
        calls = [_written_call(call) for call in node.calls]
        trace.node.add(offset=node.offset, total=node.total, failures=node.failures, call=calls)
    for answer in recording.answers:
        trace.answer.add(
            **answer._asdict() | _written_ending(answer) | {"fingerprint": answer.fingerprint[:2]}
        )
    write_atomically(path, [trace.SerializeToString()])


def load_trace(path: Path) -> Recording:
    try:
        trace = _trace_class().FromString(path.read_bytes())
    except DecodeError:
        raise StudioError(f"{path} is not a trace, or is damaged.") from None
    if trace.format != TRACE_FORMAT:
        raise StudioError(f"{path} is not a trace. Make one with run --trace, or with Run › Save Trace.")
    if trace.version > VERSION:
        raise StudioError(f"{path} is a trace of version {trace.version}, which needs a newer Studio.")
    try:
        return _read_trace(trace)
    except (ValueError, DecodeError, StudioError) as error:
        raise StudioError(f"{path} is a damaged trace: {error}") from None


@cache
def _trace_class() -> Any:
    """Each Value is read as bytes: protobuf would reorder it, and refuse one nested over 100 levels."""
    file = descriptor_pb2.FileDescriptorProto()
    builtin_type(TRACE).message_class.DESCRIPTOR.file.CopyToProto(file)
    file.ClearField("dependency")
    file.syntax = "proto2"
    for message in (*file.message_type, *file.message_type[0].nested_type):
        message.ClearField("oneof_decl")
        for field in message.field:
            field.ClearField("oneof_index")
            field.ClearField("proto3_optional")
            if field.type_name == f".{GENC_VALUE}":
                field.type = field.TYPE_BYTES
                field.ClearField("type_name")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(TRACE))


def _written_ending(record: CallRecord | Answer) -> dict[str, Any]:
    return {
        "error": record.error and record.error._asdict(),
        "tokens": record.tokens and dict(zip(("prompt", "reply"), record.tokens, strict=True)),
    }


def _written_call(call: CallRecord) -> dict[str, Any]:
    safety = call.safety and {
        "finding": [_written_finding(finding) for finding in call.safety.findings],
        "complete": call.safety.complete,
    }
    return call._asdict() | _written_ending(call) | {"safety": safety}


def _written_finding(finding: Finding) -> dict[str, Any]:
    check, found = finding.check, finding.assessment
    return {
        "stage": check.stage,
        "number": check.number,
        "text": check.text,
        "threshold": [threshold._asdict() for threshold in check.thresholds],
        "allowed_language": check.languages,
        "least_confidence": check.least_confidence,
        "error": finding.error,
        "assessment": found and _written_assessment(found),
        "tokens": check.tokens,
        "deferred": check.deferred,
    }


def _written_assessment(found: Assessment) -> dict[str, Any]:
    return {
        "label": found.labels,
        "score": found.scores,
        "language": found.language and found.language._asdict(),
        "passage_start": [start for start, _ in found.passages],
        "passage_end": [end for _, end in found.passages],
        "foreign": not found.understood,
    }


def _optional(message: Any, name: str, read: Callable[[Any], Any] = lambda content: content) -> Any:
    return read(getattr(message, name)) if message.HasField(name) else None


def _value(encoded: bytes) -> bytes:
    decode(encoded)
    return encoded


def _read_trace(trace: Any) -> Recording:
    result, error = _optional(trace, "result", _value), _optional(trace, "error", _read_error)
    answers = [
        Answer(
            *(each.request, each.settings, each.path, each.number, _optional(each, "value", _value)),
            *(_optional(each, "error", _read_error), _optional(each, "tokens", _read_tokens), each.exact),
            tuple(each.chunks),
            each.fingerprint,
        )
        for each in trace.answer
    ]
    return Recording(
        _value(trace.computation),
        _optional(trace, "argument", _value),
        trace.called,
        [
            NodeUpdate(n.offset, n.total, n.failures, [_read_call(call) for call in n.call])
            for n in trace.node
        ],
        answers,
        None if result is None and error is None else Outcome(result, error, _time(trace.seconds)),
        trace.ending,
        [Amendment(a.title, a.path, a.number, a.after, a.original, _value(a.value)) for a in trace.amendment],
        _optional(trace, "policy", _read_policy),
    )


def _read_policy(policy: Any) -> SafetyChoice:
    Policy.chosen(choice := SafetyChoice(policy.config, policy.categories, enforce=policy.enforced))
    return choice


def _time(seconds: float) -> float:
    if not 0 <= seconds < 1e9:
        raise ValueError(f"{seconds} is not a time.")
    return seconds


def _read_error(error: Any) -> Error:
    return Error(Code(error.code), error.message, _optional(error, "offset"), error.path)


def _read_tokens(tokens: Any) -> tuple[int, int]:
    return tokens.prompt, tokens.reply


def _read_call(call: Any) -> CallRecord:
    return CallRecord(
        call.number,
        Status(call.status),
        _time(call.started),
        _optional(call, "seconds", _time),
        _optional(call, "input", _value),
        _optional(call, "output", _value),
        call.streamed,
        call.logged,
        _optional(call, "tokens", _read_tokens),
        _optional(call, "error", _read_error),
        Fate(call.fate) if call.fate else None,
        _optional(
            call, "safety", lambda safety: Safety(tuple(map(_read_finding, safety.finding)), safety.complete)
        ),
        call.notable,
        _optional(call, "first_token", _time),
        Origin(call.origin) if call.origin else None,
        call.reused,
    )


def _read_finding(finding: Any) -> Finding:
    if finding.stage not in STAGES or len(finding.assessment.label) != len(finding.assessment.score):
        raise ValueError("a safety check is malformed.")
    thresholds = tuple(Threshold(each.label, each.position, each.limit) for each in finding.threshold)
    check = Check(
        finding.stage,
        finding.number,
        _optional(finding, "text"),
        thresholds,
        tuple(finding.allowed_language),
        finding.least_confidence,
        tokens=_optional(finding, "tokens"),
        deferred=finding.deferred,
    )
    return Finding(check, _optional(finding, "assessment", _read_assessment), finding.error)


def _read_assessment(found: Any) -> Assessment:
    language = _optional(found, "language", lambda each: Language(each.code, each.confidence, each.assumed))
    passages = tuple(zip(found.passage_start, found.passage_end, strict=True))
    if len(passages) not in (0, len(found.score)):
        raise ValueError("a safety check is malformed.")
    return Assessment(tuple(found.label), tuple(found.score), language, passages, not found.foreign)
