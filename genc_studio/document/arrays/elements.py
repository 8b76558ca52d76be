"""Element types: to and from the units of a field, from one to another, and from what the user types."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genc_studio.document import scalars
from genc_studio.document.arrays.formats import Layout, bits_of
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field

Numbers = NDArray[Any]


def dtype_named(name: str) -> np.dtype[Any]:
    if hasattr(np, name):
        return np.dtype(name)
    # This takes half a second, so it waits for a type that numpy lacks.
    import ml_dtypes

    scalar: type[np.generic] = getattr(ml_dtypes, name)
    return np.dtype(scalar)


def _limits(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    library = import_module(dtype.type.__module__)
    limits = library.iinfo(dtype) if is_whole(dtype) else library.finfo(dtype)
    return limits.min, limits.max


def is_whole(dtype: np.dtype[Any]) -> bool:
    return "int" in dtype.name or dtype.kind == "b"


def widened(numbers: Numbers) -> Numbers:
    """The same values in a type that numpy itself has. Those of ml_dtypes cannot be named in a .npy file."""
    if numbers.dtype.type.__module__ == "numpy":
        return numbers
    return numbers.astype(np.int8 if is_whole(numbers.dtype) else np.float32)


def from_units(layout: Layout, units: Numbers) -> Numbers:
    units = units[: layout.units_for(layout.stored)]
    if layout.dtype == "bfloat16":
        # Held as the float32 whose top half it is, so that looking at one does not wait for ml_dtypes.
        halves = units.view(np.uint16) if layout.in_bytes else units.astype(np.uint16)
        return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)
    dtype, bits = dtype_named(layout.dtype), bits_of(layout.dtype)
    if layout.group[0] > 1:
        stream = np.unpackbits(units.astype(np.uint8), count=layout.stored * bits, bitorder="little")
        return np.packbits(stream.reshape(-1, bits), axis=1, bitorder="little").reshape(-1).view(dtype)
    if dtype.kind == "b":
        return units.astype(dtype)
    if layout.in_bytes or units.dtype.kind == "f":
        return units.view(dtype)
    # A list of integers holds small floats as their bit patterns.
    return units.astype(f"u{dtype.itemsize}", copy=False).view(dtype)


def to_units(layout: Layout, elements: Numbers, unit: np.dtype[Any]) -> Numbers:
    elements = np.ascontiguousarray(elements).reshape(-1)
    if layout.dtype == "bfloat16" and elements.dtype == np.float32:
        elements = (elements.view(np.uint32) >> 16).astype(np.uint16)
    if layout.group[0] > 1:
        rows = elements.view(np.uint8)[:, None]
        stream = np.unpackbits(rows, axis=1, count=bits_of(layout.dtype), bitorder="little")
        return np.packbits(stream, bitorder="little").astype(unit)
    if layout.in_bytes or unit.kind == "f":
        return elements.view(unit)
    return (elements if is_whole(elements.dtype) else elements.view(f"u{elements.itemsize}")).astype(unit)


def convert(numbers: Numbers, name: str) -> Numbers:
    """Floats are rounded to the nearest that the type has. Any other change of a value is refused."""
    dtype = dtype_named(name)
    if numbers.dtype == dtype:
        return numbers
    if numbers.dtype.kind not in "biufc":
        raise StudioError(f"The array holds {numbers.dtype}, which is not a type of number.")
    if numbers.dtype.kind == "c" and dtype.kind != "c":
        raise StudioError(f"The array holds complex numbers, which {name} cannot.")
    with np.errstate(all="ignore"):
        converted = numbers.astype(dtype)
        back = widened(converted)
        if is_whole(dtype):
            wrong = back != numbers
        else:
            wrong = (np.isnan(back) != np.isnan(numbers)) | (np.isinf(back) != np.isinf(numbers))
            # The types of under a byte have no infinity, and would keep their largest value instead.
            if bits_of(name) < 8:
                wrong |= np.abs(numbers) > float(_limits(dtype)[1])
    if wrong.any():
        at = np.unravel_index(wrong.argmax(), wrong.shape)
        where = f" at [{', '.join(map(str, at))}]" if numbers.size > 1 else ""
        raise StudioError(f"{numbers[at]}{where} does not fit {name}, which holds {_extent(dtype)}.")
    return converted


def _extent(dtype: np.dtype[Any]) -> str:
    if dtype.kind == "b":
        return "0 or 1"
    low, high = _limits(dtype)
    return f"whole numbers from {low} to {high}" if is_whole(dtype) else f"{float(low):g} to {float(high):g}"


def element_text(element: np.generic) -> str:
    """The form that `parse_element` reads back."""
    return str(element).lower().strip("()")


def parse_element(text: str, name: str) -> Numbers:
    dtype = dtype_named(name)
    value: object
    if dtype.kind == "c":
        try:
            value = complex(text.replace(" ", ""))
        except ValueError:
            raise StudioError("Write a complex number like 1.5-2j.") from None
    else:
        whole = "bool" if dtype.kind == "b" else "uint64" if name == "uint64" else "int64"
        value = scalars.from_text(Field(0, whole if is_whole(dtype) else "double"), text)
    element = convert(np.array([value]), name)
    if value and not widened(element)[0]:
        raise StudioError(f"{text.strip()} is too small for {name}: it would be stored as 0.")
    return element
