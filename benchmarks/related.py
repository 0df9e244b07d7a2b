"""Measures related pictures on Corel-5k: the mean Jaccard overlap of true words in the top 10.

python -m benchmarks.related           # within the test split, with a model of the training split
python -m benchmarks.related --tune    # other weights, within held-out training rows
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from heapq import nlargest
from pathlib import Path

import numpy as np

from annotator.arrays import unit
from annotator.encoders import load_encoder
from annotator.examples import Example
from annotator.labels import read_labels
from annotator.training import train
from benchmarks.search import StoredFeatures
from indexer.search.documents import Document
from indexer.search.embedded import EmbeddedIndex
from indexer.search.query import EVERYTHING
from indexer.search.related import RelatedPictures, Weights
from indexer.search.vectors import Vectors

TOP = 10
HELD_OUT = 500
FOLDS = 3
PARTS = {
    "Looks alone": Weights(0, 0, 1),
    "Themes alone": Weights(0, 1, 0),
    "Words alone": Weights(1, 0, 0),
    "All three, the default": Weights(),
}
GRID = [Weights(round(1 - t - v, 2), t, v) for t in (0, 0.1, 0.2, 0.3) for v in (0, 0.2, 0.3, 0.4, 0.5)]


def corel(split: str, encoder: str) -> list[Example]:
    data = Path(os.environ["THEMETAG_DATA"])
    stored = np.load(data / "features" / f"corel5k-{encoder}.npz")
    features = dict(zip(stored["paths"].tolist(), unit(stored["features"]), strict=True))
    rows = read_labels(data / "corel5k" / f"{split}.csv").rows
    return [Example(row.named, features[row.named], row.keywords) for row in rows if row.keywords]


@contextmanager
def library(
    training: Sequence[Example], pictures: Sequence[Example], encoder: str
) -> Iterator[RelatedPictures]:
    """The pictures as the model tags them, with none of their true words."""
    model = train(training, load_encoder(encoder))

    def document(revision: int, picture: Example) -> Document:
        annotation = model.annotate(picture.features)
        themes = {theme.id: theme.weight for theme in annotation.themes}
        return Document(picture.key, revision, datetime(2000, 1, 1), annotation.tags, themes=themes)

    with tempfile.TemporaryDirectory() as folder, closing(EmbeddedIndex(Path(folder))) as index:
        source = StoredFeatures(Path(folder, "features.sqlite"))
        index.write(source.stored((document(n, p), p.features) for n, p in enumerate(pictures, start=1)))
        yield RelatedPictures(index, Vectors(Path(folder), encoder, source))


def jaccard(one: Example, other: Example) -> float:
    return len({*one.words} & {*other.words}) / len({*one.words, *other.words})


def related_overlap(related: RelatedPictures, weights: Weights, pictures: Sequence[Example]) -> float:
    by_key = {picture.key: picture for picture in pictures}
    find = RelatedPictures(related.index, related.vectors, weights).find
    totals = [sum(jaccard(p, by_key[other.id]) for other in find(p.key, TOP, EVERYTHING)) for p in pictures]
    return float(np.mean(totals)) / TOP


def sorted_overlap(likeness: Callable[[Example, Example], float], pictures: Sequence[Example]) -> float:
    def top(picture: Example) -> list[Example]:
        return nlargest(TOP, (p for p in pictures if p is not picture), key=lambda p: likeness(picture, p))

    return float(np.mean([jaccard(picture, other) for picture in pictures for other in top(picture)]))


def report(encoder: str) -> None:
    pictures = corel("test", encoder)
    print("| Ranking | Overlap |\n|---|--:|")
    print(f"| Feature cosine | {sorted_overlap(lambda a, b: a.features @ b.features, pictures):.3f} |")
    with library(corel("train", encoder), pictures, encoder) as related:
        for name, weights in PARTS.items():
            print(f"| {name} | {related_overlap(related, weights, pictures):.3f} |")
    print(f"| The best possible | {sorted_overlap(jaccard, pictures):.3f} |")


def tune(encoder: str) -> None:
    examples = corel("train", encoder)
    shuffled = [examples[row] for row in np.random.default_rng(0).permutation(len(examples))]
    overlaps = []
    for start in range(0, FOLDS * HELD_OUT, HELD_OUT):
        held_out = shuffled[start : start + HELD_OUT]
        with library(shuffled[:start] + shuffled[start + HELD_OUT :], held_out, encoder) as related:
            overlaps.append([related_overlap(related, weights, held_out) for weights in GRID])
    print("| Words | Themes | Looks | Overlap |\n|--:|--:|--:|--:|")
    for weights, overlap in zip(GRID, np.mean(overlaps, axis=0), strict=True):
        print(f"| {weights.words} | {weights.themes} | {weights.looks} | {overlap:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="clip", choices=["clip", "siglip2", "fc7"])
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    (tune if options.tune else report)(options.encoder)


if __name__ == "__main__":
    main()
