"""The child process that turns a torch network into the files that `ConvertedTowers` runs."""

import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import onnx
import onnxruntime
import torch

from annotator.encoders.converted import PICTURE_TOWER, TEXT_TOWER, TOKENIZER, TRAITS
from annotator.encoders.networks import SAMPLE_TEXT, Network, Tower, load_network
from annotator.encoders.quantise import quantise
from annotator.encoders.sources import first_line
from annotator.errors import ThemetagError


def convert(network: Network, quantised: bool, folder: Path) -> None:
    """Write the network's towers, tokenizer and traits into a new folder."""
    folder.mkdir()
    (folder / TRAITS).write_text(json.dumps(asdict(network.traits)))
    pixels = torch.zeros(1, network.side, network.side, 3, dtype=torch.uint8)
    _write_tower(network.picture_tower, pixels, {}, quantised, folder / PICTURE_TOWER)
    if network.text_tower and network.tokenizer:
        network.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        tokens = torch.tensor([network.tokenize(SAMPLE_TEXT)] * 2)
        free_axes = {0: "texts"} if network.tokenizer.padding else {0: "texts", 1: "tokens"}
        _write_tower(network.text_tower, tokens, free_axes, quantised, folder / TEXT_TOWER)


def _write_tower(
    tower: Tower, example: torch.Tensor, free_axes: dict[int, str], quantised: bool, path: Path
) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        exported = Path(scratch, "exported.onnx")
        torch.onnx.export(
            tower,
            (example,),
            exported,
            input_names=["input"],
            dynamic_shapes=(free_axes,),
            opset_version=20,
            dynamo=True,
            verbose=False,
        )
        model = _with_constants_folded(exported)
    if quantised:
        model = quantise(model)
    # Weights in a file of their own are memory-mapped: of a table of tokens, only the rows in use are read.
    weights = path.with_suffix(".weights")
    onnx.save(model, path, save_as_external_data=True, location=weights.name)
    shutil.copymode(path, weights)  # onnx lets only the owner read them, and a cache may be shared.


def _with_constants_folded(path: Path) -> onnx.ModelProto:
    """The exporter leaves weights behind Split and Transpose nodes, where `quantise` would miss them."""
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


def main(place: str, precision: str, folder: str) -> None:
    """On failure, the last line on standard error is the message that the parent shows."""
    try:
        convert(load_network(place), precision == "int8", Path(folder))
    except ThemetagError as error:
        sys.exit(str(error))
    except Exception as error:
        # torch's exporter wraps the cause in a coloured appeal for a bug report.
        cause = error.__cause__ or error
        way_out = "Check the free disk space" if isinstance(cause, OSError) else "Choose another encoder"
        sys.exit(f"Cannot convert the encoder {place} ({first_line(cause)}). {way_out}")


if __name__ == "__main__":
    main(*sys.argv[1:])
