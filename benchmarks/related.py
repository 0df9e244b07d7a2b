"""Measures related pictures on Corel-5k: the mean Jaccard overlap of true words in the top 10.

python -m benchmarks.related           # within the test split, with a model of the training split
python -m benchmarks.related --tune    # other weights, within held-out training rows
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from datetime import datetime
from heapq import nlargest
from pathlib import Path

import numpy as np

from annotator.encoders import load_encoder
from annotator.examples import Example
from annotator.training import train
from benchmarks.datasets import examples_with_regions, folds, heading, row
from benchmarks.search import StoredFeatures
from indexer.search.documents import Document
from indexer.search.embedded import EmbeddedIndex
from indexer.search.query import EVERYTHING
from indexer.search.related import RelatedPictures, Weights
from indexer.vectors.nearest import Vectors

TOP = 10
FOLDS = 9
"""Makes a held-out fold as large as the test split, since overlap grows with the library."""
FOLDS_TRIED = 3
PARTS = {
    "Looks alone": Weights(0, 0, 1),
    "Themes alone": Weights(0, 1, 0),
    "Words alone": Weights(1, 0, 0),
    "All three, the default": Weights(),
}
GRID = [Weights(round(1 - t - v, 2), t, v) for t in (0, 0.02, 0.1) for v in (0, 0.06, 0.2)]


@contextmanager
def library(
    training: Sequence[Example], pictures: Sequence[Example], encoder: str
) -> Iterator[RelatedPictures]:
    """The pictures as the model tags them, with none of their true words."""
    model = train(training, load_encoder(encoder))

    def document(revision: int, picture: Example) -> Document:
        annotation = model.annotate(picture.features, regions=picture.regions)
        themes = {theme.id: theme.weight for theme in annotation.themes}
        taken = datetime(2000, 1, 1)
        return Document(picture.key, revision, taken, annotation.tags, themes=themes, position=revision)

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


def report(training: Sequence[Example], pictures: Sequence[Example], encoder: str) -> None:
    heading("Ranking", "Overlap")
    row("Feature cosine", f"{sorted_overlap(lambda a, b: a.features @ b.features, pictures):.3f}")
    with library(training, pictures, encoder) as related:
        for name, weights in PARTS.items():
            row(name, f"{related_overlap(related, weights, pictures):.3f}")
    row("The best possible", f"{sorted_overlap(jaccard, pictures):.3f}")


def tune(pictures: list[Example], encoder: str) -> None:
    overlaps = []
    for training, held_out in folds(pictures, FOLDS)[:FOLDS_TRIED]:
        with library(training, held_out, encoder) as related:
            overlaps.append([related_overlap(related, weights, held_out) for weights in GRID])
    heading("Words", "Themes", "Looks", "Overlap")
    for weights, overlap in zip(GRID, np.mean(overlaps, axis=0), strict=True):
        row(*map(str, astuple(weights)), f"{overlap:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="clip")
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    training = examples_with_regions("corel5k", "train", options.encoder)
    if options.tune:
        tune(training, options.encoder)
    else:
        report(training, examples_with_regions("corel5k", "test", options.encoder), options.encoder)


if __name__ == "__main__":
    main()
