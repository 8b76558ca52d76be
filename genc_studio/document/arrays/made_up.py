"""As much of TensorProto as its numbers need, for a `Value.tensor` while TensorFlow's schema is absent."""

from functools import cache
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from genc_studio.schema.pool import TypePool
from genc_studio.schema.types import DeclaredType

Fields = tuple[tuple[int, str, str], ...]
# A field is its number, name and type, with * if it is repeated.
_TENSORFLOW: dict[str, Fields] = {
    "Dim": ((1, "size", "int64"),),
    "Shape": ((2, "dim", "Dim*"), (3, "unknown_rank", "bool")),
    "TensorProto": (
        (1, "dtype", "int32"),
        (2, "tensor_shape", "Shape"),
        (4, "tensor_content", "bytes"),
        (5, "float_val", "float*"),
        (6, "double_val", "double*"),
        (7, "int_val", "int32*"),
        (8, "string_val", "bytes*"),
        (9, "scomplex_val", "float*"),
        (10, "int64_val", "int64*"),
        (11, "bool_val", "bool*"),
        (12, "dcomplex_val", "double*"),
        (13, "half_val", "int32*"),
        (16, "uint32_val", "uint32*"),
        (17, "uint64_val", "uint64*"),
        (18, "float8_val", "bytes"),
    ),
}


@cache
def tensorflow_type() -> DeclaredType:
    file = FileDescriptorProto(name="made_up.proto", syntax="proto3")
    for message, fields in _TENSORFLOW.items():
        declared = file.message_type.add(name=message)
        for number, name, written in fields:
            kind = written.rstrip("*")
            typed: dict[str, Any] = (
                {"type_name": kind} if kind in _TENSORFLOW else {"type": f"TYPE_{kind.upper()}"}
            )
            label = "LABEL_REPEATED" if written.endswith("*") else "LABEL_OPTIONAL"
            declared.field.add(name=name, number=number, label=label, **typed)
    pool = TypePool()
    pool.add(file.name, {file.name: file})
    return pool.type_of(pool.descriptors.FindMessageTypeByName("TensorProto"))
