"""Reads a binary Value. protobuf's own parser stops at 100 levels, and does not give offsets."""

from __future__ import annotations

from typing import Any

from genc_studio.document import scalars
from genc_studio.errors import StudioError
from genc_studio.runtime.value import INTRINSIC, STRUCT, Local, Value
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.span import MAX_NESTING, Damage, Span, read_span

ROOT_OFFSET = -1

# What to do with a field: (action, attribute or kind, detail).
_TEXT, _CHILD, _WRAPPER, _LITERAL, _ELEMENT, _LOCAL, _INDEX = range(7)
Rules = dict[int, tuple[int, str, Any]]

_LOCAL_RULES: Rules = {0x0A: (_TEXT, "name", None), 0x12: (_CHILD, "value", "")}
_VALUE_RULES: Rules = {
    0x1A: (_LITERAL, "str", "string"),
    0x20: (_LITERAL, "boolean", "bool"),
    0x2A: (_LITERAL, "media", "bytes"),
    0x70: (_LITERAL, "int_32", "int32"),
    0x95: (_LITERAL, "float_32", "float"),
    0x7A: (_TEXT, "label", None),
    0x82: (_TEXT, "mimetype", None),
    0x0A: (_WRAPPER, "tensor", {}),
    0x9A: (_WRAPPER, "custom_value", {}),
    0x32: (_WRAPPER, "struct", {0x12: (_ELEMENT, "", None)}),
    0x3A: (
        _WRAPPER,
        "call",
        {0x0A: (_CHILD, "head", "call.function"), 0x12: (_CHILD, "argument", "call.argument")},
    ),
    0x42: (_WRAPPER, "lambda", {0x0A: (_TEXT, "name", None), 0x12: (_CHILD, "head", "lambda.result")}),
    0x4A: (_WRAPPER, "reference", {0x0A: (_TEXT, "name", None)}),
    0x52: (_WRAPPER, "selection", {0x0A: (_CHILD, "head", "selection.source"), 0x10: (_INDEX, "", None)}),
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
    # One loop with no calls on the common path: decoding is most of the time of a short run.
    # Reading a second occurrence into the same object is protobuf's merge.
    root = owner = Value()
    root.offset = ROOT_OFFSET if traced else None
    target: Any = root
    rules, position, limit = _VALUE_RULES, 0, len(data)
    stack: list[tuple[Rules, Any, Value, int]] = []
    buffer = Buffer.of(data)
    root.intrinsics = intrinsics = []
    while True:
        if position == limit:
            if not stack:
                return root
            rules, target, owner, limit = stack.pop()
            continue
        start = position
        tag = data[start]
        if tag & 0x87 == 2 and tag > 2 and start + 1 < limit and (length := data[start + 1]) < 0x80:
            body = start + 2
            position = body + length
            missing = position > limit
        else:
            span = read_span(buffer, start, Span.bare(start, limit))
            tag, body, position, missing = span.tag, span.body, span.end, span.missing > 0
        if missing:
            raise Damage(start, "is cut short")
        rule = rules.get(tag)
        if rule is None:
            if rules is _VALUE_RULES:
                target.extra += data[start:position]
            continue
        action, name, detail = rule
        if action == _TEXT or detail == "string":
            try:
                content: Any = data[body:position].decode()
            except UnicodeDecodeError:
                raise Damage(start, "is text that is not valid UTF-8") from None
            if action == _TEXT:
                setattr(target, name, content)
            else:
                _switch(target, name, content)
            continue
        if action == _LITERAL:
            _switch(target, name, scalars.decode(detail, data[body:position]))
            continue
        if action == _INDEX:
            target.data = scalars.decode("int32", data[body:position])
            continue

        if len(stack) == MAX_NESTING:
            raise Damage(start, f"is nested deeper than the limit of {MAX_NESTING:,}")
        stack.append((rules, target, owner, limit))
        limit, position = position, body
        if action == _WRAPPER:
            if target.kind == name:
                earlier, first, last = target.syntax
                merged = earlier[first:last] + data[start:limit]
                target.syntax = merged, 0, len(merged)
            else:
                _switch(target, name, [] if name == STRUCT else 0)
                target.syntax = data, start, limit
                if name == INTRINSIC:
                    intrinsics.append(target)
            rules = detail
        elif action == _LOCAL:
            if not owner.locals:
                owner.locals = []
            rules, target = _LOCAL_RULES, Local()
            owner.locals.append(target)  # type: ignore[attr-defined]
        else:
            child = None if action == _ELEMENT else getattr(target, name)
            if child is None:
                child = Value()
                if action == _ELEMENT:
                    detail = f"struct.element[{len(target.data)}]"
                    target.data.append(child)
                else:
                    setattr(target, name, child)
                if traced:
                    child.offset, child.parent = start, owner
                    child.step = detail or f"block.local[{len(owner.locals) - 1}].value"
            rules, target, owner = _VALUE_RULES, child, child


def _switch(value: Value, kind: str, data: Any) -> None:
    if value.kind:
        value.name, value.head, value.argument, value.locals = "", None, None, ()
    value.kind, value.data = kind, data
