"""The pretrained encoders and the compact network as 8-bit ONNX graphs, made from their weights with no torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from aspiration.nets.layers import Conv, Network
from aspiration.nets.pretrained import Weights

HEAD_SIZE = 64
WEIGHT_LEVELS = 63  # without VNNI, a pair of 8-bit products must fit in 16 bits
RUNTIME = "com.microsoft"  # onnxruntime's own fused operators
WAV2VEC2_STRIDES = (5, 2, 2, 2, 2, 2, 2)


def _in_8_bits(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its levels, and each column's scale and zero point."""
    scales = np.abs(matrix).max(axis=0) / WEIGHT_LEVELS + np.float32(1e-12)
    return np.round(matrix / scales).astype(np.int8), scales, np.zeros(len(scales), np.int8)


class _Graph:
    """Each method adds nodes and returns the name of their output. Tensors are (1, frames, channels)."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self.node_with_outputs(1, operator, *inputs, **attributes)[0]

    def node_with_outputs(self, count: int, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> list[str]:
        names = []
        for value in inputs:
            if isinstance(value, np.ndarray):
                self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
                value = self._constants[-1].name
            names.append(value)
        outputs = [f"node{len(self._nodes)}" + "'" * number for number in range(count)]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def _product(self, hidden: str, name: str, *bias: np.ndarray) -> str:
        """In 8 bits, with one scale for all of `hidden` and one for each output."""
        levels, scales, zeros = _in_8_bits(self.weights[f"{name}.weight"].T)
        return self.node("DynamicQuantizeMatMul", hidden, levels, scales, zeros, *bias, domain=RUNTIME)

    def linear(self, hidden: str, name: str) -> str:
        bias = self.weights.get(f"{name}.bias")  # whisper's keys have none
        return self._product(hidden, name) if bias is None else self._product(hidden, name, bias)

    def norm(self, hidden: str, name: str) -> str:
        return self.node("LayerNormalization", hidden, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def attention(self, hidden: str, name: str) -> str:
        heads = len(self.weights[f"{name}.q_proj.weight"]) // HEAD_SIZE
        parts = [self.linear(hidden, f"{name}.{part}_proj") for part in "qkv"]
        return self.linear(self.node("MultiHeadAttention", *parts, num_heads=heads, domain=RUNTIME), f"{name}.out_proj")

    def feed_forward(self, hidden: str, inner: str, outer: str) -> str:
        """A few frames have huge activations, so each frame is scaled by its own peak before it is rounded."""
        active = self.node("Gelu", self.linear(hidden, inner))
        peaks = self.node("ReduceMax", self.node("Abs", active), np.array([2]))
        product = self._product(self.node("Div", active, peaks), outer)
        return self.node("Add", self.node("Mul", product, peaks), self.weights[f"{outer}.bias"])

    def swap(self, hidden: str) -> str:
        """Convolutions want the channels before the frames."""
        return self.node("Transpose", hidden, perm=[0, 2, 1])

    def serialised(self, layers: Sequence[str]) -> bytes:
        """The graph's output is the given layers side by side."""
        output = self.node("Concat", *layers, axis=2)
        ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in ("inputs", output)]
        graph = helper.make_graph(self._nodes, "encoder", ends[0], ends[1], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()


def network_graph(network: Network) -> bytes:
    """The log softmax of one without strides."""
    graph, hidden = _Graph({}), "inputs"
    for number, (layer, weight, bias) in enumerate(zip(network.layers, network.weights, network.biases, strict=True)):
        outputs = _convolution(graph, hidden, layer, weight, bias)
        if number < len(network.layers) - 1:
            outputs = graph.node("Relu", outputs)
            if len(weight) == layer.kernel * layer.channels:
                outputs = graph.node("Add", outputs, hidden)
        hidden = outputs
    return graph.serialised([graph.node("LogSoftmax", hidden)])


def _convolution(graph: _Graph, hidden: str, layer: Conv, weight: np.ndarray, bias: np.ndarray) -> str:
    """The input is rounded before it is copied for each tap."""
    rounded, scale, zero = graph.node_with_outputs(3, "DynamicQuantizeLinear", hidden)
    taps = _taps_side_by_side(graph, rounded, layer, zero)
    levels, scales, zeros = _in_8_bits(weight)
    return graph.node("MatMulIntegerToFloat", taps, levels, scale, scales, zero, zeros, bias, domain=RUNTIME)


def _taps_side_by_side(graph: _Graph, hidden: str, layer: Conv, padding: str) -> str:
    """So that a convolution is one product."""
    if layer.kernel == 1:
        return hidden
    reach = layer.kernel // 2 * layer.dilation
    padded = graph.node("Pad", hidden, np.array([0, reach, 0, 0, reach, 0]), padding)
    taps = []
    for first in range(0, 2 * reach + 1, layer.dilation):
        last = first - 2 * reach or np.iinfo(np.int64).max  # counted back from the end
        taps.append(graph.node("Slice", padded, np.array([first]), np.array([last]), np.array([1])))
    return graph.node("Concat", *taps, axis=2)


def whisper_graph(weights: Weights, layers: Sequence[int]) -> bytes:
    """From mel bands of any length up to 30 s. Each layer's output is normalised, as a few channels dwarf the rest."""
    graph = _Graph(weights)
    hidden = graph.swap("inputs")
    for stride, name in enumerate(["conv1", "conv2"], 1):
        filters = weights[f"{name}.weight"], weights[f"{name}.bias"]
        hidden = graph.node("Gelu", graph.node("Conv", hidden, *filters, pads=[1, 1], strides=[stride]))
    hidden = graph.swap(hidden)
    frames = graph.node("Shape", hidden, start=1, end=2)
    hidden = graph.node("Add", hidden, graph.node("Slice", weights["embed_positions.weight"], np.array([0]), frames))
    outputs = []
    for number in range(max(layers)):
        name = f"layers.{number}"
        attended = graph.attention(graph.norm(hidden, f"{name}.self_attn_layer_norm"), f"{name}.self_attn")
        hidden = graph.node("Add", hidden, attended)
        fed = graph.feed_forward(graph.norm(hidden, f"{name}.final_layer_norm"), f"{name}.fc1", f"{name}.fc2")
        hidden = graph.node("Add", hidden, fed)
        outputs.append(hidden)
    ones = np.ones_like(weights["conv1.bias"])
    return graph.serialised([graph.node("LayerNormalization", outputs[number - 1], ones) for number in layers])


def wav2vec2_graph(weights: Weights, layers: Sequence[int]) -> bytes:
    """From samples of unit variance."""
    graph = _Graph(weights)
    hidden = graph.swap("inputs")
    for number, stride in enumerate(WAV2VEC2_STRIDES):
        name = f"feature_extractor.conv_layers.{number}"
        hidden = graph.node("Conv", hidden, weights[f"{name}.conv.weight"], strides=[stride])
        if number == 0:
            gain, bias = weights[f"{name}.layer_norm.weight"], weights[f"{name}.layer_norm.bias"]
            hidden = graph.node("InstanceNormalization", hidden, gain, bias)
        hidden = graph.node("Gelu", hidden)
    hidden = graph.norm(graph.swap(hidden), "feature_projection.layer_norm")
    hidden = graph.node("MatMul", hidden, weights["feature_projection.projection.weight"].T)
    hidden = graph.node("Add", hidden, weights["feature_projection.projection.bias"])
    hidden = graph.norm(graph.node("Add", hidden, _wav2vec2_positions(graph, hidden)), "encoder.layer_norm")
    outputs = []
    for number in range(max(layers)):
        name = f"encoder.layers.{number}"
        attended = graph.attention(hidden, f"{name}.attention")
        hidden = graph.norm(graph.node("Add", hidden, attended), f"{name}.layer_norm")
        fed = graph.feed_forward(hidden, f"{name}.feed_forward.intermediate_dense", f"{name}.feed_forward.output_dense")
        hidden = graph.norm(graph.node("Add", hidden, fed), f"{name}.final_layer_norm")
        outputs.append(hidden)
    return graph.serialised([outputs[number - 1] for number in layers])


def _wav2vec2_positions(graph: _Graph, hidden: str) -> str:
    """The long grouped convolution that tells frames their places. Its filter is stored as a direction and a gain."""
    direction, gain, bias = (
        graph.weights[f"encoder.pos_conv_embed.conv.{n}"] for n in ("weight_v", "weight_g", "bias")
    )
    taps = gain * direction / np.sqrt(np.square(direction).sum(axis=(0, 1)))
    outputs, inputs, size = taps.shape
    filtered = graph.node(
        "Conv", graph.swap(hidden), taps, bias, group=outputs // inputs, pads=[size // 2, size // 2 - 1]
    )
    return graph.swap(graph.node("Gelu", filtered))
