"""Fits the zero-shot scorer's weights on training pictures, and prints them for annotator/words.

python -m benchmarks.first_run_fit
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotator.arrays import Flags, Floats, Ints
from annotator.encoders import Encoder, load_encoder
from annotator.words.phrases import PHRASE_WEIGHTS, phrase_signals
from annotator.words.text_embeddings import TextEmbeddings
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.zero_shot import BLANK_WEIGHTS, WEIGHTS, ZeroShot
from benchmarks.first_run_pictures import blanks, gibberish, labelled

ENCODERS = ("clip", "siglip2")
LIST_SIZES = [2] * 30 + [5] * 20 + [30] * 12 + [200] * 4
LIST_WEIGHT = 0.3
PHRASES = 160
COMMON_CLUES = ("word", "vote", "vote against", "contrast", "constant")
"""Something in a family as large as that of "person" fits any picture: a running dog fits several sports."""


def likely_words(random: np.random.Generator, truth: Flags, count: int) -> Ints:
    """Columns of words such as users choose, who lean to what their pictures show."""
    appeal = np.sqrt(1 + truth.sum(axis=0))
    return random.choice(len(appeal), count, replace=False, p=appeal / appeal.sum())


def own_lists(encoder: Encoder, truth: Flags) -> Iterator[tuple[TextEmbeddings, Ints]]:
    """Short lists. Every second one is unknown to the scenes, as a list in another language is."""
    random, words = np.random.default_rng(0), built_in_vocabulary().words
    for number, size in enumerate(LIST_SIZES):
        columns = likely_words(random, truth, size)
        meanings = ZeroShot.build(Vocabulary.of(words[column] for column in columns), encoder).embeddings
        if number % 2:
            familiar, showing, contrasts = meanings.familiar[:0], meanings.showing[:, :0], meanings.scenes[:0]
            meanings = replace(meanings, familiar=familiar, showing=showing, contrasts=contrasts)
        yield meanings, columns


def table(signals: dict[str, Floats], names: Iterable[str], truth: Flags | bool, weight: float) -> Floats:
    """A row for each answer: the named signals, then the truth, then the row's weight."""
    columns = np.broadcast_arrays(*(signals[name] for name in names), truth, weight)
    return np.stack([column.ravel() for column in columns], axis=1)


def word_rows(encoder: Encoder, features: Floats, truth: Flags, kind: int) -> Iterator[Floats]:
    """Rows for the words of one kind, in the built-in vocabulary and in lists of users' own."""
    built_in = ZeroShot.build(built_in_vocabulary(), encoder).embeddings
    own = [(meanings, truth[:, columns], LIST_WEIGHT) for meanings, columns in own_lists(encoder, truth)]
    for meanings, shown, weight in [(built_in, truth, 1), *own]:
        signals = meanings.signals(features)
        if kind == 2:
            signals = {name: clue * (name in COMMON_CLUES) for name, clue in signals.items()}
        rows = table(signals, WEIGHTS, shown, weight)
        yield rows[np.tile(meanings.kinds == kind, len(features))]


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
    of_kinds, of_voids, of_phrases = ([], [], []), [], []
    for encoder in map(load_encoder, ENCODERS):
        features = encoder.encode(pictures)
        for kind, rows in enumerate(of_kinds):
            rows += word_rows(encoder, features, truth, kind)
        of_voids += void_rows(encoder, features, encoder.encode(list(blanks(pictures[::9], seed=0))))
        of_phrases += phrase_rows(encoder, features, truth)
    by_clue = zip(*map(fit, of_kinds), strict=True)
    print("WEIGHTS =", dict(zip(WEIGHTS, by_clue, strict=True)))
    print("BLANK_WEIGHTS =", dict(zip(BLANK_WEIGHTS, fit(of_voids), strict=True)))
    print("PHRASE_WEIGHTS =", dict(zip(PHRASE_WEIGHTS, fit(of_phrases), strict=True)))


if __name__ == "__main__":
    main()
