"""How often an edited photo is known again by its pixels, and how often another photo is taken for it.

python -m benchmarks.edits [--pictures 60]
"""

import argparse
import os
import time
from collections.abc import Callable
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from annotator.pictures.alignment import SAME, correlations
from annotator.pictures.thumbnail import thumbnail

RANDOM = np.random.default_rng(0)


def cropped(picture: Image.Image, width: float, height: float) -> Image.Image:
    left, top = RANDOM.uniform(0, 1 - width), RANDOM.uniform(0, 1 - height)
    return picture.crop(tuple(np.multiply((left, top, left + width, top + height), picture.size * 2)))


def straightened(picture: Image.Image) -> Image.Image:
    turned = picture.rotate(RANDOM.uniform(-8, 8), Image.Resampling.BICUBIC)
    return turned.crop(tuple(np.multiply((0.1, 0.1, 0.9, 0.9), picture.size * 2)))


EDITS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "Cropped to 80% of each side": lambda picture: cropped(picture, 0.8, 0.8),
    "Cropped to 60%": lambda picture: cropped(picture, 0.6, 0.6),
    "Cropped to 40%": lambda picture: cropped(picture, 0.4, 0.4),
    "Cropped to half its width": lambda picture: cropped(picture, 0.5, 1),
    "Straightened by up to 8 degrees": straightened,
    "Straightened, cropped, grey and brighter": lambda picture: ImageEnhance.Brightness(
        cropped(straightened(picture), 0.8, 0.8).convert("L")
    ).enhance(1.3),
}


def best(one: Image.Image, other: Image.Image) -> float:
    """Of the thumbnails, which are what a library keeps. It stops at a match, as a library does."""
    found = 0.0
    for correlation in correlations(*(Image.open(BytesIO(thumbnail(each))) for each in (one, other))):
        if (found := max(found, correlation)) >= SAME:
            break
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=60)
    count = parser.parse_args().pictures
    data = Path(os.environ["THEMETAG_DATA"])

    def load(folder: str) -> list[Image.Image]:
        paths = sorted(
            path for path in (data / folder).rglob("*") if path.suffix in (".jpg", ".jpeg", ".png", ".webp")
        )
        return [Image.open(path).convert("RGB") for path in paths[:count]]

    photos = load("photos")
    trials = {name: [(photo, edit(photo)) for photo in photos] for name, edit in EDITS.items()}
    trials |= {f"The next picture in {name}": list(pairwise(load(name))) for name in ("corel5k", "figures")}
    for name, pairs in trials.items():
        start = time.process_time()
        found = np.array([best(*pair) for pair in pairs])
        each = 1000 * (time.process_time() - start) / len(pairs)
        print(f"{name}: {np.sum(found >= SAME)} of {len(pairs)}", end="; ")
        print(f"correlation {found.min():.2f} to {found.max():.2f}; {each:.0f} ms of CPU a pair")


if __name__ == "__main__":
    main()
