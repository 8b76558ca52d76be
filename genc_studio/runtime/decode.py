"""Reads a binary Value. protobuf's own parser stops at 100 levels, and does not give offsets."""

from __future__ import annotations

import contextlib
import copy
from typing import Any

from genc_studio.document import scalars
from genc_studio.errors import StudioError
from genc_studio.runtime.value import INTRINSIC, STR, STRUCT, Local, Value
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.span import MAX_NESTING, Damage, Span, read_span
from genc_studio.wire.varint import LEN, read_varint

ROOT_OFFSET = -1

# What to do with a field: (action, attribute or kind, detail).
# Those before _LITERAL are always length-delimited. A tag of two bytes is negated, so no first byte matches it.
_TEXT, _CHILD, _WRAPPER, _ELEMENT, _LOCAL, _LITERAL = range(6)
_LONGEST_SHARED = 2000
Rules = dict[int, tuple[int, str, Any]]

_LOCAL_RULES: Rules = {0x0A: (_TEXT, "name", None), 0x12: (_CHILD, "value", "")}
_VALUE_RULES: Rules = {
    0x1A: (_TEXT, STR, None),
    0x20: (_LITERAL, "boolean", "bool"),
    0x2A: (_LITERAL, "media", "bytes"),
    0x70: (_LITERAL, "int_32", "int32"),
    -0x95: (_LITERAL, "float_32", "float"),
    0x7A: (_TEXT, "label", None),
    -0x82: (_TEXT, "mimetype", None),
    0x0A: (_WRAPPER, "tensor", {}),
    -0x9A: (_WRAPPER, "custom_value", {}),
    0x32: (_WRAPPER, "struct", {0x12: (_ELEMENT, "", "struct.element[{}]")}),
    0x3A: (
        _WRAPPER,
        "call",
        {0x0A: (_CHILD, "head", "call.function"), 0x12: (_CHILD, "argument", "call.argument")},
    ),
    0x42: (_WRAPPER, "lambda", {0x0A: (_TEXT, "name", None), 0x12: (_CHILD, "head", "lambda.result")}),
    0x4A: (_WRAPPER, "reference", {0x0A: (_TEXT, "name", None)}),
    0x52: (
        _WRAPPER,
        "selection",
        {0x0A: (_CHILD, "head", "selection.source"), 0x10: (_LITERAL, "", "int32")},
    ),
    0x5A: (_WRAPPER, "block", {0x0A: (_LOCAL, "", None), 0x12: (_CHILD, "head", "block.result")}),
    0x62: (
        _WRAPPER,
        "intrinsic",
        {0x0A: (_TEXT, "name", None), 0x12: (_CHILD, "argument", "intrinsic.static_parameter")},
    ),
}


def decode(data: bytes, *, traced: bool = False) -> Value:
    """With `traced`, the values are given offsets, so that a run records what they do."""
    try:
        return _decode(data, traced)
    except Damage as damage:
        raise StudioError(f"This is not a whole GenC value. {damage}") from None


def _decode(data: bytes, traced: bool) -> Value:
    # One loop with few calls: decoding is most of the time of a short run.
    # Reading a second occurrence into the same object is protobuf's merge.
    root = owner = Value()
    root.offset, root.parent = ROOT_OFFSET if traced else None, None
    root.intrinsics = intrinsics = []
    target: Any = root
    rules, position, limit = _VALUE_RULES, 0, len(data)
    stack: list[tuple[Rules, Any, Value, int]] = []
    # Large programs repeat their leaves. One with a literal parameter is decoded once, and shares that.
    leaves: dict[bytes, tuple[Value, object]] = {}
    while True:
        while position == limit:
            if not stack:
                return root
            rules, target, owner, limit = stack.pop()
        start = position
        rule = rules.get(data[start])
        body = start + 2
        if rule is not None and rule[0] < _LITERAL and body <= limit and (length := data[start + 1]) < 0x80:
            position = body + length
            if position > limit:
                raise Damage(start, "is cut short")
        else:
            tag, body, position = _read_field(data, start, limit)
            if (rule := rules.get(tag if tag < 0x80 else -tag)) is None:
                if rules is _VALUE_RULES:
                    target.extra += data[start:position]
                continue
        action, name, detail = rule

        if action == _TEXT:
            try:
                text = data[body:position].decode()
            except UnicodeDecodeError:
                raise Damage(start, "is text that is not valid UTF-8") from None
            if name == "name":
                target.name = text
            elif name == STR:
                _switch(target, STR, text)
            else:
                setattr(target, name, text)
            continue
        if action == _WRAPPER:
            if target.kind == name:
                _merge(target, data[start:position])
            else:
                if target.kind:
                    _switch(target, name, None)
                target.kind, target.data, target.syntax = (
                    name,
                    [] if name == STRUCT else 0,
                    (data, start, position),
                )
                if name == INTRINSIC:
                    intrinsics.append(target)
                    if position - body < _LONGEST_SHARED:
                        twin, syntax = leaves.setdefault(data[body:position], (target, target.syntax))
                        static = twin.argument
                        # A later occurrence may have changed the first one since.
                        intact = twin is not target and twin.syntax is syntax and twin.kind == name
                        if intact and (static is None or static.kind == STR):
                            target.name, target.argument = twin.name, static
                            continue
            stack.append((rules, target, owner, limit))
            rules = detail
        elif action == _LOCAL:
            stack.append((rules, target, owner, limit))
            if not owner.locals:
                owner.locals = []
            rules, target = _LOCAL_RULES, Local()
            owner.locals.append(target)  # type: ignore[attr-defined]
        elif action == _LITERAL:
            content = scalars.decode(detail, data[body:position])
            if name:
                _switch(target, name, content)
            else:
                target.data = content
            continue
        else:
            stack.append((rules, target, owner, limit))
            if len(stack) > MAX_NESTING:
                raise Damage(start, f"is nested deeper than the limit of {MAX_NESTING:,}")
            child = None if action == _ELEMENT else getattr(target, name)
            if child is None:
                child = Value()
                if action == _ELEMENT:
                    detail = detail, len(target.data)
                    target.data.append(child)
                else:
                    setattr(target, name, child)
                if traced:
                    child.offset, child.parent = start, owner
                    child.step = detail or ("block.local[{}].value", len(owner.locals) - 1)
            rules, target, owner = _VALUE_RULES, child, child
        limit, position = position, body


def _read_field(data: bytes, start: int, limit: int) -> tuple[int, int, int]:
    """The tag, and where the body begins and the field ends."""
    with contextlib.suppress(IndexError, ValueError):
        if data[start] & 0x87 == LEN and data[start] > 7:
            length, body = read_varint(data, start + 1)
            if body + length <= limit:
                return data[start], body, body + length
    span = read_span(Buffer.of(data), start, Span.bare(start, limit))
    if span.missing:
        raise Damage(start, "is cut short")
    return span.tag, span.body, span.end


def _merge(value: Value, occurrence: bytes) -> None:
    earlier, first, last = value.syntax
    merged = earlier[first:last] + occurrence
    value.syntax = merged, 0, len(merged)
    # Its parameter may be shared, and is about to be read into.
    if value.kind == INTRINSIC and value.argument is not None and value.argument.kind == STR:
        value.argument = copy.copy(value.argument)


def _switch(value: Value, kind: str, data: Any) -> None:
    if value.kind:
        value.name, value.head, value.argument, value.locals = "", None, None, ()
    value.kind, value.data = kind, data
