"""What benchmarks share: the public data sets as examples, and tables in Markdown."""

import argparse
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import unit
from annotator.cache import cache_folder
from annotator.encoders import load_encoder
from annotator.encoders.pipeline import encode_files
from annotator.examples import Example
from annotator.labels import read_labels
from annotator.sparse.tables import word_table
from annotator.words.vocabulary import Vocabulary, read_vocabulary

TEST_SPLITS = {"corel5k": "test", "flickr8k": "dev", "coco": "dev", "figures": "dev"}


def data_folder() -> Path:
    if not os.environ.get("THEMETAG_DATA"):
        raise SystemExit("Set THEMETAG_DATA to the folder of public data (see docs/benchmarks/README.md).")
    return Path(os.environ["THEMETAG_DATA"]).resolve()


@cache
def examples(dataset: str, split: str, encoder: str = "clip", published: bool = False) -> list[Example]:
    """A split's labelled pictures. Their features come from the pixels, through the product's encoder, and
    are kept in the cache folder; or, if `published`, they are the data folder's float32 ones."""
    rows = [
        row
        for row in read_labels(data_folder() / dataset / f"{split}.csv").rows
        if row.keywords or row.captions
    ]
    kept = cache_folder() / "benchmarks" / f"{dataset}-{encoder}.npz"
    file = data_folder() / "features" / kept.name if published else kept
    features = {}
    if published or file.exists():
        with np.load(file) as stored:
            features = dict(zip(stored["paths"].tolist(), unit(stored["features"]), strict=True))
    if missing := [row for row in rows if row.named not in features]:
        encoded = encode_files(load_encoder(encoder), (row.path for row in missing))
        features |= {row.named: each.features for row, each in zip(missing, encoded, strict=True)}
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, paths=list(features), features=list(features.values()))
    return [Example(row.named, features[row.named], row.keywords) for row in rows]


@cache
def examples_with_regions(dataset: str, split: str, encoder: str = "clip") -> list[Example]:
    """As `examples`, with the regions that the product would have. They are kept in the cache folder too."""
    if load_encoder(encoder).grid is None:
        return examples(dataset, split, encoder)
    rows = [row for row in read_labels(data_folder() / dataset / f"{split}.csv").rows if row.keywords]
    kept = cache_folder() / "benchmarks" / f"{dataset}-{split}-{encoder}-regions.npz"
    if not kept.exists():
        encoded = list(encode_files(load_encoder(encoder), (row.path for row in rows)))
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, features=[e.features for e in encoded], regions=[e.regions for e in encoded])
    with np.load(kept) as stored:
        each = zip(rows, stored["features"], stored["regions"], strict=True)
        return [Example(row.named, features, row.keywords, regions=parts) for row, features, parts in each]


def vocabulary(dataset: str) -> Vocabulary:
    return read_vocabulary(data_folder() / dataset / "vocabulary.txt")


def keywords(name: str) -> list[tuple[str, ...]]:
    """The training rows of a data set of which there are only labels."""
    return [row.keywords for row in read_labels(data_folder() / "labels" / f"{name}_train.csv").missing]


def keyword_table(name: str) -> csr_array:
    rows = keywords(name)
    number = {word: i for i, word in enumerate(sorted({word for row in rows for word in row}))}
    return word_table(([number[word] for word in row] for row in rows), len(number))


class Mute:
    """An encoder's features without its text side."""

    reads_text = multilingual = False

    def __init__(self, name: str = "clip") -> None:
        self.name, self.dimensions = name, load_encoder(name).dimensions


def run_parts(description: str, *parts: Callable[[], None]) -> None:
    """Run the parts that the command line names, or all."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(by_name), help=", ".join(by_name))
    for name in parser.parse_args().parts:
        by_name[name]()


def folds(pictures: list[Example], count: int = 5) -> list[tuple[list[Example], list[Example]]]:
    """Seeded (training, held-out) splits."""
    shuffled = [pictures[i] for i in np.random.default_rng(0).permutation(len(pictures))]
    return [([p for i, p in enumerate(shuffled) if i % count != k], shuffled[k::count]) for k in range(count)]


def reworded(
    pictures: Iterable[Example], reword: Callable[[tuple[str, ...]], Iterable[str]]
) -> list[Example]:
    return [replace(picture, words=tuple(reword(picture.words))) for picture in pictures]


def print_cpu() -> None:
    """With the instructions that decide how fast eight-bit products are."""
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

    features = get_host_cpu_features()
    names = ("avx2", "avx512f", "avxvnni", "avx512vnni", "amx-int8", "dotprod", "i8mm")
    print(f"CPU: {get_host_cpu_name()}, with {', '.join(name for name in names if features.get(name))}")


def heading(title: str, *columns: str) -> None:
    print(f"\n| {' | '.join((title, *columns))} |\n{'|---' * (1 + len(columns))}|", flush=True)


def row(*cells: object) -> None:
    """Floats are shares, and are printed as percentages."""
    print(
        f"| {' | '.join(f'{100 * c:.1f}' if isinstance(c, float) else str(c) for c in cells)} |", flush=True
    )
