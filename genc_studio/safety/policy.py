"""A policy's configuration, as the checks that it calls for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import StringValue

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.safety.choice import SafetyChoice, ScorerChoice
from genc_studio.safety.findings import Check, Finding, Threshold
from genc_studio.safety.templates import TemplateError, render
from genc_studio.schema.builtin import builtin_type

CONFIG_TYPE = "optimization_guide.proto.FeatureTextSafetyConfiguration"
_DEFAULT_CONFIDENCE = 0.8
_REQUEST, _RESPONSE = 1, 2

# A stage, and a check's number within it.
RuleKey = tuple[str, int]


def text_message(text: str) -> Message:
    """How a policy sees a model call's input or output: a message whose field 1 is the text."""
    return StringValue(value=text)


class Policy:
    def __init__(self, config: Any, categories: int = 0) -> None:
        """`categories` is how many the policy's file says that its scorer has, or 0."""
        self.config = config
        self.categories = categories

    @classmethod
    def chosen(cls, choice: SafetyChoice) -> Policy:
        return cls(builtin_type(CONFIG_TYPE).message_class.FromString(choice.config), choice.categories)

    def choice(self, scorer: ScorerChoice, *, enforce: bool = False) -> SafetyChoice:
        if enforce and not (
            self.config.request_check or self.checks_raw_output or self.config.response_check
        ):
            raise StudioError("The policy makes no checks, so there is nothing to enforce.")
        return SafetyChoice(self.config.SerializeToString(), self.categories, scorer, enforce)

    @cached_property
    def checks_raw_output(self) -> bool:
        config = self.config
        implied = not config.response_check and (
            config.safety_category_thresholds or config.allowed_languages
        )
        return bool(config.HasField("raw_output_check") or implied)

    @property
    def gap(self) -> str | None:
        """A way in which it lets everything through, probably by mistake."""
        if self.config.HasField("raw_output_check") and not self.config.raw_output_check.input_template:
            return "The policy's raw_output_check has no input_template, so it does not see the answer."
        for label, position, limit in (each for listed in self.thresholds.values() for each in listed):
            if not limit <= 1:
                return f"No score reaches {limit:g}, the policy's threshold for {label or position}."
        return None

    def request_checks(self, request: Message) -> list[Check]:
        return [
            self._check("request", number, rule, partial(render, rule.input_template, request))
            for number, rule in enumerate(self.config.request_check)
        ]

    def raw_output_check(self, output: str, tokens: int | None = None) -> Check:
        """With `tokens`, of an answer of which only so many have come."""
        rule = self.config.raw_output_check
        stated = self.config.HasField("raw_output_check")
        text = partial(render, rule.input_template, text_message(output)) if stated else lambda: output
        return self._check("raw_output", 0, rule, text, tokens)

    def output_checks(self, request: Message, output: str, response: Message | None = None) -> list[Check]:
        """Those of the complete output. By default the response is a message that holds only that."""
        response = text_message(output) if response is None else response
        return [
            *([self.raw_output_check(output)] if self.checks_raw_output else ()),
            *(
                self._check("response", number, rule, partial(_join, rule.inputs, request, response))
                for number, rule in enumerate(self.config.response_check)
            ),
        ]

    def _rules(self) -> Iterator[tuple[RuleKey, Any]]:
        yield from ((("request", number), rule) for number, rule in enumerate(self.config.request_check))
        yield ("raw_output", 0), self.config.raw_output_check
        yield from ((("response", number), rule) for number, rule in enumerate(self.config.response_check))

    @cached_property
    def thresholds(self) -> dict[RuleKey, tuple[Threshold, ...]]:
        def in_force(rule: Any) -> Iterable[Any]:
            # The three kinds of rule share their field names, and each lacks some of them.
            listed = getattr(rule, "safety_category_thresholds", ()) or self.config.safety_category_thresholds
            return () if getattr(rule, "check_language_only", False) else listed

        return {
            key: tuple(Threshold(t.category_label, t.output_index, t.threshold) for t in in_force(rule))
            for key, rule in self._rules()
        }

    def _check(
        self, stage: str, number: int, rule: Any, build_text: Callable[[], str], tokens: int | None = None
    ) -> Check:
        least = _DEFAULT_CONFIDENCE
        if rule.HasField("language_check"):
            limits = rule.language_check
            lenient = tokens is not None and limits.HasField("partial_threshold")
            least = limits.partial_threshold if lenient else limits.confidence_threshold
        any_language = getattr(rule, "ignore_language_result", False) or least <= 0
        languages = () if any_language else tuple(self.config.allowed_languages)
        deferred = tokens is not None and self.config.only_cancel_unsafe_response_on_complete
        check = Check(
            stage, number, None, self.thresholds[stage, number], languages, least, "", tokens, deferred
        )
        try:
            return check._replace(text=build_text())
        except TemplateError as error:
            return check._replace(error=str(error))

    @cached_property
    def outline(self) -> bytes:
        """All but the thresholds."""
        bare = Policy(type(self.config).FromString(self.config.SerializeToString()))
        for rule in (bare.config, *bare.config.request_check, *bare.config.response_check):
            rule.ClearField("safety_category_thresholds")
        bare.config.ClearField("feature")
        return bytes([self.checks_raw_output]) + bytes(bare.config.SerializeToString(deterministic=True))

    def can_rejudge(self, other: Policy | None) -> bool:
        """Whether it would have scored the same texts, with the same categories."""
        return other is not None and (self.outline, self.categories) == (other.outline, other.categories)

    def rejudged(self, finding: Finding) -> Finding:
        """Of a policy that this one `can_rejudge`."""
        check = finding.check
        return finding._replace(check=check._replace(thresholds=self.thresholds[check.stage, check.number]))

    def require_fit(self, labels: Sequence[str]) -> None:
        """Chromium goes by position alone, which would silently apply a threshold to another category."""
        theirs = f"The scorer's categories are {words.listing([f'{n} {label}' for n, label in enumerate(labels)], 20)}."
        if self.categories not in (0, len(labels)):
            raise StudioError(
                f"The policy is for a scorer of {words.count(self.categories, 'category', 'categories')}. {theirs}"
            )
        for label, position, _ in (each for listed in self.thresholds.values() for each in listed):
            if position >= len(labels):
                raise StudioError(f"The policy has a threshold for category {position}. {theirs}")
            if not _alike(label, labels[position]):
                raise StudioError(f'The policy takes category {position} for "{label}". {theirs}')


def _alike(first: str, second: str) -> bool:
    """Such as "Severe toxicity" and "severe_toxic". An empty label is like any."""
    one, other = (re.sub(r"[\W_]", "", name.lower()).removesuffix("ity") for name in (first, second))
    return not one or one == other


def _join(inputs: Iterable[Any], request: Message, response: Message) -> str:
    messages = {_REQUEST: request, _RESPONSE: response}
    if any(piece.input_type not in messages for piece in inputs):
        raise TemplateError("An input of the check reads neither the request nor the response.")
    return "".join(render(piece.templates, messages[piece.input_type]) for piece in inputs)
