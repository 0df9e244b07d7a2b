"""Fits the weights for blank pictures, and prints them for annotator/words.

python -m benchmarks.first_run_fit
"""

from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotator.arrays import Flags, Floats
from annotator.encoders import Encoder, load_encoder
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import BLANK_WEIGHTS, ZeroShot
from benchmarks.first_run_pictures import blanks, labelled

ENCODERS = ("clip", "siglip2")


def table(signals: dict[str, Floats], names: Iterable[str], truth: Flags | bool, weight: float) -> Floats:
    """A row for each answer: the named signals, then the truth, then the row's weight."""
    columns = np.broadcast_arrays(*(signals[name] for name in names), truth, weight)
    return np.stack([column.ravel() for column in columns], axis=1)


def void_rows(encoder: Encoder, features: Floats, empty: Floats) -> Iterator[Floats]:
    meanings = ZeroShot.build(Vocabulary.of(["dog"]), encoder).embeddings
    yield table(meanings.blank_signals(features), BLANK_WEIGHTS, True, 1)
    yield table(meanings.blank_signals(empty), BLANK_WEIGHTS, False, 1)


def fit(tables: list[Floats]) -> list[float]:
    rows = np.vstack(tables)
    model = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky")
    return model.fit(rows[:, :-2], rows[:, -2], sample_weight=rows[:, -1]).coef_[0].round(2).tolist()


def main() -> None:
    pictures, _ = labelled("training")
    of_voids = []
    for encoder in map(load_encoder, ENCODERS):
        features = encoder.encode(pictures)
        of_voids += void_rows(encoder, features, encoder.encode(list(blanks(pictures[::9], seed=0))))
    print("BLANK_WEIGHTS =", dict(zip(BLANK_WEIGHTS, fit(of_voids), strict=True)))


if __name__ == "__main__":
    main()
