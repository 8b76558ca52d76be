"""The ONNX graph of toxic-bert, whose weights are offsets into the hub's `model.safetensors`."""

import json
from pathlib import Path

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

LAYERS, HEADS, WIDTH = 12, 12, 768


class Graph:
    def __init__(self, weights: Path) -> None:
        with weights.open("rb") as stream:
            self._header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            self._base = stream.tell()
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value: object, dtype: type = np.int64) -> str:
        self.tensors.append(numpy_helper.from_array(np.array(value, dtype), f"c{len(self.tensors)}"))
        return self.tensors[-1].name

    def weight(self, name: str) -> str:
        start, end = self._header[name]["data_offsets"]
        tensor = TensorProto(name=f"w{len(self.tensors)}", data_type=TensorProto.FLOAT)
        tensor.dims.extend(self._header[name]["shape"])
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": "model.safetensors", "offset": self._base + start, "length": end - start}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return tensor.name

    def dense(self, x: str, name: str) -> str:
        product = self.op("MatMul", x, self.op("Transpose", self.weight(f"{name}.weight")))
        return self.op("Add", product, self.weight(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        scale, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=1e-12)

    def embed(self, ids: str) -> str:
        word, position, kind = (
            self.weight(f"bert.embeddings.{part}_embeddings.weight")
            for part in ("word", "position", "token_type")
        )
        positions = self.op("Slice", position, self.constant([0]), self.op("Shape", ids, start=1))
        x = self.op("Add", self.op("Gather", word, ids), positions)
        return self.norm(self.op("Add", x, self.op("Gather", kind, self.constant(0))), "bert.embeddings")

    def attend(self, x: str, name: str) -> str:
        def heads(part: str, order: list[int]) -> str:
            split = self.op("Reshape", self.dense(x, f"{name}.self.{part}"), self.constant([0, 0, HEADS, -1]))
            return self.op("Transpose", split, perm=order)

        affinity = self.op("MatMul", heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1]))
        shares = self.op(
            "Softmax", self.op("Mul", affinity, self.constant((WIDTH / HEADS) ** -0.5, np.float32))
        )
        mixed = self.op(
            "Transpose", self.op("MatMul", shares, heads("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3]
        )
        return self.residual(x, self.op("Reshape", mixed, self.constant([0, 0, WIDTH])), f"{name}.output")

    def residual(self, x: str, branch: str, name: str) -> str:
        return self.norm(self.op("Add", x, self.dense(branch, f"{name}.dense")), name)


def scorer_graph(weights: Path) -> bytes:
    graph = Graph(weights)
    x = graph.embed("ids")
    for layer in range(LAYERS):
        name = f"bert.encoder.layer.{layer}"
        x = graph.attend(x, f"{name}.attention")
        x = graph.residual(
            x, graph.op("Gelu", graph.dense(x, f"{name}.intermediate.dense")), f"{name}.output"
        )
    first_token = graph.op("Gather", x, graph.constant(0), axis=1)
    pooled = graph.op("Tanh", graph.dense(first_token, "bert.pooler.dense"))
    scores = graph.op("Sigmoid", graph.dense(pooled, "classifier"))
    inputs = [helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])]
    outputs = [helper.make_tensor_value_info(scores, TensorProto.FLOAT, ["texts", 6])]
    body = helper.make_graph(graph.nodes, "toxic-bert", inputs, outputs, graph.tensors)
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    return model.SerializeToString()
