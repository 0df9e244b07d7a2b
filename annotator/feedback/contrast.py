"""What removals say of the model's own scores for a word.

The dogs that were called horses look much like horses, so likeness to them would take the word from both.
What counts is how they differ from the word's typical pictures, by a ridge regression between the two.
"""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Floats

SUREST = 0.995
"""No probability counts as higher against a removal."""
PENALTY = 1.0
TYPICAL_PENALTY = 2.0
"""Higher, since the typical pictures are guesses, and some have the same fault."""
UNSEEN_COSINE, UNSEEN_PICTURES = 0.2, 2
"""The typical pictures are joined by so many at this cosine with all, which stand in where there are none."""

# Of `Contrast.signals`. `python -m benchmarks.removal_fit` fits them on training rows, and prints them.
WEIGHTS = np.array([15.54, 0.74, -0.63])


@dataclass(frozen=True)
class Contrast:
    direction: Floats
    usual: float
    """A typical picture's score along it."""
    excess: float
    """From 0 to 1: how far the removals outnumber the additions, so that the word runs high as a whole."""

    @classmethod
    def fit(cls, removed: Floats, typical: Floats, weights: Floats, noes: int, yeses: int) -> "Contrast":
        """Pictures are placed, and `weights` say how surely each typical one has the word. The counts are of
        corrections, where near-duplicates are one."""
        pictures, is_removed = (
            np.array([*removed, *typical]),
            np.arange(len(removed) + len(typical)) < len(removed),
        )
        penalties = np.append(np.full(len(removed), PENALTY), TYPICAL_PENALTY / (weights + 1e-3))
        # The 1 is an intercept.
        inverse = np.linalg.inv(pictures @ pictures.T + 1 + np.diag(penalties))
        coefficients = inverse @ is_removed
        held_out = -(coefficients / np.diag(inverse))[len(removed) :] - coefficients.sum()
        unseen = UNSEEN_PICTURES * UNSEEN_COSINE * coefficients.sum()
        usual = (weights @ held_out + unseen) / (weights.sum() + UNSEEN_PICTURES)
        return cls(coefficients @ pictures, float(usual), (noes - 1) / (noes + yeses + 1))

    def signals(self, pictures: Floats) -> list[Floats | float]:
        return [pictures @ self.direction - self.usual, self.excess, 1.0]

    @property
    def line(self) -> Floats:
        """The weighted sum of the signals, as a direction and then a constant."""
        at_origin = WEIGHTS @ np.array(self.signals(np.zeros_like(self.direction)))
        return np.append(WEIGHTS[0] * self.direction, at_origin)


def lowered(probabilities: Floats, shifts: Floats) -> Floats:
    """With their log-odds less the positive `shifts`."""
    kept = np.exp(-np.maximum(shifts, 0))
    return probabilities * kept / (1 - np.minimum(probabilities, SUREST) * (1 - kept))
