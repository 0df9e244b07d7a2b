"""Each word's frequency, linear model and text-encoder trust, over all keyworded pictures."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array

from annotator.arrays import Floats
from annotator.sparse.dictionary import Dictionary
from annotator.words.zero_shot import ZeroShot

USUAL_TRUST = 2.5
TRUST_PICTURES = 3
"""A word's trust starts from that of all words, and theirs from USUAL_TRUST, as if from so many examples."""


@dataclass(frozen=True)
class Text:
    """The words as the text encoder reads them."""

    zero_shot: ZeroShot
    directions: Floats
    """(words, dimensions), scaled so that their scores vary by about 1 among the dictionary's pictures."""
    usual: Floats
    """The mean of those scores."""

    @classmethod
    def of(cls, zero_shot: ZeroShot, dictionary: Dictionary) -> "Text":
        vectors = zero_shot.vectors
        # What all words' vectors share says nothing about any of them; few words share more than that.
        directions = dictionary.space.directions(vectors - vectors.sum(axis=0) / (len(vectors) + 5))
        sample = dictionary.atoms[:: len(dictionary.atoms) // 2000 + 1]
        scores = sample @ directions.T
        variances = scores.var(axis=0) + np.square(directions).sum(axis=1) / len(directions.T) / len(sample)
        spread = np.sqrt((len(sample) * variances + 30 * variances.mean()) / (len(sample) + 30))
        return cls(zero_shot, directions / spread[:, None], scores.mean(axis=0) / spread)


@dataclass(frozen=True)
class Sums:
    """Sums over pictures. Those of a fold can be taken away, to know what the others say without it."""

    pictures: int
    atoms: Floats
    squares: Floats
    counts: Floats
    by_word: Floats
    """(words, dimensions)"""

    @classmethod
    def of(cls, atoms: Floats, labels: csr_array) -> "Sums":
        return cls(len(atoms), atoms.sum(axis=0), atoms.T @ atoms, labels.sum(axis=0), labels.T @ atoms)

    def without(self, atoms: Floats, labels: csr_array) -> "Sums":
        fold = Sums.of(atoms, labels)
        return Sums(*(mine - its for mine, its in zip(vars(self).values(), vars(fold).values(), strict=True)))


@dataclass(frozen=True)
class LabelStatistics:
    counts: Floats
    frequency: Floats
    linear: Floats
    """(words, dimensions): ridge regression of each word, less its frequency, on the picture."""
    trust: Floats
    """How far above other pictures the text encoder scores those that have the word, in standard deviations.
    Near 0 for a name, a code, or a language that it does not read."""

    @classmethod
    def of(cls, sums: Sums, text: Text | None, penalty: float) -> "LabelStatistics":
        frequency = ((sums.counts + 0.5) / (sums.pictures + 1)).astype(np.float32)
        squares = sums.squares + penalty * np.eye(len(sums.squares), dtype=np.float32)
        targets = sums.by_word - np.outer(frequency, sums.atoms)
        linear = np.ascontiguousarray(solve(squares, targets.T, assume_a="pos", overwrite_a=True).T)
        if text is None:
            return cls(sums.counts, frequency, linear, np.zeros_like(frequency))
        totals = np.einsum("wd,wd->w", sums.by_word, text.directions) - sums.counts * text.usual
        seen = sums.counts > 0
        of_all = (np.sum(totals[seen] / sums.counts[seen]) + TRUST_PICTURES * USUAL_TRUST) / (
            seen.sum() + TRUST_PICTURES
        )
        trust = (totals + TRUST_PICTURES * of_all) / (sums.counts + TRUST_PICTURES)
        return cls(sums.counts, frequency, linear, np.maximum(trust, 0).astype(np.float32))
