"""Choosing a fixed number of words, or cutting for the best F1, with a lift for rare words.

Neither changes a score. Rare words say more about a picture, and the papers' F1 weighs all words alike.
"""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Flags, Floats
from annotator.metrics import PAPER_WORDS, best_words, f1
from annotator.stored import stored

EXPONENTS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0)
ENOUGH_PICTURES = 200
"""With fewer held-out pictures, the best exponent would be luck."""


@stored
@dataclass(frozen=True)
class Ranking:
    rarity: Floats
    """For each word, the mean frequency of words over its own."""
    top_exponent: float = 0.0
    cut_exponent: float = 0.0
    cut: float = 0.25

    @classmethod
    def plain(cls, counts: Floats) -> "Ranking":
        return cls(((counts + 1).sum() / max(len(counts), 1) / (counts + 1)).astype(np.float32))

    @classmethod
    def tuned(
        cls, counts: Floats, scores: Floats, truth: Flags, exponents: tuple[float, ...] = EXPONENTS
    ) -> "Ranking":
        """The settings with the best F1 on held-out scores, given each word's number of training pictures."""
        plain = cls.plain(counts)
        if len(truth) < ENOUGH_PICTURES:
            return plain
        tops, cuts = [], []
        for exponent in exponents:
            ranks = plain._lift(scores, exponent)
            tops.append((f1(best_words(ranks, PAPER_WORDS), truth), -exponent))
            # Cuts that give from half to twice as many words as people did.
            shares = np.minimum(truth.mean() * np.geomspace(0.5, 2, 9), 1)
            cuts += [
                (f1(ranks >= cut, truth), exponent, float(cut)) for cut in np.quantile(ranks, 1 - shares)
            ]
        return cls(plain.rarity, -max(tops)[1], *max(cuts)[1:])

    def ranks(self, scores: Floats) -> Floats:
        """What a picture's N best words are chosen by."""
        return self._lift(scores, self.top_exponent)

    def own_cut(self, scores: Floats) -> Flags:
        return (self._lift(scores, self.cut_exponent) >= self.cut) & (scores > 0)

    def _lift(self, scores: Floats, exponent: float) -> Floats:
        # Words that were taught after training come last, and get no lift.
        return scores * np.pad(
            self.rarity**exponent, (0, scores.shape[-1] - len(self.rarity)), constant_values=1
        )
