"""Builds an ONNX graph, writing each weight to disk as it comes, so that no network is in memory whole."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from annotator.arrays import Floats
from annotator.encoders import quantise
from annotator.encoders.targets import Target

OPSETS = {"": 20, "com.microsoft": 1}
IR_VERSION = 10
PAGE = 4096
"""Smaller tensors stay in the graph's file. Larger ones start on a page of the weights' file, and are
memory-mapped: of a table of tokens, only the rows in use are read."""


class Graph:
    """Values are known by their names, which the methods take and return."""

    def __init__(self, path: Path, target: Target) -> None:
        self.target = target
        self.quantised = target is Target.INT8
        self._is_half = target is Target.GPU_FLOAT16
        self.float_type = TensorProto.FLOAT16 if self._is_half else TensorProto.FLOAT
        self._path, self._weights = path, path.with_suffix(".weights")
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: dict[str, TensorProto] = {}
        self._numbers = count()
        self._in_bytes: set[str] = set()

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node with one output. An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{operator}/{next(self._numbers)}"
        self.add(helper.make_node(operator, names, [output], **attributes))
        return output

    def add(self, *nodes: onnx.NodeProto) -> None:
        self._nodes += nodes

    def constant(self, value: Any, name: str = "") -> str:
        name = name or f"constant/{next(self._numbers)}"
        array = np.asarray(value, np.float32 if isinstance(value, float) else None, order="C")
        if self._is_half and array.dtype == np.float32:
            array = array.astype(np.float16)
        if array.nbytes < PAGE:
            self._tensors[name] = numpy_helper.from_array(array, name)
            return name
        with self._weights.open("ab") as file:
            file.write(bytes(-file.tell() % PAGE))
            place = {"location": self._weights.name, "offset": file.tell(), "length": array.nbytes}
            file.write(array.data)
        self._tensors[name] = TensorProto(
            name=name,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            dims=array.shape,
            data_location=TensorProto.EXTERNAL,
            external_data=[onnx.StringStringEntryProto(key=k, value=str(v)) for k, v in place.items()],
        )
        return name

    def product(self, x: str, weights: Floats) -> str:
        """x @ weights, in eight bits if the graph is quantised and the matrix has a shape that allows it."""
        if not self.quantised or len(weights) % quantise.MIXED_CHANNELS:
            return self("MatMul", x, weights)
        if not self._in_bytes:
            for name, value in quantise.SHARED.items():
                self.constant(value, name)
        if x not in self._in_bytes:  # Queries, keys and values share theirs.
            self._in_bytes.add(x)
            self.add(*quantise.quantise_tokens(x))
        levels, steps = map(self.constant, quantise.quantise_weights(quantise.mixed(weights)))
        output = f"product/{next(self._numbers)}"
        self.add(*quantise.multiply(x, levels, steps, output))
        return output

    def save(self, example: np.ndarray, free_axes: Sequence[int], outputs: Sequence[str]) -> None:
        """The value named "input" is the graph's input: an array like `example`."""
        shape = [f"axis{axis}" if axis in free_axes else size for axis, size in enumerate(example.shape)]
        if self._is_half:
            outputs = [self("Cast", name, to=TensorProto.FLOAT) for name in outputs]
        graph = helper.make_graph(
            self._nodes,
            self._path.stem,
            [helper.make_tensor_value_info("input", helper.np_dtype_to_tensor_dtype(example.dtype), shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            list(self._tensors.values()),
        )
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION), self._path)
