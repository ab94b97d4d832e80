"""Binds a checkpoint's weights to a lean ONNX graph: one unpadded pair in, logits and two state vectors out.

The word table stays outside the graph, relative positions are projected once, here, and the last layer's feed-forward
part runs for the first token only. An adapter's corrections are added to the weights here, so they cost nothing later.
One with `marks` makes a tagger instead: marks on the tokens go in, and a logit for each token comes out.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from groundwatch_scorers.models._tokens import MAX_TOKENS, Floats

Weights = Callable[[str], Floats]
_RUNTIME = "com.microsoft"


class Graph:
    """Plain 8-bit arithmetic breaks these models, because a few channels and tokens carry huge activations.

    So each layer's outlying channels are scaled down, and their weights up. `peaks` holds every channel's largest value
    on sample text; a graph built without them outputs the values to measure them on instead. `quantise` off gives the
    checkpoint's own arithmetic, for comparison with transformers.
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Weights,
        adapter: Mapping[str, Floats],
        peaks: Sequence[Floats] | None,
        quantise: bool = True,
    ) -> None:
        self._peaks = peaks
        self._smoothed: list[str] = []
        self._names = (f"value{number}" for number in itertools.count())
        self._config = config
        self._weights = weights
        self._adapter = adapter
        self._quantise = quantise
        self._relative = config["model_type"] == "deberta-v2"
        self._width: int = config["hidden_size"]
        self._heads: int = config["num_attention_heads"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._length = self._op("Shape", "words", start=0, end=1)

    def build(self) -> ModelProto:
        layers = self._config["num_hidden_layers"]
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, ["tokens", self._width]),
            helper.make_tensor_value_info("segments", TensorProto.INT64, ["tokens"]),
        ]
        hidden = self._embed()
        if tags := "marks" in self._adapter:
            inputs.append(helper.make_tensor_value_info("marks", TensorProto.FLOAT, ["tokens", None]))
            hidden = self._op("Gemm", "marks", self._constant(self._adapter["marks"]), hidden)
        middle = hidden
        for layer in range(layers):
            prefix = f"encoder.layer.{layer}"
            attended = self._attend(hidden, prefix)
            if layer == layers - 1 and not tags:
                attended, hidden = (self._op("Gather", value, self._ints(0)) for value in (attended, hidden))
            attended = self._linear(attended, *self._dense(f"{prefix}.attention.output.dense"))
            hidden = self._norm(self._op("Add", attended, hidden), f"{prefix}.attention.output.LayerNorm")
            hidden = self._norm(self._op("Add", self._feed(hidden, prefix), hidden), f"{prefix}.output.LayerNorm")
            if layer == layers * 2 // 3 - 1:
                middle = hidden
        if tags:
            head = (self._constant(self._adapter[name][..., :1]) for name in ("tags", "tags_bias"))
            outputs = {"logits": self._op("Gemm", hidden, *head)}
        else:
            outputs = {"logits": self._classify(hidden), "first": hidden, "middle": middle}
        if self._peaks is None:
            outputs = {f"input{number}": value for number, value in enumerate(self._smoothed)}
        self._nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "pair", inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _embed(self) -> str:
        hidden = "words"
        if self._config.get("position_biased_input", True):
            skipped = self._config["pad_token_id"] + 1 if "roberta" in self._config["model_type"] else 0
            table = self._constant(self._weights("embeddings.position_embeddings.weight")[skipped:])
            hidden = self._op("Add", hidden, self._op("Slice", table, self._ints(0), self._length))
        if kinds := self._config.get("type_vocab_size", 0):
            table = self._constant(self._weights("embeddings.token_type_embeddings.weight"))
            segments = self._op("Min", "segments", self._ints(kinds - 1))
            hidden = self._op("Add", hidden, self._op("Gather", table, segments))
        return self._norm(hidden, "embeddings.LayerNorm")

    def _attend(self, hidden: str, prefix: str) -> str:
        suffix = "_proj" if self._relative else ""
        query, key, value = (self._dense(f"{prefix}.attention.self.{n}{suffix}") for n in ("query", "key", "value"))
        scale = np.float32(1 / math.sqrt(self._width // self._heads * (3 if self._relative else 1)))
        query = (query[0] * scale, query[1] * scale)
        weight, bias = (np.concatenate(parts, axis=-1) for parts in zip(query, key, value, strict=True))
        joined = self._linear(*self._smooth(hidden, self._adapted(f"{prefix}.attention.self", weight)), bias)
        joined = self._op("Reshape", joined, self._ints(0, 3 * self._heads, -1))
        names = [next(self._names) for _ in range(3)]
        self._nodes.append(
            helper.make_node("Split", [self._op("Transpose", joined, perm=[1, 0, 2])], names, axis=0, num_outputs=3)
        )
        queries, keys, values = names
        scores = self._op("FusedMatMul", queries, keys, domain=_RUNTIME, transB=1)
        if self._relative:
            positions = self._positions()
            to_position = self._by_distance(queries, (positions @ key[0] + key[1])[::-1])
            from_position = self._by_distance(keys, positions @ query[0] + query[1])
            scores = self._op("Add", scores, to_position)
            scores = self._op("Add", scores, self._op("Transpose", from_position, perm=[0, 2, 1]))
        mixed = self._op("MatMul", self._op("Softmax", scores, axis=-1), values)
        return self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), self._ints(0, -1))

    def _positions(self) -> Floats:
        """DeBERTa's embedding of each distance from -MAX_TOKENS to MAX_TOKENS; far distances share a bucket."""
        table = self._weights("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self._epsilon)
        table = table * self._weights("encoder.LayerNorm.weight") + self._weights("encoder.LayerNorm.bias")
        buckets = self._config["position_buckets"]
        near = buckets // 2
        distance = np.arange(-MAX_TOKENS, MAX_TOKENS + 1)
        spread = np.log(np.maximum(abs(distance), near) / near) / np.log((MAX_TOKENS - 1) / near)
        bucket = np.where(abs(distance) <= near, distance, np.sign(distance) * (np.ceil(spread * (near - 1)) + near))
        rows: Floats = table[np.clip(bucket.astype(int) + buckets, 0, 2 * buckets - 1)]
        return rows

    def _by_distance(self, vectors: str, table: Floats) -> str:
        """[head, i, j] holds vector i times the table's row for j - i. Rows are shifted by reshaping, not gathered."""
        length, one, centre = self._length, self._ints(1), self._ints(MAX_TOKENS)
        stored = self._constant(table.reshape(len(table), self._heads, -1).transpose(1, 0, 2))
        double = self._op("Add", length, length)
        start = self._op("Sub", centre, length)
        near = self._op("Slice", stored, start, self._op("Add", start, self._op("Add", double, one)), one)
        flat = self._op("Reshape", self._op("FusedMatMul", vectors, near, domain=_RUNTIME, transB=1), self._ints(0, -1))
        flat = self._op("Slice", flat, length, self._op("Add", length, self._op("Mul", length, double)), one)
        shifted = self._op("Reshape", flat, self._op("Concat", self._ints(0), length, double, axis=0))
        return self._op("Slice", shifted, self._ints(0), length, self._ints(2))

    def _feed(self, hidden: str, prefix: str) -> str:
        weight, bias = self._dense(f"{prefix}.intermediate.dense")
        inner = self._op("Gelu", self._linear(*self._smooth(hidden, weight), bias))
        weight, bias = self._dense(f"{prefix}.output.dense")
        # Here the outliers are whole tokens, so each token gets its own scale.
        peak = self._op("ReduceMax", inner, self._ints(1))
        peak = self._op("Max", peak, self._constant(np.array([0.1], np.float32)))
        inner = self._op("Mul", inner, self._op("Reciprocal", peak))
        outer = self._op("Mul", self._linear(inner, weight, np.zeros_like(bias)), peak)
        return self._op("Add", outer, self._constant(bias))

    def _classify(self, first: str) -> str:
        roberta = "roberta" in self._config["model_type"]
        pooler, classifier = ("classifier.dense", "classifier.out_proj") if roberta else ("pooler.dense", "classifier")
        pooled = self._op("Gemm", first, *map(self._constant, self._dense(pooler)))
        pooled = self._op("Gelu" if self._relative else "Tanh", pooled)
        return self._op("Gemm", pooled, *map(self._constant, self._dense(classifier)))

    def _linear(self, value: str, weight: Floats, bias: Floats) -> str:
        if not self._quantise:
            return self._op("Gemm", value, self._constant(weight), self._constant(bias))
        scale = np.maximum(abs(weight).max(axis=0), 1e-8) / np.float32(127)
        parts = (np.round(weight / scale).astype(np.int8), scale, np.zeros(len(scale), np.int8), bias)
        return self._op("DynamicQuantizeMatMul", value, *map(self._constant, parts), domain=_RUNTIME)

    def _smooth(self, value: str, weight: Floats) -> tuple[str, Floats]:
        self._smoothed.append(value)
        if self._peaks is None:
            return value, weight
        peak = self._peaks[len(self._smoothed) - 1]
        excess = np.log2(np.maximum(peak / np.quantile(peak, 0.9), 1))
        scale = np.exp2(np.round(excess * 1.5) / 2).astype(np.float32)
        return self._op("Mul", value, self._constant(1 / scale)), weight * scale[:, None]

    def _norm(self, value: str, name: str) -> str:
        scale, bias = (self._constant(self._weights(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._op("LayerNormalization", value, scale, bias, epsilon=self._epsilon)

    def _dense(self, name: str) -> tuple[Floats, Floats]:
        return self._adapted(name, self._weights(f"{name}.weight").T), self._weights(f"{name}.bias")

    def _adapted(self, name: str, weight: Floats) -> Floats:
        if f"{name}.up" not in self._adapter:
            return weight
        return weight + self._adapter[f"{name}.down"] @ self._adapter[f"{name}.up"]

    @property
    def _epsilon(self) -> float:
        return float(self._config["layer_norm_eps"])

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = next(self._names)
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def _ints(self, *values: int) -> str:
        return self._constant(np.array(values, np.int64))

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name
