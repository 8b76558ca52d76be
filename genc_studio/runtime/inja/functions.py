"""Operators and built-in functions. Python's own TypeError and the like count as template errors."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from genc_studio.runtime.inja.data import InjaError, as_json, is_integer, is_number, order
from genc_studio.runtime.value import LONGEST_TEXT

LONGEST_RANGE = 10_000_000
_UPPER = str.maketrans("abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_LOWER = {upper: lower for lower, upper in _UPPER.items()}


def _number(value: Any) -> Any:
    if not is_number(value):
        raise InjaError(f"{as_json(value)[:40]} is not a number")
    return value


def _of_kind(kind: type, name: str) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            raise InjaError(f"{as_json(value)[:40]} is not {name}")
        return value

    return check


_string, _array = _of_kind(str, "a string"), _of_kind(list, "an array")


def _wrapped(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def _arithmetic(combine: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(a: Any, b: Any) -> Any:
        return (
            _wrapped(combine(a, b))
            if is_integer(a) and is_integer(b)
            else combine(float(_number(a)), _number(b))
        )

    return apply


def checked_length(length: int) -> None:
    if length > LONGEST_TEXT:
        raise InjaError(f"the text would pass the limit of {LONGEST_TEXT:,} characters")


def _add(a: Any, b: Any) -> Any:
    if isinstance(a, str) and isinstance(b, str):
        checked_length(len(a) + len(b))
        return a + b
    return _arithmetic(operator.add)(a, b)


def _remainder(a: Any, b: Any) -> int:
    dividend, divisor = int(_number(a)), int(_number(b))
    return abs(dividend) % abs(divisor) * (-1 if dividend < 0 else 1)


def _power(base: Any, exponent: Any) -> Any:
    result = math.pow(_number(base), int(_number(exponent)))
    return _wrapped(int(result)) if is_integer(base) and int(exponent) >= 0 else result


def _contains(item: Any, holder: Any) -> bool:
    members = (
        holder.values() if isinstance(holder, dict) else holder if isinstance(holder, list) else [holder]
    )
    return holder is not None and order(item) in map(order, members)


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda a, b: compare(order(a), order(b))


# By symbol: how tightly it binds, and what it does. `and` and `or` short-circuit, so the parser has them.
OPERATORS: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    **{
        symbol: (2, _comparison(getattr(operator, name)))
        for symbol, name in {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.items()
    },
    "in": (2, _contains),
    "+": (3, _add),
    "-": (3, _arithmetic(operator.sub)),
    "*": (4, _arithmetic(operator.mul)),
    "/": (4, lambda a, b: _number(a) / _number(b)),
    "%": (4, _remainder),
    "^": (5, _power),
}


def _length(value: Any) -> int:
    if isinstance(value, str):
        return len(value.encode())
    return len(value) if isinstance(value, list | dict) else int(value is not None)


def _range(count: Any) -> list[int]:
    if not 0 <= _number(count) <= LONGEST_RANGE:
        raise InjaError(f"range takes 0 to {LONGEST_RANGE:,}")
    return list(range(int(count)))


def _join(items: Any, separator: Any) -> str:
    texts = [item if isinstance(item, str) else as_json(item) for item in _array(items)]
    checked_length(sum(map(len, texts)) + len(texts) * len(_string(separator)))
    return str(separator.join(texts))


def _at(holder: Any, key: Any) -> Any:
    if isinstance(holder, dict):
        return holder[_string(key)]
    if _number(key) < 0:
        raise InjaError(f"there is no element {key}")
    return _array(holder)[int(key)]


def _round(number: Any, digits: Any) -> Any:
    scale = math.pow(10, int(_number(digits)))
    scaled = abs(_number(number) * scale)
    rounded = math.copysign(math.floor(scaled) + (scaled % 1 >= 0.5), number) / scale
    return rounded if int(digits) else int(rounded)


def _leading(pattern: str, text: Any) -> str:
    if found := re.match(rf"\s*([+-]?(?:{pattern}))", _string(text), re.ASCII | re.IGNORECASE):
        return found[1]
    raise InjaError(f"{as_json(text)[:40]} does not start with a number")


def _filled(items: Any) -> Any:
    if not _array(items):
        raise InjaError("first, last, min and max need an array that is not empty")
    return items


def _float(text: Any) -> float:
    written = _leading(r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|nan", text)
    if math.isinf(number := float(written)) and "inf" not in written.lower():
        raise InjaError(f"{written[:40]} does not fit a double")
    return number


def _int(text: Any) -> int:
    if not -(1 << 31) <= (number := int(_leading(r"\d+", text))) < 1 << 31:
        raise InjaError(f"{number} does not fit 32 bits")
    return number


# By name and number of arguments. `default` and `exists` look at names, so the parser has them.
FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("upper", 1): lambda text: _string(text).translate(_UPPER),
    ("lower", 1): lambda text: _string(text).translate(_LOWER),
    ("length", 1): _length,
    ("first", 1): lambda items: _filled(items)[0],
    ("last", 1): lambda items: _filled(items)[-1],
    ("min", 1): lambda items: min(_filled(items), key=order),
    ("max", 1): lambda items: max(_filled(items), key=order),
    ("sort", 1): lambda items: sorted(_array(items), key=order),
    ("range", 1): _range,
    ("join", 2): _join,
    ("at", 2): _at,
    ("round", 2): _round,
    ("int", 1): _int,
    ("float", 1): _float,
    ("odd", 1): lambda number: int(_number(number)) % 2 == 1,
    ("even", 1): lambda number: int(_number(number)) % 2 == 0,
    ("divisibleBy", 2): lambda number, by: int(_number(by)) != 0 and _remainder(number, by) == 0,
    ("existsIn", 2): lambda holder, key: isinstance(holder, dict) and _string(key) in holder,
    ("isString", 1): lambda value: isinstance(value, str),
    ("isNumber", 1): is_number,
    ("isInteger", 1): is_integer,
    ("isFloat", 1): lambda value: isinstance(value, float),
    ("isBoolean", 1): lambda value: isinstance(value, bool),
    ("isArray", 1): lambda value: isinstance(value, list),
    ("isObject", 1): lambda value: isinstance(value, dict),
}
