"""Scores words by their meaning alone, with no training pictures.

A word's probability is a logistic function of a few signals (see `TextEmbeddings.signals`). The weights are
the same for every word and every encoder; `python -m benchmarks.first_run_fit` fits and prints them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.progress import Progress, silent
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import TextEmbeddings
from annotator.words.vocabulary import Vocabulary

WEIGHTS = {
    "word": (0.56, 0.94, 1.02),
    "family": (1.08, 0.38, 0.0),
    "family size": (-2.39, -0.39, 0.0),
    "rivals": (-1.96, -1.03, 0.0),
    "best scene": (1.07, 0.28, 0.0),
    "list size": (0.14, 0.38, 0.0),
    "vote": (0.0, 0.42, 0.82),
    "vote against": (0.0, 0.14, -0.19),
    "contrast": (0.0, 1.12, 1.42),
    "commonness": (0.0, 1.23, 0.0),
    "constant": (-1.35, -4.99, -5.7),
}
"""Each clue's weight for each of `TextEmbeddings.kinds`."""

BLANK_WEIGHTS = {"best scene": 0.95, "best blank": -4.11, "spread": 9.76, "constant": 41.05}

ROWS_A_STEP = 256


@dataclass(frozen=True, slots=True)
class ZeroShot:
    words: tuple[str, ...]
    embeddings: TextEmbeddings

    @classmethod
    def build(cls, vocabulary: Vocabulary, encoder: Encoder, progress: Progress = silent) -> "ZeroShot":
        """Only texts that the encoder has never read cost time."""
        read = partial(encode_cached, encoder, progress=progress)
        return cls(vocabulary.words, TextEmbeddings.read(vocabulary, read))

    @property
    def vectors(self) -> Floats:
        """(words, d): the unit direction of each word."""
        return self.embeddings.words

    def probabilities(self, features: Floats) -> Floats:
        """(pictures, words). A broader word is never less likely than a word beneath it."""
        features = np.asarray(features, np.float32)
        kinds = self.embeddings.kinds
        weights = {name: np.array(pair, np.float32)[kinds] for name, pair in WEIGHTS.items()}
        probabilities = np.empty((len(features), len(self.words)), np.float32)
        for start in range(0, len(features), ROWS_A_STEP):
            rows = slice(start, start + ROWS_A_STEP)
            own = logistic(self.embeddings.signals(features[rows]), weights)
            probabilities[rows] = self.embeddings.over_families(np.maximum, own)
        return probabilities * self.substance(features)[:, None]

    def substance(self, features: Floats) -> Floats:
        """(pictures,): how likely each shows anything at all, and is not blank, noise or a blur."""
        return logistic(self.embeddings.blank_signals(np.asarray(features, np.float32)), BLANK_WEIGHTS)


def logistic(signals: Mapping[str, Floats], weights: Mapping[str, Floats | float]) -> Floats:
    logits = sum(weight * signals[name] for name, weight in weights.items())
    return np.exp(-np.logaddexp(0, -logits))
