"""What xLLM's, TensorFlow's and ONNX's tensors say about their numbers, and whether the numbers agree.

Each is read through the attributes of a parsed message, so that one set of rules serves protobuf's parser,
which checks many tensors quickly, and the nodes, which reach tensors of any size.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.schema.types import MessageType

Shape = tuple[int, ...]
STRING = "string"
# numpy's limit.
MOST_AXES = 64


class Layout(NamedTuple):
    """How an array lies in one field. The field's *units* are its bytes, or the elements of its list."""

    # As numpy and ml_dtypes name it.
    dtype: str
    shape: Shape
    # The names that lead from the tensor to the field.
    place: tuple[str, ...]
    units: int
    in_bytes: bool
    # Whether the last element stands for all that follow it, as in TensorFlow's constants.
    fills: bool = False

    @property
    def group(self) -> tuple[int, int]:
        """The fewest elements that take up whole units, and how many units that is."""
        bits = bits_of(self.dtype)
        if self.in_bytes or bits in (2, 4):
            return 8 // math.gcd(bits, 8), bits // math.gcd(bits, 8)
        return 1, 2 if self.dtype.startswith("complex") else 1

    def units_for(self, count: int) -> int:
        elements, units = self.group
        return -(-count * units // elements)

    @property
    def stored(self) -> int:
        """How many whole elements the field holds."""
        elements, units = self.group
        return self.units * elements // units

    @property
    def contradiction(self) -> str | None:
        if min(self.shape, default=0) < 0:
            return f"The shape {shape_text(self.shape)} has a negative or unknown size."
        count = math.prod(self.shape)
        needed = self.units_for(count)
        if self.units == needed or (self.fills and self.units < needed and self.units % self.group[1] == 0):
            return None
        wanted = words.count(count, f"{self.dtype} element") if count < 1 << 63 else "too many elements"
        if count < 1 << 63 and (self.in_bytes or needed != count):
            wanted += f" in {words.count(needed, 'byte' if self.in_bytes else 'number')}"
        return f"The shape {shape_text(self.shape)} needs {wanted}, but {self.place[-1]} has {self.units:,}."


class FaultyTensorError(StudioError):
    """Whatever reads this tensor would refuse it. Any other `StudioError` is only a limit of Studio."""


class Format(NamedTuple):
    layout: Callable[[Any], Layout]
    # The names that lead to the list of sizes. TensorFlow's is a list of messages, each with a `size`.
    sizes: tuple[str, ...]

    def fault(self, tensor: Any) -> str | None:
        try:
            return self.layout(tensor).contradiction
        except StudioError as error:
            return str(error) if isinstance(error, FaultyTensorError) else None


@cache
def bits_of(dtype: str) -> int:
    digits = re.search(r"\d+", dtype)
    return int(digits[0]) if digits else 8


def shape_text(shape: Shape) -> str:
    return f"[{words.listing(list(map(str, shape)))}]"


def _axes(sizes: Any) -> tuple[Any, ...]:
    if len(sizes) > MOST_AXES:
        raise StudioError(f"The shape has {len(sizes):,} axes, and an array may have {MOST_AXES}.")
    return tuple(sizes)


def _table(rows: dict[str, dict[Any, str]]) -> dict[Any, tuple[str, str]]:
    return {code: (dtype, field) for field, dtypes in rows.items() for code, dtype in dtypes.items()}


XLLM_TYPES = _table(
    {
        "bool_contents": {"BOOL": "bool"},
        "int_contents": {"INT32": "int32"},
        "int64_contents": {"INT64": "int64"},
        "uint_contents": {"UINT32": "uint32"},
        "uint64_contents": {"UINT64": "uint64"},
        "fp32_contents": {"FP32": "float32"},
        "fp64_contents": {"FP64": "float64"},
        "bytes_contents": {"FP16": "float16", "BF16": "bfloat16", "BYTES": "uint8"},
    }
)
_TENSORFLOW_TYPES = _table(
    {
        "float_val": {1: "float32"},
        "double_val": {2: "float64"},
        # 11 to 13, 15 and 16 are the quantised types.
        "int_val": {3: "int32", 4: "uint8", 5: "int16", 6: "int8", 17: "uint16"}
        | {11: "int8", 12: "uint8", 13: "int32", 15: "int16", 16: "uint16"},
        "string_val": {7: STRING},
        "scomplex_val": {8: "complex64"},
        "int64_val": {9: "int64"},
        "bool_val": {10: "bool"},
        "half_val": {14: "bfloat16", 19: "float16"},
        "dcomplex_val": {18: "complex128"},
        "uint32_val": {22: "uint32"},
        "uint64_val": {23: "uint64"},
        "float8_val": {24: "float8_e5m2", 25: "float8_e4m3fn", 26: "float8_e4m3fnuz"}
        | {27: "float8_e4m3b11fnuz", 28: "float8_e5m2fnuz"},
    }
)
_ONNX_TYPES = _table(
    {
        "float_data": {1: "float32", 14: "complex64"},
        "int32_data": {2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 9: "bool"}
        | {10: "float16", 16: "bfloat16", 17: "float8_e4m3fn", 18: "float8_e4m3fnuz", 19: "float8_e5m2"}
        | {20: "float8_e5m2fnuz", 21: "uint4", 22: "int4", 23: "float4_e2m1fn", 24: "float8_e8m0fnu"}
        | {25: "uint2", 26: "int2", 27: "float6_e2m3fn", 28: "float6_e3m2fn"},
        "int64_data": {7: "int64"},
        "string_data": {8: STRING},
        "double_data": {11: "float64", 15: "complex128"},
        "uint64_data": {12: "uint32", 13: "uint64"},
    }
)


def _xllm(tensor: Any) -> Layout:
    if tensor.datatype not in XLLM_TYPES:
        named = (
            f'"{tensor.datatype[:40]!s}" is not a datatype' if tensor.datatype else "The datatype is missing"
        )
        raise FaultyTensorError(f"{named}. xLLM takes {', '.join(XLLM_TYPES)}.")
    dtype, field = XLLM_TYPES[tensor.datatype]
    shape, units = _axes(tensor.shape), len(getattr(tensor.contents, field))
    if not units and "is_binary" in tensor.parameters:
        raise StudioError("The numbers were sent apart from this tensor, and are not in the file.")
    if min(shape, default=0) <= 0:
        raise FaultyTensorError(f"xLLM needs a shape of one or more positive sizes, not {shape_text(shape)}.")
    return Layout(dtype, shape, ("contents", field), units, field == "bytes_contents")


def _tensorflow(tensor: Any) -> Layout:
    dtype, field = _TENSORFLOW_TYPES.get(tensor.dtype, ("", ""))
    # An old schema lacks the fields of the newer types.
    if not hasattr(tensor, field) or (dtype == STRING and len(tensor.tensor_content)):
        raise StudioError(f"A tensor of dtype {tensor.dtype} cannot be shown as an array.")
    sizes = tensor.tensor_shape
    shape = (-1,) if sizes.unknown_rank else tuple(dim.size for dim in _axes(sizes.dim))
    if units := len(tensor.tensor_content):
        return Layout(dtype, shape, ("tensor_content",), units, True)
    return Layout(dtype, shape, (field,), len(getattr(tensor, field)), field == "float8_val", fills=True)


def _onnx(tensor: Any) -> Layout:
    if getattr(tensor, "data_location", 0):
        raise StudioError("The numbers are in another file, which external_data names.")
    if tensor.segment.end:
        raise StudioError("This is one segment of a larger tensor. Select its data field instead.")
    if tensor.data_type not in _ONNX_TYPES:
        raise StudioError(f"A tensor of data_type {tensor.data_type} cannot be shown as an array.")
    dtype, field = _ONNX_TYPES[tensor.data_type]
    if dtype != STRING and tensor.HasField("raw_data"):
        return Layout(dtype, _axes(tensor.dims), ("raw_data",), len(tensor.raw_data), True)
    return Layout(dtype, _axes(tensor.dims), (field,), len(getattr(tensor, field)), False)


XLLM = Format(_xllm, ("shape",))
TENSORFLOW = Format(_tensorflow, ("tensor_shape", "dim"))
ONNX = Format(_onnx, ("dims",))
# Copies of these schemas go by many packages, and other messages share their names. So fields tell them apart.
_MARKS = {
    XLLM: ("Tensor", {"datatype": 2, "shape": 3, "contents.bytes_contents": 9, "parameters": 5}),
    TENSORFLOW: ("TensorProto", {"dtype": 1, "tensor_shape.unknown_rank": 3, "tensor_content": 4}),
    ONNX: ("TensorProto", {"dims": 1, "data_type": 2, "segment.end": 2, "raw_data": 9}),
}


@cache
def format_of(message_type: MessageType) -> Format | None:
    for known, (name, fields) in _MARKS.items():
        if message_type.short_name == name and not message_type.inferred:
            numbers = {field.name: field.number for field in message_type.fields}
            for outer in (field for field in message_type.fields if field.is_message):
                numbers |= {f"{outer.name}.{field.name}": field.number for field in outer.message.fields}
            if fields.items() <= numbers.items():
                return known
    return None
