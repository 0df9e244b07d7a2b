"""Fits `annotator.feedback.kernel_ridge.WEIGHTS` on training rows, and prints them.

python -m benchmarks.feedback_fit

A word is taught from a few of its pictures in a made-up library, where it is rare, or up to half of all.
Then, as on the Teach page, some of the likeliest other pictures get a yes or a no.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from annotator.arrays import Flags, Floats
from annotator.feedback.kernel_ridge import KernelRidge, near_misses, signals, similarity
from annotator.methods.registry import METHODS
from annotator.sparse.space import Space
from benchmarks.datasets import examples, heading, row

TAUGHT = (1, 3, 5, 20)
LIBRARIES = ((400, 0.01), (400, 0.03), (100, 0.1), (40, 0.25), (30, 0.5))
"""Pictures, and the share of them that have the word."""
ASKED_LIBRARIES = ((1200, 0.01), (1200, 0.03), (1200, 0.08), (300, 0.1), (200, 0.25))
ANSWERS = (10, 30)
ROUND = 5
TRIALS = 30

Case = tuple[int, float, int, int]
Trials = tuple[Floats, Flags]


def trials(size: int, share: float, taught: int, answers: int) -> Iterator[Trials]:
    random = np.random.default_rng(0)
    for pictures in (
        examples("corel5k", "train"),
        examples("corel5k", "train", "siglip2"),
        examples("flickr8k", "train"),
    ):
        features = np.array([picture.features for picture in pictures])
        rows_of: dict[str, list[int]] = {}
        for number, picture in enumerate(pictures):
            for word in picture.words:
                rows_of.setdefault(word, []).append(number)
        words = [word for word, rows in rows_of.items() if max(40, taught + size * share) <= len(rows) <= 300]
        for word in random.choice(words, TRIALS):
            have = random.choice(rows_of[word], taught + int(size * share), replace=False)
            lack = random.choice(
                np.setdiff1d(np.arange(len(pictures)), rows_of[word]), size - int(size * share)
            )
            library = features[np.concatenate([have, lack])]
            placed = Space.fit(library, METHODS["fused"].whitening).place(library)
            yield _taught(placed, np.arange(len(library)) < len(have), taught, answers)


def _taught(pictures: Floats, true: Flags, taught: int, answers: int) -> Trials:
    """The signals and the truth of the pictures that are left."""
    told = np.arange(len(pictures)) < taught
    while True:
        given, rest = pictures[told], pictures[~told]
        likeness = KernelRidge.fit(given, true[told] * 1.0, rest)
        scores = similarity(rest @ given.T) @ likeness.coefficients
        if len(given) >= taught + answers:
            plain = np.stack(np.broadcast_arrays(*signals(scores, likeness.scales)), axis=1)
            return np.hstack([plain, near_misses(likeness.scales) * plain]), true[~told]
        told[np.flatnonzero(~told)[np.argsort(-scores)[:ROUND]]] = True


def fitted(cases: dict[Case, Trials], known: Floats) -> Floats:
    """The weights of the next six signals, with those before them held at `known`."""
    table, truth = (np.concatenate(part) for part in zip(*cases.values(), strict=True))
    # Most words that people teach are rare in their library.
    counts = np.concatenate(
        [np.full(len(true), 3 if case[1] < 0.1 else 1) for case, (_, true) in cases.items()]
    )
    offset, free = table[:, : len(known)] @ known, table[:, len(known) : len(known) + 6]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = offset + free @ weights
        value = counts @ (np.logaddexp(0, logits) - truth * logits) + weights @ weights / 200
        return value, counts * (expit(logits) - truth) @ free + weights / 100

    return np.append(known, minimize(loss, np.zeros(6), jac=True).x)


def main() -> None:
    plain = [(*library, taught, 0) for library, taught in product(LIBRARIES, TAUGHT)]
    answered = [(*library, *lesson) for library, *lesson in product(ASKED_LIBRARIES, TAUGHT, ANSWERS)]
    weights, cases = np.empty(0), {}
    for stage in (plain, answered):
        tried = {case: tuple(map(np.concatenate, zip(*trials(*case), strict=True))) for case in stage}
        weights, cases = fitted(tried, weights), cases | tried
    print("WEIGHTS =", weights.round(2).reshape(2, -1).tolist())
    heading("Library", "With the word", "Taught", "Answers", "Shown tags right", "Recall")
    for case, (table, truth) in cases.items():
        shown = table @ weights > 0
        row(*case, float(truth[shown].sum() / max(shown.sum(), 1)), float(shown[truth].mean()))


if __name__ == "__main__":
    main()
