"""An embedding server that behaves as xLLM's source does, for `web_server`."""

import base64
import json
import zlib

import ml_dtypes
import numpy as np

MODEL = "Qwen3-Embedding"


def vector_for(text):
    """Not of unit length."""
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=12).astype("f4")


def tensor_for(number, datatype):
    dtype = {"FP32": "f4", "FP16": "f2", "BF16": ml_dtypes.bfloat16, "INT64": "i8"}[datatype]
    return (np.arange(12).reshape(3, 4) - 5 * number).astype(dtype)


def _refusal(reason):
    return 500, {"Content-Type": "text/plain"}, f"[10.0.0.7:8010][E2001]{reason}\n"


def _inline(numbers, datatype):
    contents = {"bool_contents": [], "fp32_contents": [], "int64_contents": [], "bytes_contents": ""}
    if datatype in ("FP16", "BF16"):
        contents["bytes_contents"] = base64.b64encode(numbers.tobytes()).decode()
    else:
        contents[f"{datatype.lower()}_contents"] = numbers.ravel().tolist()
    return {"name": "", "datatype": datatype, "shape": numbers.shape, "contents": contents, "parameters": {}}


class _Raw(str):
    """A body that is not text."""

    def encode(self):
        return str.encode(self, "latin-1")


class Xllm:
    def __init__(self, datatype=None, busy=0):
        """With a datatype it has a vision-language model, and was started with --task=mm_embed."""
        self.datatype, self.busy = datatype, busy

    def __call__(self, request):
        if request.path == "/v1/models":
            return {"object": "list", "data": [{"id": MODEL, "object": "model"}]}
        if (request.method, request.path) != ("POST", "/v1/embeddings"):
            return 404, {}, "Fail to find method"
        body = json.loads(request.body)
        if body.get("model") != MODEL:
            return _refusal("Model not supported")
        if self.busy:
            self.busy -= 1
            return _refusal("No available resources to schedule a single request")
        if self.datatype:
            return self._multimodal(body)
        text = body["input"] if isinstance(body.get("input"), str) else ""
        if not text or len(text.split()) >= 64:
            return _refusal("Prompt is too long" if text else "Prompt is empty")
        return self._reply("embeddingcmpl-1", len(text.split()), vector_for(text).tolist(), [])

    def _reply(self, name, tokens, vector, tensors):
        usage = {"prompt_tokens": tokens, "completion_tokens": 0, "total_tokens": tokens}
        usage["prompt_tokens_details"] = {"cached_tokens": 1, "audio_tokens": 0}
        item = {"index": 0, "object": "embedding", "embedding": vector, "mm_embeddings": tensors}
        return {
            "id": name,
            "object": "list",
            "created": 1_790_000_000,
            "model": MODEL,
            "data": [item],
            "usage": usage,
        }

    def _multimodal(self, body):
        parts = [part for message in body.get("messages", ()) for part in message["content"]]
        if any(part.get("type") not in part for part in parts):
            return _refusal("message content type is invalid")
        tensors, trailer = [], b""
        for number in range(sum(part["type"] != "text" for part in parts)):
            numbers = tensor_for(number, self.datatype)
            tensor = _inline(numbers, self.datatype)
            if body.get("encoding_format") == "binary":
                del tensor["contents"]
                blank = {"bool_param": False, "int64_param": 0, "string_param": "", "double_param": 0.0}
                tensor["parameters"] = {
                    "is_binary": blank | {"bool_param": True},
                    "offset": blank | {"int64_param": len(trailer)},
                    "len": blank | {"int64_param": numbers.nbytes},
                }
                trailer += numbers.tobytes()
            grid = _inline(np.array([[1, 2, 2]]), "INT64")
            tensors.append({"embedding": tensor, "metadata": {"image_grid_thw": grid}})
        reply = json.dumps(self._reply("", 9, [], tensors))
        if not trailer:
            return reply
        return (
            200,
            {"Content-Type": "application/octet-stream", "X-Json-Length": len(reply)},
            _Raw(reply + trailer.decode("latin-1")),
        )
