"""The pictures on which the zero-shot scorer is fitted and measured.

Public keywords leave out most of what a picture shows, so they cannot tell how often a tag is right.
The two CSV files here are model-labelled: for each picture, the built-in words that it plainly shows.
"""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from annotator.arrays import Flags
from annotator.pictures.decode import read_picture
from annotator.words.vocabulary import built_in_vocabulary
from benchmarks.datasets import data_folder

SIDE = 224


def labelled(name: str) -> tuple[list[Image.Image], Flags]:
    """The pictures of `training` or `photos`, and (pictures, built-in words): what each shows."""
    vocabulary = built_in_vocabulary()
    with Path(__file__).with_name(f"first_run_{name}.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    truth = np.zeros((len(rows), len(vocabulary.words)), bool)
    for row, shown in zip(rows, truth, strict=True):
        for word in row["keywords"].split(";"):
            shown[[vocabulary.words.index(each) for each in (word, *vocabulary.broader(word))]] = True
    return [read_picture(data_folder() / row["path"], SIDE).image for row in rows], truth


def blanks(photos: Sequence[Image.Image], seed: int) -> Iterator[Image.Image]:
    """For each photo four pictures of nothing: one colour, a gradient, noise, and the photo blurred away."""
    random = np.random.default_rng(seed)
    for photo in photos:
        grey, colour, other = [random.choice([0, 128, 255])] * 3, *random.integers(0, 256, (2, 3))
        plain = tuple(map(int, grey if random.random() < 0.3 else colour))
        yield Image.new("RGB", (SIDE, SIDE), plain)
        ramp = Image.linear_gradient("L") if random.random() < 0.7 else Image.radial_gradient("L")
        yield ImageOps.colorize(ramp.rotate(90 * random.integers(4)), plain, tuple(map(int, other)))
        side, channels = random.choice([64, SIDE, 640]), random.choice([1, 3])
        noise = random.normal(grey, random.choice([8, 40, 100]), (side, side, 3))[..., :channels]
        yield Image.fromarray(noise.clip(0, 255).astype(np.uint8).squeeze()).convert("RGB")
        yield photo.filter(ImageFilter.GaussianBlur(max(photo.size) * random.uniform(0.04, 0.1)))


def gibberish(count: int, seed: int) -> list[str]:
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list(ascii_lowercase), random.integers(4, 11))) for _ in range(count)]
