"""The pictures on which the zero-shot scorer is fitted and measured.

Public keywords leave out most of what a picture shows, so they cannot tell how often a tag is right.
The two CSV files here are model-labelled: for each picture, the built-in words that it plainly shows.
"""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from annotator.arrays import Flags, Floats, Ints
from annotator.cache import cache_folder
from annotator.encoders import load_encoder
from annotator.pictures.decode import read_picture
from annotator.words.vocabulary import built_in_vocabulary
from benchmarks.datasets import data_folder, examples_with_regions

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


@dataclass(frozen=True)
class Labelled:
    features: Floats
    regions: Ints
    words: tuple[str, ...]
    truth: Flags
    """(pictures, words)"""

    def first(self, count: int) -> "Labelled":
        return Labelled(self.features[:count], self.regions[:count], self.words, self.truth[:count])


@cache
def model_labelled(name: str, encoder: str) -> Labelled:
    """`labelled`, encoded. It is kept in the cache folder."""
    pictures, truth = labelled(name)
    kept = cache_folder() / "benchmarks" / f"first-{name}-{encoder}-regions.npz"
    if not kept.exists():
        features, regions = zip(*map(load_encoder(encoder).encode_with_regions, pictures), strict=True)
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, features=features, regions=regions)
    with np.load(kept) as stored:
        return Labelled(stored["features"], stored["regions"], built_in_vocabulary().words, truth)


@cache
def public(dataset: str, split: str, encoder: str) -> Labelled:
    """A split with people's labels."""
    pictures = examples_with_regions(dataset, split, encoder)
    words = tuple(sorted({word for picture in pictures for word in picture.words}))
    truth = np.array([[word in picture.words for word in words] for picture in pictures])
    features, regions = zip(*((picture.features, picture.regions) for picture in pictures), strict=True)
    return Labelled(np.array(features), np.array(regions), words, truth)


def likely_words(random: np.random.Generator, truth: Flags, count: int) -> Ints:
    """Columns of words such as users choose, who lean to what their pictures show."""
    appeal = np.sqrt(1 + truth.sum(axis=0))
    return random.choice(len(appeal), count, replace=False, p=appeal / appeal.sum())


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
