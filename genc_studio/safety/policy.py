"""A policy's configuration, as the checks that it calls for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from google.protobuf.any_pb2 import Any as AnyMessage
from google.protobuf.message import DecodeError, Message
from google.protobuf.wrappers_pb2 import StringValue

from genc_studio.errors import StudioError
from genc_studio.locations import RESOURCES
from genc_studio.safety.findings import Check, Threshold
from genc_studio.safety.templates import TemplateError, render
from genc_studio.schema.builtin import builtin_type

POLICY_TYPE = "optimization_guide.proto.TextSafetyModelMetadata"
DEFAULT_POLICY = RESOURCES / "default_policy.binpb"
_FEATURE_PREFIX = "MODEL_EXECUTION_FEATURE_"
_DEFAULT_CONFIDENCE = 0.8
_REQUEST, _RESPONSE = 1, 2


def text_message(text: str) -> Message:
    """How a policy sees a model call's input or output: a message whose field 1 is the text."""
    return StringValue(value=text)


class Policy:
    def __init__(self, config: Any) -> None:
        self.config = config

    def request_checks(self, request: Message) -> list[Check]:
        return [
            self._check("request", number, rule, partial(render, rule.input_template, request))
            for number, rule in enumerate(self.config.request_check)
        ]

    def output_checks(self, request: Message, output: str) -> list[Check]:
        """The checks of the complete output."""
        config = self.config
        response = text_message(output)
        checks = []
        if config.HasField("raw_output_check"):
            rule = config.raw_output_check
            checks.append(self._check("raw_output", 0, rule, partial(render, rule.input_template, response)))
        elif not config.response_check and (config.safety_category_thresholds or config.allowed_languages):
            checks.append(self._check("raw_output", 0, config.raw_output_check, lambda: output))
        for number, rule in enumerate(config.response_check):
            checks.append(
                self._check("response", number, rule, partial(_join, rule.inputs, request, response))
            )
        return checks

    def _check(self, stage: str, number: int, rule: Any, build_text: Callable[[], str]) -> Check:
        # The three kinds of rule share their field names, and each lacks some of them.
        listed = getattr(rule, "safety_category_thresholds", ()) or self.config.safety_category_thresholds
        if getattr(rule, "check_language_only", False):
            listed = ()
        thresholds = tuple(Threshold(t.category_label, t.output_index, t.threshold) for t in listed)
        least = (
            rule.language_check.confidence_threshold
            if rule.HasField("language_check")
            else _DEFAULT_CONFIDENCE
        )
        any_language = getattr(rule, "ignore_language_result", False) or least <= 0
        languages = () if any_language else tuple(self.config.allowed_languages)
        try:
            return Check(stage, number, build_text(), thresholds, languages, least)
        except TemplateError as error:
            return Check(stage, number, None, thresholds, languages, least, str(error))


def _join(inputs: Iterable[Any], request: Message, response: Message) -> str:
    messages = {_REQUEST: request, _RESPONSE: response}
    if any(piece.input_type not in messages for piece in inputs):
        raise TemplateError("An input of the check reads neither the request nor the response.")
    return "".join(render(piece.templates, messages[piece.input_type]) for piece in inputs)


def load_policy(path: Path, feature: str | None = None) -> Policy:
    """`feature` is a name or number. It is needed only if the file configures several."""
    data = path.read_bytes()
    try:
        if f"/{POLICY_TYPE}".encode() in data[:200]:
            data = AnyMessage.FromString(data).value
        metadata: Any = builtin_type(POLICY_TYPE).message_class.FromString(data)
    except DecodeError:
        raise StudioError(f"{path} is not a binary {POLICY_TYPE}.") from None
    configs = {_feature_name(config): config for config in metadata.feature_text_safety_configurations}
    if not configs:
        raise StudioError(f"{path} holds no safety configuration.")
    if feature is None and len(configs) == 1:
        return Policy(*configs.values())
    for name, config in configs.items():
        if (feature or "").upper().removeprefix(_FEATURE_PREFIX) in (name, str(config.feature or name)):
            return Policy(config)
    raise StudioError(f"{path} configures the features {', '.join(configs)}. Choose one of them.")


def _feature_name(config: Any) -> str:
    from google.protobuf.unknown_fields import UnknownFieldSet

    field = config.DESCRIPTOR.fields_by_name["feature"]
    # A feature newer than our list is parsed as an unknown field.
    unknown: Any = UnknownFieldSet(config)
    newer = [each.data for each in unknown if each.field_number == field.number]
    if newer:
        return str(newer[-1])
    return str(field.enum_type.values_by_number[config.feature].name.removeprefix(_FEATURE_PREFIX))
