"""Eight-bit matrix products for a transformer, with no calibration data and almost no loss.

Plain eight-bit quantisation fails on transformers because a few channels, and a few tokens, are far larger
than the rest and use up the range. So each product x W becomes (x H)(H' W), where H is orthogonal and
spreads every channel over its neighbours, and each token of x H gets a scale of its own at run time. That
also keeps a row's result independent of the other rows.
"""

from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from annotator.arrays import Floats, Ints

if TYPE_CHECKING:  # Scoring quantises its words, and must not wait for `onnx` to load.
    from onnx import NodeProto

MIXED_CHANNELS = 32
LEVELS = 127
HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5)
MIXER = (HADAMARD / np.sqrt(MIXED_CHANNELS)).astype(np.float32)
SHARED = {
    "int8/mixer": MIXER,
    "int8/groups": np.array([-1, MIXED_CHANNELS]),
    "int8/last_axis": np.array([-1]),
    "int8/tiny": np.array(1e-12, np.float32),
    "int8/step": np.array(1 / LEVELS, np.float32),
    "int8/zero": np.array(128, np.uint8),
}


def quantise_weights(weights: Floats) -> tuple[Ints, Floats]:
    """(inputs, outputs) weights as int8 levels and one step for each output.

    An x86 CPU without VNNI adds the products of inputs 2i and 2i + 1 in 16 bits, and saturates. The usual
    cure is seven-bit weights. Keeping each such pair's sum within range is as safe, and loses less.
    """
    pairs = weights[0::2] + weights[1::2]
    largest = np.maximum(np.abs(weights).max(axis=0), np.abs(pairs).max(axis=0))
    steps = np.maximum(largest, SHARED["int8/tiny"]) / LEVELS
    return np.rint(weights / steps).astype(np.int8), steps


def mixed(weights: Floats) -> Floats:
    return (MIXER.T @ weights.reshape(-1, MIXED_CHANNELS, weights.shape[1])).reshape(weights.shape)


def quantise_tokens(x: str) -> list["NodeProto"]:
    """Nodes that make `x/levels` and `x/scale`: the mixed tokens as bytes, and each one's largest value."""
    from onnx.helper import make_node as node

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


def multiply(x: str, levels: str, steps: str, y: str) -> list["NodeProto"]:
    from onnx import helper

    operands = [f"{x}/levels", levels, "int8/step", steps, "int8/zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", operands, [f"{y}/scaled"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{y}/scaled", f"{x}/scale"], [y]),
    ]
