"""Fits the weights for blank pictures and for phrases, and prints them for annotator/words.

python -m benchmarks.first_run_fit
"""

from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotator.arrays import Flags, Floats
from annotator.encoders import Encoder, load_encoder
from annotator.words.phrases import PHRASE_WEIGHTS, phrase_signals
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.zero_shot import BLANK_WEIGHTS, ZeroShot
from benchmarks.first_run_pictures import blanks, gibberish, labelled, likely_words

ENCODERS = ("clip", "siglip2")
PHRASES = 160


def table(signals: dict[str, Floats], names: Iterable[str], truth: Flags | bool, weight: float) -> Floats:
    """A row for each answer: the named signals, then the truth, then the row's weight."""
    columns = np.broadcast_arrays(*(signals[name] for name in names), truth, weight)
    return np.stack([column.ravel() for column in columns], axis=1)


def void_rows(encoder: Encoder, features: Floats, empty: Floats) -> Iterator[Floats]:
    meanings = ZeroShot.build(Vocabulary.of(["dog"]), encoder).embeddings
    yield table(meanings.blank_signals(features), BLANK_WEIGHTS, True, 1)
    yield table(meanings.blank_signals(empty), BLANK_WEIGHTS, False, 1)


def phrase_rows(encoder: Encoder, features: Floats, truth: Flags) -> Iterator[Floats]:
    """Rows for single words, for pairs of words that go together and that do not, and for gibberish."""
    random, words = np.random.default_rng(0), built_in_vocabulary().words
    phrases = {words[column]: truth[:, column] for column in likely_words(random, truth, PHRASES)}
    for shown in random.permutation(truth[truth.sum(axis=1) > 1])[:PHRASES]:
        first, second = random.choice(np.flatnonzero(shown), 2, replace=False)
        for other in (second, random.integers(len(words))):
            phrases[f"{words[other]} and {words[first]}"] = truth[:, first] & truth[:, other]
    phrases |= dict.fromkeys(gibberish(PHRASES // 2, seed=0), False)
    for phrase, shown in phrases.items():
        yield table(phrase_signals(encoder, phrase, features), PHRASE_WEIGHTS, shown, 1)


def fit(tables: list[Floats]) -> list[float]:
    rows = np.vstack(tables)
    model = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky")
    return model.fit(rows[:, :-2], rows[:, -2], sample_weight=rows[:, -1]).coef_[0].round(2).tolist()


def main() -> None:
    pictures, truth = labelled("training")
    of_voids, of_phrases = [], []
    for encoder in map(load_encoder, ENCODERS):
        features = encoder.encode(pictures)
        of_voids += void_rows(encoder, features, encoder.encode(list(blanks(pictures[::9], seed=0))))
        of_phrases += phrase_rows(encoder, features, truth)
    print("BLANK_WEIGHTS =", dict(zip(BLANK_WEIGHTS, fit(of_voids), strict=True)))
    print("PHRASE_WEIGHTS =", dict(zip(PHRASE_WEIGHTS, fit(of_phrases), strict=True)))


if __name__ == "__main__":
    main()
