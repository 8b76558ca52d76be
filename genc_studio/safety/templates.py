"""A policy's templates, which build the text to score from a message."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

_AND, _OR = 1, 2
_EQUAL_TO, _NOT_EQUAL_TO = 1, 2
_CONTROL_TOKENS = {1: "<system>", 2: "<model>", 3: "<user>", 4: "<end>"}
_VALUE_KINDS = {
    FieldDescriptor.CPPTYPE_BOOL: "boolean_value",
    FieldDescriptor.CPPTYPE_INT32: "int32_value",
    FieldDescriptor.CPPTYPE_UINT32: "int32_value",
    FieldDescriptor.CPPTYPE_ENUM: "int32_value",
    FieldDescriptor.CPPTYPE_INT64: "int64_value",
    FieldDescriptor.CPPTYPE_UINT64: "int64_value",
    FieldDescriptor.CPPTYPE_FLOAT: "float_value",
    FieldDescriptor.CPPTYPE_DOUBLE: "float_value",
    FieldDescriptor.CPPTYPE_STRING: "string_value",
}


class TemplateError(Exception):
    """The text cannot be built, which fails the check."""


def render(templates: Iterable[Any], message: Any, position: int = 0) -> str:
    # Ranges recurse, but no deeper than protobuf lets a policy nest.
    return "".join(_render_one(t, message, position) for t in templates if _hold(t.conditions, message))


def _render_one(template: Any, message: Any, position: int) -> str:
    substitutions = iter(template.substitutions)

    def fill(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return "%"
        if match[0] != "%s":
            raise TemplateError(f'The template has "{match[0]}"; only %s and %% are allowed.')
        substitution = next(substitutions, None)
        if substitution is None:
            raise TemplateError("The template has more %s than substitutions.")
        chosen = next((c for c in substitution.candidates if _hold(c.conditions, message)), None)
        return "" if chosen is None else _candidate_text(chosen, message, position)

    text = re.sub(r"%.?", fill, template.string_template, flags=re.DOTALL)
    if next(substitutions, None) is not None:
        raise TemplateError("The template has more substitutions than %s.")
    return text


def _candidate_text(candidate: Any, message: Any, position: int) -> str:
    match candidate.WhichOneof("arg"):
        case "raw_string":
            return str(candidate.raw_string)
        case "proto_field":
            found = _value_at(candidate.proto_field, message)
            if found is None:
                raise TemplateError(f"There is no value at field {_numbers(candidate.proto_field)}.")
            return _value_text(found[1])
        case "range_expr":
            elements = enumerate(_elements_at(candidate.range_expr.proto_field, message))
            return "".join(render([candidate.range_expr.expr], each, number) for number, each in elements)
        case "index_expr":
            return str(position + candidate.index_expr.one_based)
        case "control_token" if candidate.control_token in _CONTROL_TOKENS:
            return _CONTROL_TOKENS[candidate.control_token]
        case "media_field":
            return ""
    raise TemplateError("A substitution has no usable content.")


def _numbers(path: Any) -> list[int]:
    return [step.tag_number for step in path.proto_descriptors]


def _value_at(path: Any, message: Any) -> tuple[str, Any] | None:
    """The kind and content of the first scalar on the path."""
    for number in _numbers(path):
        field = message.DESCRIPTOR.fields_by_number.get(number)
        if field is None or field.is_repeated or field.type == FieldDescriptor.TYPE_BYTES:
            return None
        message = getattr(message, field.name)
        if kind := _VALUE_KINDS.get(field.cpp_type):
            if kind.startswith("int"):
                # Unsigned numbers wrap to signed ones.
                half = 1 << int(kind[3:5]) - 1
                return kind, (message + half) % (2 * half) - half
            return kind, message
    return None


def _elements_at(path: Any, message: Any) -> Iterable[Any]:
    if not (numbers := _numbers(path)):
        raise TemplateError("A range has no path.")
    for number in numbers[:-1]:
        field = message.DESCRIPTOR.fields_by_number.get(number)
        if field is None or field.is_repeated or not field.message_type:
            raise TemplateError(f"The range's path {numbers} does not lead through messages.")
        message = getattr(message, field.name)
    field = message.DESCRIPTOR.fields_by_number.get(numbers[-1])
    if field is None or not field.is_repeated or not field.message_type:
        return ()
    held = getattr(message, field.name)
    if field.message_type.GetOptions().map_entry:
        return [held.GetEntryClass()(key=key, value=held[key]) for key in sorted(held)]
    return list(held)


def _value_text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, float):
        return str(value)
    digits = Decimal(repr(value)).normalize()
    return format(digits, "f" if not value or 1e-6 <= abs(value) < 1e12 else "e")


def _hold(conditions: Any, message: Any) -> bool:
    outcomes = [_holds(condition, message) for condition in conditions.conditions]
    combined = {_AND: all(outcomes), _OR: any(outcomes)}
    return not outcomes or combined.get(conditions.condition_evaluation_type, False)


def _holds(condition: Any, message: Any) -> bool:
    found = _value_at(condition.proto_field, message)
    if found is None or condition.operator_type not in (_EQUAL_TO, _NOT_EQUAL_TO):
        return False
    kind = condition.value.WhichOneof("type")
    equal = kind is not None and found == (kind, getattr(condition.value, kind))
    return bool(equal == (condition.operator_type == _EQUAL_TO))
