"""Fits `annotator.feedback.prototypes.WEIGHTS` on training rows, and measures the gain on dev rows.

python -m benchmarks.prototype_fit

A word is taught from a few of its pictures, under a name that means nothing. In every second lesson the ten
likeliest other pictures then get a yes or a no.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from annotator.annotation import SHOWN
from annotator.arrays import Flags, Floats
from annotator.feedback import prototypes
from annotator.feedback.kernel_ridge import KernelRidge, pull_of, similarity
from annotator.feedback.prototypes import LATEST, ORDINARY, OrdinaryRegions, Prototype, region_scores, signals
from annotator.methods.registry import METHODS
from annotator.sparse.space import Space
from benchmarks.datasets import heading, row
from benchmarks.first_run_pictures import public

TAUGHT = (1, 3, 5, 10)
ANSWERS = 10
LIBRARY = 1000
WORDS = 40

Lesson = tuple[int, Floats, Floats, Floats, Flags]
"""The number taught; for the other pictures the pull and the best region's score; the scales; the truth."""


def lessons(dataset: str, split: str, encoder: str) -> Iterator[Lesson]:
    random, labelled = np.random.default_rng(0), public(dataset, split, encoder)
    rows = random.permutation(len(labelled.truth))[:LIBRARY]
    features, regions, truths = labelled.features[rows], labelled.regions[rows], labelled.truth[rows]
    whole = Space.fit(features, METHODS["fused"].whitening).place(features)
    ordinary = OrdinaryRegions.of(regions[:ORDINARY])
    words = random.permutation([true for true in truths.T if 15 <= true.sum() <= LIBRARY / 4])[:WORDS]
    for (number, true), taught in product(enumerate(words), TAUGHT):
        told = np.isin(np.arange(len(rows)), random.choice(np.flatnonzero(true), taught, replace=False))
        for _ in range(1 + number % 2):
            ridge = KernelRidge.fit(whole[told], true[told] * 1.0, whole[~told])
            scores = similarity(whole @ whole[told].T) @ ridge.coefficients
            known, told = told, told.copy()
            told[np.flatnonzero(~known)[np.argsort(-scores[~known])[:ANSWERS]]] = True
        added, removed = (ordinary.place(regions[known & kind][-LATEST:]) for kind in (true, ~true))
        prototype = Prototype.fit(added, removed, ordinary, ~(known & true)[:ORDINARY])
        best = np.array([region_scores(prototype.direction[None], parts).max() for parts in regions])
        yield taught, pull_of(scores, ridge.scales)[~known], best[~known], prototype.scales, true[~known]


def fit() -> Floats:
    sets = [("coco", "clip"), ("coco", "siglip2"), ("corel5k", "clip"), ("flickr8k", "clip")]
    given = [lesson for dataset, encoder in sets for lesson in lessons(dataset, "train", encoder)]
    table = np.concatenate(
        [np.stack(np.broadcast_arrays(*signals(*lesson[1:4])), axis=1) for lesson in given]
    )
    truth = np.concatenate([lesson[4] for lesson in given])
    return (
        LogisticRegression(fit_intercept=False, solver="newton-cholesky").fit(table, truth).coef_[0].round(2)
    )


def main() -> None:
    prototypes.WEIGHTS = fit()
    print("WEIGHTS =", prototypes.WEIGHTS.tolist())
    columns = (
        f"{way}: {figure}" for way in ("Whole", "With regions") for figure in ("mAP", "right", "recall")
    )
    heading("Dev rows", "Taught", *columns)
    for dataset, encoder in [("coco", "clip"), ("coco", "siglip2"), ("flickr8k", "clip")]:
        given = list(lessons(dataset, "dev", encoder))
        for taught in TAUGHT:
            some, cells = [lesson[1:] for lesson in given if lesson[0] == taught and lesson[4].any()], []
            truth = np.concatenate([true for *_, true in some])
            for pulls in ([each[0] for each in some], [prototypes.pull_with_regions(*e[:3]) for e in some]):
                shown = np.concatenate(pulls) >= SHOWN
                mean_ap = np.mean([*map(average_precision_score, (true for *_, true in some), pulls)])
                cells += [float(mean_ap), float(truth[shown].mean()), float(shown[truth].mean())]
            row(f"{dataset}, `{encoder}`", taught, *cells)


if __name__ == "__main__":
    main()
