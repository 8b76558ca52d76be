"""Embedding messages to and from the JSON that xLLM, OpenAI and llama.cpp speak. It is not ProtoJSON."""

from __future__ import annotations

import base64
from typing import Any

import numpy as np
from google.protobuf import json_format

from genc_studio.document.arrays.contents import encoded_field
from genc_studio.document.arrays.elements import Numbers
from genc_studio.document.arrays.formats import XLLM, XLLM_TYPES
from genc_studio.errors import StudioError
from genc_studio.schema.builtin import builtin_type

RESPONSE = "xllm.proto.EmbeddingResponse"
_TENSOR = "xllm.proto.Tensor"


def new_response(**fields: Any) -> Any:
    return builtin_type(RESPONSE).message_class(**fields)


def add_vector(response: Any, vector: Numbers) -> Any:
    item = response.data.add(index=len(response.data), object="embedding")
    fill(item, "embedding", vector.astype("<f4", copy=False))
    return item


def fill(message: Any, name: str, numbers: Numbers) -> None:
    """Through the wire, which is a hundred times as fast as `extend`."""
    field = builtin_type(message.DESCRIPTOR.full_name).by_name[name]
    if len(numbers):
        message.MergeFromString(encoded_field(field, numbers).read())


def leaves_out_marks(request: Any) -> bool:
    """add_special_tokens is true when it is absent."""
    return any(field.name == "add_special_tokens" and not value for field, value in request.ListFields())


def to_json(message: Any, path: str = "") -> dict[str, Any]:
    """Names as in the .proto file, 64-bit integers as numbers, and bytes as base64."""
    if message.DESCRIPTOR.full_name == _TENSOR:
        _check_tensor(message, f"{path[1:]} was not sent")
    # xLLM wants a message's content as an array, even an empty one.
    plain: dict[str, Any] = {"content": []} if message.DESCRIPTOR.name == "MMChatMessage" else {}
    for field, value in message.ListFields():
        here = f"{path}.{field.name}"
        if field.message_type and field.message_type.GetOptions().map_entry:
            plain[field.name] = {key: _plain(value[key], f'{here}["{key}"]') for key in value}
        elif field.is_repeated and (field.message_type or field.type == field.TYPE_BYTES):
            plain[field.name] = [_plain(each, f"{here}[{number}]") for number, each in enumerate(value)]
        else:
            plain[field.name] = list(value) if field.is_repeated else _plain(value, here)
    return plain


def _plain(value: Any, path: str) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return to_json(value, path) if hasattr(value, "ListFields") else value


def _check_tensor(tensor: Any, what: str) -> None:
    """A datatype that xLLM does not know ends its process."""
    try:
        fault = XLLM.layout(tensor).contradiction
    except StudioError as error:
        fault = str(error)
    if fault:
        raise StudioError(f"{what}. {fault}")


def from_json(plain: Any, trailer: bytes = b"") -> Any:
    """A response with its items in order. `trailer` is the raw bytes that follow the JSON of a binary reply."""
    try:
        items = sorted(plain["data"], key=lambda item: item.get("index", 0))
        response = new_response()
        json_format.ParseDict({**plain, "data": []}, response, ignore_unknown_fields=True)
        for given in items:
            item = add_vector(response, _vector(given.get("embedding") or []))
            tensors = {"mm_embeddings": given.get("mm_embeddings")}
            json_format.ParseDict(tensors, item, ignore_unknown_fields=True)
            if given.get("index", item.index) != item.index or not (item.embedding or item.mm_embeddings):
                raise ValueError
            for each in item.mm_embeddings:
                _take_from(trailer, each.embedding)
    except (AttributeError, KeyError, TypeError, ValueError, json_format.ParseError):
        raise StudioError("The server's answer is not a list of embeddings.") from None
    return response


def _vector(given: Any) -> Numbers:
    if isinstance(given, str):
        return np.frombuffer(base64.b64decode(given, validate=True), "<f4")
    vector = np.array(given)
    if vector.ndim != 1 or vector.dtype.kind not in "if":
        raise ValueError
    return vector


def _take_from(trailer: bytes, tensor: Any) -> None:
    """Makes a tensor of a binary reply an ordinary one."""
    given = tensor.parameters
    if "is_binary" not in given or not given["is_binary"].bool_param:
        return
    start, length = given["offset"].int64_param, given["len"].int64_param
    if not 0 <= start <= start + length <= len(trailer):
        raise StudioError(
            f"The server's answer has {len(trailer):,} bytes of tensors, but names {length:,} from offset {start:,}."
        )
    dtype, name = XLLM_TYPES[tensor.datatype]
    unit = np.uint8 if name == "bytes_contents" else dtype
    fill(tensor.contents, name, np.frombuffer(trailer[start : start + length], unit))
    for key in ("is_binary", "offset", "len"):
        del given[key]
    _check_tensor(tensor, "The server sent a faulty tensor")
