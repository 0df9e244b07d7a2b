"""Fits `annotator.likeness.WEIGHTS` on training rows, and prints them.

python -m benchmarks.likeness_fit

A word is taught from a few of its pictures in a made-up library, where it is rare, or up to half of all.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotator.arrays import Flags, Floats
from annotator.likeness import Likeness, signals, similarity
from annotator.methods import METHODS
from annotator.sparse.space import Space
from benchmarks.datasets import examples, heading, row

TAUGHT = (1, 3, 5, 20)
LIBRARIES = ((400, 0.01), (400, 0.03), (100, 0.1), (40, 0.25), (30, 0.5))
"""Pictures, and the share of them that have the word."""
TRIALS = 30


def trials(size: int, share: float, taught: int) -> Iterator[tuple[Floats, Flags]]:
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
        words = [word for word, rows in rows_of.items() if 40 <= len(rows) <= 300]
        for word in random.choice(words, TRIALS):
            have = random.choice(rows_of[word], taught + int(size * share), replace=False)
            lack = random.choice(
                np.setdiff1d(np.arange(len(pictures)), rows_of[word]), size - int(size * share)
            )
            library = features[np.concatenate([have, lack])]
            given, rest = np.split(Space.fit(library, METHODS["fused"].whitening).place(library), [taught])
            likeness = Likeness.fit(given, np.ones(taught), rest)
            yield (
                signals(similarity(rest @ given.T) @ likeness.coefficients, likeness.scales).T,
                np.arange(size) < size * share,
            )


def main() -> None:
    cases = {
        (*library, taught): [np.concatenate(part) for part in zip(*trials(*library, taught), strict=True)]
        for library, taught in product(LIBRARIES, TAUGHT)
    }
    table, truth = (np.concatenate(part) for part in zip(*cases.values(), strict=True))
    # Most words that people teach are rare in their library.
    weights = np.concatenate(
        [np.full(len(true), 3 if case[1] < 0.1 else 1) for case, (_, true) in cases.items()]
    )
    fit = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky").fit(table, truth, weights)
    print("WEIGHTS =", fit.coef_[0].round(2).tolist())
    heading("Library", "With the word", "Taught", "Shown tags right", "Recall")
    for (size, share, taught), (table, truth) in cases.items():
        shown = fit.predict(table)
        row(size, share, taught, float(truth[shown].mean()), float(shown[truth].mean()))


if __name__ == "__main__":
    main()
