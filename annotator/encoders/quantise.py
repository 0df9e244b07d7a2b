"""Eight-bit matrix products for a transformer."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

BLOCK = 128


def quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    """Replace each product with a constant matrix by one in blocks of eight-bit numbers."""
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in constants:
            weights = numpy_helper.to_array(constants[node.input[1]])
            if weights.ndim != 2 or len(weights) % BLOCK:
                continue
            rows, columns = weights.shape
            blocks = weights.T.reshape(columns, -1, BLOCK)
            scales = np.abs(blocks).max(axis=2) / 127 + 1e-12
            name = node.input[1]
            levels = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
            constants[name].CopyFrom(numpy_helper.from_array(levels, name))
            graph.initializer.append(numpy_helper.from_array(scales, f"{name}/scales"))
            shape = {"K": rows, "N": columns, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
            inputs = [*node.input, f"{name}/scales"]
            node.CopyFrom(
                helper.make_node("MatMulNBits", inputs, node.output, domain="com.microsoft", **shape)
            )
    del graph.value_info[:]
    return model
