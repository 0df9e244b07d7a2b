"""Choosing a fixed number of words, or cutting for the best F1, with a lift for rare words.

Neither changes a score. Rare words say more about a picture, and the papers' F1 weighs all words alike.
"""

from dataclasses import dataclass, replace

import numpy as np

from annotator.arrays import Flags, Floats
from annotator.metrics import PAPER_WORDS, best_words, f1

EXPONENTS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0)
USUAL_EXPONENT = 0.6
DOUBT = 40
"""An exponent's F1 counts less by DOUBT / pictures times its squared distance from the usual one: on few
held-out pictures, the best exponent is mostly luck."""
ENOUGH_FOR_A_CUT = 200


@dataclass(frozen=True)
class Ranking:
    rarity: Floats
    """For each word, the mean frequency of words over its own."""
    top_exponent: float = 0.0
    cut_exponent: float = 0.0
    cut: float = 0.25

    @classmethod
    def plain(cls) -> "Ranking":
        return cls(np.empty(0, np.float32))

    @classmethod
    def tuned(
        cls, counts: Floats, scores: Floats, truth: Flags, exponents: tuple[float, ...] = EXPONENTS
    ) -> "Ranking":
        """The settings with the best F1 on held-out scores, given each word's number of training pictures."""
        ranking = cls(((counts + 1).mean() / (counts + 1)).astype(np.float32))
        if not truth.any():
            return ranking

        def at_five(exponent: float) -> float:
            five = best_words(replace(ranking, top_exponent=exponent).ranks(scores), PAPER_WORDS)
            return f1(five, truth) - DOUBT / len(truth) * (exponent - USUAL_EXPONENT) ** 2

        ranking = replace(ranking, top_exponent=max(exponents, key=at_five))
        if len(truth) < ENOUGH_FOR_A_CUT:
            return ranking
        cuts = []
        for exponent in exponents:
            lifted = ranking._lift(scores, exponent)
            # Cuts that give from half to twice as many words as people did.
            candidates = np.quantile(lifted, 1 - np.minimum(truth.mean() * np.geomspace(0.5, 2, 9), 1))
            cuts += [(f1(lifted >= cut, truth), exponent, float(cut)) for cut in candidates]
        _, exponent, cut = max(cuts)
        return replace(ranking, cut_exponent=exponent, cut=cut)

    def ranks(self, scores: Floats) -> Floats:
        """What a picture's N best words are chosen by. Its likeliest word always comes first."""
        lifted = self._lift(scores, self.top_exponent)
        likeliest = scores == scores.max(axis=-1, keepdims=True, initial=0)
        return lifted + likeliest * lifted.max(axis=-1, keepdims=True, initial=0)

    def own_cut(self, scores: Floats) -> Flags:
        return (self._lift(scores, self.cut_exponent) >= self.cut) & (scores > 0)

    def _lift(self, scores: Floats, exponent: float) -> Floats:
        lifted = scores.copy()
        # Built-in words and those taught after training come last, and get no lift.
        lifted[..., : len(self.rarity)] *= self.rarity**exponent
        return lifted
