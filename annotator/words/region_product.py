"""The products of a picture's regions with many texts, in eight bits.

In floats they cost more than all the rest of a picture's scoring. ONNX Runtime, which the encoder has loaded
already, does them five times as fast, and exactly alike on every CPU. The graph is one node. It ships as a
file, because importing `onnx` takes longer than tagging a picture: `python -m annotator.words.region_product`
writes it.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.encoders.quantise import ZERO, quantise_weights

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

GRAPH_FILE = Path(__file__).with_suffix(".onnx")


class RegionProduct:
    def __init__(self, directions: Floats) -> None:
        levels, self._steps = quantise_weights(directions.T)
        self._levels = np.ascontiguousarray(levels)

    def cosines(self, regions: Ints, scale: float = 1) -> Floats:
        """(regions, directions), times `scale`. A cosine is off by about 0.0006."""
        regions = np.asarray(regions, np.int8)
        inputs = {"regions": regions.view(np.uint8) ^ ZERO, "levels": self._levels, "steps": self._steps}
        [products] = _session().run(None, inputs)
        rows = regions.astype(np.float32)
        products *= (np.float32(scale) / np.sqrt(np.maximum(np.vecdot(rows, rows), 1)))[:, None]
        return products


@cache
def _session() -> "InferenceSession":
    from annotator.encoders.converted import open_session

    return open_session(GRAPH_FILE)


def graph() -> bytes:
    from onnx import TensorProto, helper

    from annotator.encoders.graph import IR_VERSION, OPSETS

    types = {"regions": TensorProto.UINT8, "levels": TensorProto.INT8, "steps": TensorProto.FLOAT}
    operands = ["regions", "levels", "one", "steps", "zero"]
    nodes = helper.make_graph(
        [helper.make_node("MatMulIntegerToFloat", operands, ["products"], domain="com.microsoft")],
        GRAPH_FILE.stem,
        [helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()],
        [helper.make_tensor_value_info("products", TensorProto.FLOAT, None)],
        [
            helper.make_tensor("one", TensorProto.FLOAT, [], [1]),
            helper.make_tensor("zero", TensorProto.UINT8, [], [int(ZERO)]),
        ],
    )
    opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
    return helper.make_model(nodes, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()


if __name__ == "__main__":
    GRAPH_FILE.write_bytes(graph())
