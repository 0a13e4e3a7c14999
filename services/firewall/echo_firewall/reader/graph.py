"""Writes a BERT or RoBERTa checkpoint as an 8-bit ONNX graph, for one text at a time.

By hand, because the reader's publisher has no ONNX file and every exporter needs torch.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors import safe_open

INPUTS = ("word", "position", "token_type")
FUSED = ("DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "SkipLayerNormalization")
"""ONNX Runtime's own operators."""
WEIGHT_LEVELS = 63
"""With all 127, the sums overflow on processors without VNNI."""


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    graph = _Graph(source / "model.safetensors", config["layer_norm_eps"])
    base = config["model_type"]
    word, position, kind = (graph.embed(f"{base}.embeddings.{n}_embeddings", n) for n in INPUTS)
    x = graph.normalise(graph.op("Add", word, position), kind, f"{base}.embeddings.LayerNorm")
    for layer in (f"{base}.encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
        parts = [graph.linear(x, f"{layer}.attention.self.{n}") for n in ("query", "key", "value")]
        mixed = graph.op("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"])
        mixed = graph.linear(mixed, f"{layer}.attention.output.dense")
        x = graph.normalise(mixed, x, f"{layer}.attention.output.LayerNorm")
        wide = graph.op("Gelu", graph.linear(x, f"{layer}.intermediate.dense"))
        narrow = graph.linear(wide, f"{layer}.output.dense")
        x = graph.normalise(narrow, x, f"{layer}.output.LayerNorm")
    if config["architectures"][0].endswith("QuestionAnswering"):
        x = graph.exact_linear(x, "qa_outputs")
    else:
        pooler, head = {
            "bert": ("bert.pooler.dense", "classifier"),
            "roberta": ("classifier.dense", "classifier.out_proj"),
        }[base]
        first = graph.op("Gather", x, np.array(0), axis=1)
        x = graph.exact_linear(graph.op("Tanh", graph.exact_linear(first, pooler)), head)
    graph.save(x, target)


def _quantised(rows: NDArray[np.float32], levels: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Whole numbers, and a scale for each row."""
    scale = np.abs(rows).max(axis=1) / levels + np.float32(1e-12)
    return np.rint(rows / scale[:, None]).astype(np.int8), scale


class _Graph:
    def __init__(self, weights: Path, epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        domains = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        inputs = [
            helper.make_tensor_value_info(n, onnx.TensorProto.INT64, [1, "n"]) for n in INPUTS
        ]
        empty = helper.make_graph([], "encoder", inputs, [])
        self._model = helper.make_model(empty, ir_version=9, opset_imports=domains)

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        graph, names = self._model.graph, []
        for one in inputs:
            names.append(one if isinstance(one, str) else f"constant{len(graph.initializer)}")
            if not isinstance(one, str):
                graph.initializer.append(numpy_helper.from_array(one, names[-1]))
        output, domain = f"node{len(graph.node)}", "com.microsoft" if kind in FUSED else ""
        graph.node.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def embed(self, name: str, ids: str) -> str:
        table, scale = _quantised(self._tensor(f"{name}.weight"), 127)
        rows = self.op("Cast", self.op("Gather", table, ids), to=onnx.TensorProto.FLOAT)
        return self.op("Mul", rows, self.op("Gather", scale[:, None], ids))

    def linear(self, x: str, name: str) -> str:
        """Each token is scaled by itself, since a few have values far above the others'."""
        weight, scale = _quantised(self._tensor(f"{name}.weight"), WEIGHT_LEVELS)
        peak = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, peak), weight.T, scale)
        return self.op("Add", self.op("Mul", product, peak), self._tensor(f"{name}.bias"))

    def exact_linear(self, x: str, name: str) -> str:
        product = self.op("MatMul", x, self._tensor(f"{name}.weight").T)
        return self.op("Add", product, self._tensor(f"{name}.bias"))

    def normalise(self, x: str, skipped: str, name: str) -> str:
        weight, bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
        return self.op("SkipLayerNormalization", x, skipped, weight, bias, epsilon=self._epsilon)

    def save(self, output: str, target: Path) -> None:
        logits = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        self._model.graph.output.append(logits)
        onnx.save(self._model, target)

    def _tensor(self, name: str) -> NDArray[np.float32]:
        """The file is opened anew, so that its pages do not add up in memory."""
        with safe_open(self._weights, "numpy") as file:
            tensor: NDArray[np.float32] = file.get_tensor(name)
        return tensor
