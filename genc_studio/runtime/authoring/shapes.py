"""What is known of a value before the run. None stands for nothing known."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, MEDIA, STR, STRUCT

FUNCTION, TENSOR, CUSTOM = "function", "tensor", "custom_value"
_NAMES = {STR: "text", INT: "integer", FLOAT: "float", CUSTOM: "custom value"}
_SCALAR_TYPES = {7: STR, 3: INT, 10: BOOLEAN, 1: FLOAT}


class Shape(NamedTuple):
    kind: str
    # A struct's elements, if their number is known; or a function's parameter and result.
    parts: Sequence[Shape | None] | None = None
    labels: Sequence[str] | None = None


TEXT, TRUTH, SOME_STRUCT = Shape(STR), Shape(BOOLEAN), Shape(STRUCT)
LITERALS = {kind: Shape(kind) for kind in (STR, BOOLEAN, INT, FLOAT, MEDIA, TENSOR, CUSTOM)}


def describe(shape: Shape | None, depth: int = 3) -> str:
    if shape is None:
        return "?"
    if shape.parts is None or not depth:
        return _NAMES.get(shape.kind, shape.kind)
    parts = [describe(part, depth - 1) for part in shape.parts[:6]]
    if shape.kind == FUNCTION:
        return " → ".join(parts) if depth == 3 else f"({' → '.join(parts)})"
    labelled = [
        f"{label}: {part}" if label else part
        for label, part in zip(shape.labels or [""] * 6, parts, strict=False)
    ]
    return f"<{', '.join(labelled)}{', …' * (len(shape.parts) > 6)}>"


def either(shapes: Sequence[Shape | None]) -> Shape | None:
    """What holds whichever of them it turns out to be."""
    first = shapes[0] if shapes else None
    if first is None or any(shape is None or shape.kind != first.kind for shape in shapes):
        return None
    return first if all(shape is first for shape in shapes) else Shape(first.kind)


def declared_shape(declared: Any) -> Shape | None:
    """Of a genc.v0.Type."""
    case = declared.WhichOneof("type")
    if case == "scalar":
        name = declared.DESCRIPTOR.fields_by_name["scalar"].enum_type.values_by_number.get(declared.scalar)
        other = name.name.removeprefix("SCALAR_TYPE_").lower() if name else str(declared.scalar)
        return Shape(_SCALAR_TYPES.get(declared.scalar, other)) if declared.scalar else None
    if case == "struct":
        return Shape(STRUCT, [declared_shape(element) for element in declared.struct.element])
    if case == "function":
        return Shape(
            FUNCTION, [declared_shape(declared.function.parameter), declared_shape(declared.function.result)]
        )
    return {"sequence": SOME_STRUCT, "tensor": LITERALS[TENSOR]}.get(case)


def contradicts(declared: Shape | None, found: Shape | None) -> bool:
    if declared is None or found is None:
        return False
    if declared.kind != found.kind:
        return True
    if declared.parts is None or found.parts is None:
        return False
    return len(declared.parts) != len(found.parts) or any(map(contradicts, declared.parts, found.parts))
