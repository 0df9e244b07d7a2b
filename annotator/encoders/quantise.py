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
ZERO = np.uint8(128)
HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5)
MIXER = (HADAMARD / np.sqrt(MIXED_CHANNELS)).astype(np.float32)
SHARED = {
    "int8/mixer": MIXER,
    "int8/groups": np.array([-1, MIXED_CHANNELS]),
    "int8/last_axis": np.array([-1]),
    "int8/flat": np.array([-1]),
    "int8/tiny": np.array(1e-12, np.float32),
    "int8/step": np.array(1 / LEVELS, np.float32),
    "int8/zero": np.array(ZERO),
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
        # Unlike Abs and Div, these steps write no further copy of the tokens.
        node("ReduceMax", [f"{x}/mixed", "int8/last_axis"], [f"{x}/highest"]),
        node("ReduceMin", [f"{x}/mixed", "int8/last_axis"], [f"{x}/lowest"]),
        node("Neg", [f"{x}/lowest"], [f"{x}/deepest"]),
        node("Max", [f"{x}/highest", f"{x}/deepest", "int8/tiny"], [f"{x}/scale"]),
        node("Reshape", [f"{x}/scale", "int8/flat"], [f"{x}/scales"]),
        node("Mul", [f"{x}/scales", "int8/step"], [f"{x}/steps"]),
        node("Shape", [f"{x}/steps"], [f"{x}/count"]),
        node("Expand", ["int8/zero", f"{x}/count"], [f"{x}/zeros"]),
        node("Flatten", [f"{x}/mixed"], [f"{x}/rows"], axis=-1),
        node("QuantizeLinear", [f"{x}/rows", f"{x}/steps", f"{x}/zeros"], [f"{x}/row_levels"], axis=0),
        node("Reshape", [f"{x}/row_levels", f"{x}/shape"], [f"{x}/levels"]),
    ]


def multiply(x: str, levels: str, steps: str, y: str) -> list["NodeProto"]:
    from onnx import helper

    operands = [f"{x}/levels", levels, "int8/step", steps, "int8/zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", operands, [f"{y}/scaled"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{y}/scaled", f"{x}/scale"], [y]),
    ]
