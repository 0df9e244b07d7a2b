"""Times each encoder on one core, and measures how close eight bits come to torch at full precision.

python -m benchmarks.encoders clip siglip2 fc7
"""

import argparse
import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
from PIL import Image

from annotator.arrays import Floats, unit
from annotator.encoders import load_encoder
from annotator.encoders.networks import load_network
from annotator.encoders.sources import fetch, find_source
from annotator.progress import silent
from benchmarks.datasets import data_folder, heading, print_cpu, row


def timed(encode: Callable[[Sequence], Floats], items: Sequence) -> tuple[Floats, float]:
    """The features, and the CPU milliseconds for each item once the network is loaded."""
    encode(items[:1])
    start = time.process_time()
    features = unit(encode(items))
    return features, 1000 * (time.process_time() - start) / len(items)


def compare(title: str, ours: Callable, reference: Callable, items: Sequence) -> None:
    (features, milliseconds), (exact, torch_milliseconds) = timed(ours, items), timed(reference, items)
    cosines = (features * exact).sum(axis=1)
    row(
        title,
        f"{milliseconds:.1f}",
        f"{torch_milliseconds:.1f}",
        f"{cosines.mean():.4f}",
        f"{cosines.min():.4f}",
    )


def measure(name: str, photos: Sequence[Image.Image], texts: Sequence[str]) -> None:
    encoder = load_encoder(name)
    network = load_network(fetch(find_source(name), silent))
    squares = [photo.resize((encoder.side, encoder.side), Image.Resampling.BICUBIC) for photo in photos]
    compare(
        f"`{name}`, a picture", encoder.encode, lambda batch: network.encode_image(np.stack(batch)), squares
    )
    if encoder.reads_text:

        def read(batch: Sequence[str]) -> Floats:
            return np.concatenate([network.encode_text(np.array([network.tokenize(text)])) for text in batch])

        compare(f"`{name}`, a text", encoder.encode_text, read, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoders", nargs="+")
    parser.add_argument("--count", type=int, default=60, help="of pictures, and of texts")
    options = parser.parse_args()
    print_cpu()
    data = data_folder()
    photos = [Image.open(path).convert("RGB") for path in sorted(data.glob("photos/*.jpg"))[: options.count]]
    words = (data / "corel5k" / "vocabulary.txt").read_text(encoding="utf-8").split()[: options.count]
    torch.set_num_threads(1)
    heading("Encoder", "CPU ms", "torch, CPU ms", "Mean cosine", "Least cosine")
    for name in options.encoders:
        measure(name, photos, [f"a photo of {word}." for word in words])


if __name__ == "__main__":
    main()
