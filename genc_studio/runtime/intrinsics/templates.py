"""The three kinds of template."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from genc_studio import words
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Host, Operation
from genc_studio.runtime.intrinsics.kinds import Static
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import LONGEST_TEXT, STR, STRUCT, Value, describe_kind, text_value

PLACEHOLDER = re.compile(r"\{[A-Za-z0-9_]*\}")


def _is_template_and_names(static: Value | None) -> bool:
    if static is None or len(static.elements) != 2:
        return False
    template, names = static.elements
    return template.kind == STR and len(names.elements) >= 2 and all(n.kind == STR for n in names.elements)


TEMPLATE_AND_NAMES = Static(
    "a struct <template, <name, name, …>> of str, with two or more names",
    _is_template_and_names,
    ("template", "names"),
)


def prompt_template(static: Value, _host: Host) -> Operation:
    template = static.text
    placeholders = set(PLACEHOLDER.findall(template))
    if len(placeholders) != 1:
        return Operation(lambda argument, _: _fill(template, {e.label: e.text for e in argument.elements}))
    pieces = template.split(placeholders.pop())

    def fill_one(argument: Value, _call: Call) -> Value:
        if argument.kind != STR:
            raise invalid(
                f"A template with one placeholder needs text, and was given {describe_kind(argument)}."
            )
        _check_length(len(argument.data) * (len(pieces) - 1))
        return Value(STR, argument.data.join(pieces))

    return Operation(fill_one)


def with_parameters(static: Value, _host: Host) -> Operation:
    template = static.elements[0].text
    names = [name.text for name in static.elements[1].elements]

    def fill(argument: Value, _call: Call) -> Value:
        if not template:
            raise invalid("The template is empty.")
        values = argument.elements
        if argument.kind != STRUCT or len(values) != len(names) or any(v.kind != STR for v in values):
            raise invalid(f"The template needs a struct of {len(names)} texts: {words.listing(names)}.")
        return _fill(template, {name: value.text for name, value in zip(names, values, strict=True)})

    return Operation(fill)


def inja_template(static: Value, host: Host) -> Operation:
    from genc_studio.runtime.inja.data import DECODER, InjaError
    from genc_studio.runtime.inja.template import Template

    compiled = cache(lambda: Template(static.text))

    def render(argument: Value, _call: Call) -> Value:
        try:
            data = DECODER.decode(argument.text.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise Failure(Code.INTERNAL, f"The input is not JSON: {error}.") from None
        try:
            return text_value(compiled().render(data, host.stop.is_set))
        except RecursionError:
            raise Failure(
                Code.INTERNAL, "The template or its data nests too deeply. 100 levels always fit."
            ) from None
        except (InjaError, ArithmeticError, LookupError, TypeError, ValueError) as error:
            reason = f"there is no {error}" if isinstance(error, KeyError) else error
            raise Failure(Code.INTERNAL, f"The template failed: {reason}.") from None

    return Operation(render)


def _fill(template: str, texts: Mapping[str, str]) -> Value:
    if not texts:
        return Value(STR, template)
    pieces = _pattern(tuple(texts)).split(template)
    pieces[1::2] = [texts[name] for name in pieces[1::2]]
    _check_length(sum(map(len, pieces)))
    return Value(STR, "".join(pieces))


@lru_cache(maxsize=256)
def _pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(names, key=len, reverse=True)
    return re.compile(r"\{(" + "|".join(map(re.escape, longest_first)) + r")\}")


def _check_length(length: int) -> None:
    if length > LONGEST_TEXT:
        raise Failure(
            Code.RESOURCE_EXHAUSTED, f"The text would pass the limit of {LONGEST_TEXT:,} characters."
        )
