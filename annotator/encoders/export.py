"""Any network that torch can run, exported to the files that `ConvertedTowers` runs."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import onnx
import onnxruntime
import torch

from annotator.encoders.converted import PICTURE_TOWER, TEXT_TOWER, TOKENIZER, TRAITS
from annotator.encoders.graph import OPSETS, Graph
from annotator.encoders.networks import SAMPLE_TEXT, Network, Tower
from annotator.encoders.targets import Target


def export(network: Network, target: Target, folder: Path) -> None:
    """Write the network's towers, tokenizer and traits into a new folder."""
    folder.mkdir()
    (folder / TRAITS).write_text(json.dumps(asdict(network.traits)))
    pixels = torch.zeros(target.batch, network.side, network.side, 3, dtype=torch.uint8)
    _write_tower(network.picture_tower, pixels, {}, target, folder / PICTURE_TOWER)
    if network.text_tower and network.tokenizer and not target.is_gpu:
        network.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        tokens = torch.tensor([network.tokenize(SAMPLE_TEXT)] * 2)
        free_axes = {0: "texts"} if network.tokenizer.padding else {0: "texts", 1: "tokens"}
        _write_tower(network.text_tower, tokens, free_axes, target, folder / TEXT_TOWER)


def _write_tower(
    tower: Tower, example: torch.Tensor, free_axes: dict[int, str], target: Target, path: Path
) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        exported = Path(scratch, "exported.onnx")
        torch.onnx.export(
            tower,
            (example,),
            exported,
            input_names=["input"],
            dynamic_shapes=(free_axes,),
            opset_version=OPSETS[""],
            dynamo=True,
            verbose=False,
        )
        model = _with_constants_folded(exported)
    graph = Graph(path, target)
    _copy(model.graph, graph)
    graph.save(example.numpy(), list(free_axes), [output.name for output in model.graph.output])


def _copy(exported: onnx.GraphProto, graph: Graph) -> None:
    """Products by constant matrices go through `Graph.product`. Convolutions stay as they are."""
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in exported.initializer}
    used = set()
    for node in exported.node:
        weights = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if weights is not None and weights.ndim == 2:
            used.add(node.input[0])
            graph.add(onnx.helper.make_node("Identity", [graph.product(node.input[0], weights)], node.output))
        else:
            used.update(node.input)
            graph.add(node)
    for name in sorted(used & constants.keys()):
        graph.constant(constants[name], name)


def _with_constants_folded(path: Path) -> onnx.ModelProto:
    """The exporter leaves weights behind Split and Transpose nodes, where they would not be quantised."""
    folded = path.with_name("folded.onnx")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "folded.weights"
    )
    onnxruntime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"], disabled_optimizers=["MatMulAddFusion"]
    )
    return onnx.load(folded)
