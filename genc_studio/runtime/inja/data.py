"""JSON values as inja compares and prints them."""

from __future__ import annotations

import json
import math
from decimal import Decimal
from typing import Any


class InjaError(Exception):
    pass


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _float(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError(f"{text} is too large")
    return number


def _integer(text: str) -> int | float:
    return number if len(text) < 22 and -(1 << 63) <= (number := int(text)) < 1 << 64 else _float(text)


DECODER = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_float, parse_int=_integer)


def is_integer(value: Any) -> bool:
    return type(value) is int


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def truth(value: Any) -> bool:
    return isinstance(value, str) or bool(value)


def order(value: Any) -> tuple[Any, ...]:
    """A key that sorts across kinds: null, boolean, number, object, array, string."""
    if value is None or isinstance(value, bool):
        return (0,) if value is None else (1, value)
    if isinstance(value, dict):
        return 3, [(key, order(value[key])) for key in sorted(value)]
    if isinstance(value, list):
        return 4, list(map(order, value))
    return 5 if isinstance(value, str) else 2, value


def as_json(value: Any) -> str:
    if isinstance(value, float):
        return _float_text(value)
    if isinstance(value, list):
        return f"[{','.join(map(as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_json(key)}:{as_json(value[key])}" for key in sorted(value)) + "}"
    return json.dumps(value, ensure_ascii=False)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else as_json(value)


def _float_text(number: float) -> str:
    if not math.isfinite(number):
        return "null"
    # Python changes to an exponent one digit later.
    return format(Decimal(repr(number)).normalize(), "e") if 1e15 <= abs(number) < 1e16 else repr(number)
