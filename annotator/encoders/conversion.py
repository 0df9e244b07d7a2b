"""The child process that turns a downloaded network into the files that `ConvertedTowers` runs."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
from safetensors import safe_open

from annotator.arrays import Floats
from annotator.encoders.clip import Clip
from annotator.encoders.converted import PICTURE_TOWER, TEXT_TOWER, TOKENIZER, TRAITS
from annotator.encoders.graph import Graph
from annotator.encoders.siglip import Siglip
from annotator.encoders.sources import BUILT_IN, first_line, weights_pattern
from annotator.encoders.targets import Target
from annotator.encoders.tokenizer import read_tokenizer
from annotator.errors import ThemetagError

NETWORKS: dict[str, type[Clip | Siglip]] = {"clip": Clip, "siglip2": Siglip}


def build(name: str, download: Path, target: Target, folder: Path) -> None:
    """Write the towers, tokenizer and traits of one of NETWORKS into a new folder. This needs no torch."""
    (weights,) = download.glob(weights_pattern(download))

    def tensor(key: str) -> Floats:
        # Opened anew each time, so that the pages that were read do not stay in memory.
        with safe_open(weights, "numpy") as file:
            return file.get_tensor(key)

    network, traits = NETWORKS[name](tensor), BUILT_IN[name].traits
    assert traits is not None
    folder.mkdir()
    (folder / TRAITS).write_text(json.dumps(asdict(traits)))

    def write_picture_tower() -> None:
        graph = Graph(folder / PICTURE_TOWER, target)
        pixels = np.zeros((target.batch, traits.side, traits.side, 3), np.uint8)
        free_axes = [] if target.is_gpu else [0]
        graph.save(pixels, free_axes, [graph("Flatten", network.picture_tower(graph), axis=2)])

    if target.is_gpu:
        write_picture_tower()
        return
    with ThreadPoolExecutor(1) as pool:
        pictures, texts = pool.submit(write_picture_tower), Graph(folder / TEXT_TOWER, target)
        texts.save(np.zeros((1, 1), np.int64), [0, 1], [texts("Flatten", network.text_tower(texts))])
        read_tokenizer(download, network.context, network.pad_id).save(str(folder / TOKENIZER), pretty=False)
        pictures.result()


def main(graph: str, place: str, target: str, folder: str) -> None:
    """On failure, the last line on standard error is the message that the parent shows."""
    try:
        if graph:
            build(graph, Path(place), Target(target), Path(folder))
        else:
            from annotator.encoders.export import export
            from annotator.encoders.networks import load_network

            export(load_network(place), Target(target), Path(folder))
    except ThemetagError as error:
        sys.exit(str(error))
    except Exception as error:
        # torch's exporter wraps the cause in a coloured appeal for a bug report.
        cause = error.__cause__ or error
        other = "Delete that folder, and it will be downloaded again" if graph else "Choose another encoder"
        way_out = "Check the free disk space" if isinstance(cause, OSError) else other
        sys.exit(f"Cannot convert the encoder {place} ({first_line(cause)}). {way_out}")


if __name__ == "__main__":
    main(*sys.argv[1:])
