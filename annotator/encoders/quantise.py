"""Eight-bit matrix products for a transformer, with no calibration data and almost no loss.

Plain eight-bit quantisation fails on transformers because a few channels, and a few tokens, are far larger
than the rest and use up the range. So each product x W becomes (x H)(H' W), where H is orthogonal and
spreads every channel over its neighbours, and each token of x H gets a scale of its own at run time. That
also keeps a row's result independent of the other rows.
"""

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper
from scipy.linalg import hadamard

from annotator.arrays import Floats, Ints

MIXED_CHANNELS = 32
LEVELS = 127
MIXER = (hadamard(MIXED_CHANNELS) / np.sqrt(MIXED_CHANNELS)).astype(np.float32)
SHARED = {
    "int8/mixer": MIXER,
    "int8/groups": np.array([-1, MIXED_CHANNELS]),
    "int8/last_axis": np.array([-1]),
    "int8/tiny": np.array(1e-12, np.float32),
    "int8/step": np.array(1 / LEVELS, np.float32),
    "int8/zero": np.array(128, np.uint8),
}


def quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model with its products by constant matrices done in eight bits. Convolutions stay as they are."""
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer} | SHARED
    nodes: list[NodeProto] = []
    quantised_inputs = set()
    for node in model.graph.node:
        weights = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if weights is None or weights.ndim != 2 or len(weights) % MIXED_CHANNELS:
            nodes.append(node)
            continue
        (x, w), (y,) = node.input, node.output
        if x not in quantised_inputs:  # Queries, keys and values share theirs.
            quantised_inputs.add(x)
            nodes += _quantise_tokens(x)
        constants[f"{w}/levels"], constants[f"{w}/steps"] = quantise_weights(_mixed(weights))
        nodes += _multiply(x, w, y)
    used = {name for node in nodes for name in node.input}
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items() if name in used]
    graph = helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, tensors)
    opsets = {opset.domain: opset.version for opset in model.opset_import} | {"com.microsoft": 1}
    imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=model.ir_version)


def quantise_weights(weights: Floats) -> tuple[Ints, Floats]:
    """(inputs, outputs) weights as int8 levels and one step for each output.

    An x86 CPU without VNNI adds the products of inputs 2i and 2i + 1 in 16 bits, and saturates. The usual
    cure is seven-bit weights. Keeping each such pair's sum within range is as safe, and loses less.
    """
    pairs = weights[0::2] + weights[1::2]
    largest = np.maximum(np.abs(weights).max(axis=0), np.abs(pairs).max(axis=0))
    steps = np.maximum(largest, SHARED["int8/tiny"]) / LEVELS
    return np.rint(weights / steps).astype(np.int8), steps


def _mixed(weights: Floats) -> Floats:
    return (MIXER.T @ weights.reshape(-1, MIXED_CHANNELS, weights.shape[1])).reshape(weights.shape)


def _quantise_tokens(x: str) -> list[NodeProto]:
    """Nodes that make `x/levels` and `x/scale`: the mixed tokens as bytes, and each one's largest value."""
    node = helper.make_node
    return [
        node("Shape", [x], [f"{x}/shape"]),
        node("Reshape", [x, "int8/groups"], [f"{x}/groups"]),
        node("MatMul", [f"{x}/groups", "int8/mixer"], [f"{x}/mixed_groups"]),
        node("Reshape", [f"{x}/mixed_groups", f"{x}/shape"], [f"{x}/mixed"]),
        node("Abs", [f"{x}/mixed"], [f"{x}/sizes"]),
        node("ReduceMax", [f"{x}/sizes", "int8/last_axis"], [f"{x}/largest"]),
        node("Max", [f"{x}/largest", "int8/tiny"], [f"{x}/scale"]),
        node("Div", [f"{x}/mixed", f"{x}/scale"], [f"{x}/scaled"]),
        node("QuantizeLinear", [f"{x}/scaled", "int8/step", "int8/zero"], [f"{x}/levels"]),
    ]


def _multiply(x: str, w: str, y: str) -> list[NodeProto]:
    operands = [f"{x}/levels", f"{w}/levels", "int8/step", f"{w}/steps", "int8/zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", operands, [f"{y}/scaled"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{y}/scaled", f"{x}/scale"], [y]),
    ]
