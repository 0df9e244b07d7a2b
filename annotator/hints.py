"""What a word or a theme that a person gave says about the picture's other words."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from annotator.arrays import Flags, Floats
from annotator.method import Given
from annotator.stored import stored

DOUBT = 4
"""The precision of a prior at 0, so that a chance meeting of two rare words says little."""
NEGLIGIBLE, LARGEST = 0.03, 3
CHUNK = 512


@stored
@dataclass(frozen=True)
class Hints:
    lifts: csr_array
    """(given word, other word): how far the other's logit moves when the given word comes as a full surprise.
    A word that the pixels had already told moves nothing, so nothing is counted twice."""

    @classmethod
    def fit(cls, held_out: Floats, truth: Flags) -> "Hints":
        """One Newton step of each pair's logistic regression, from the held-out probabilities."""
        misses, variances = truth - held_out, held_out * (1 - held_out)
        surprises = csr_array((truth * misses).T)
        parts = []
        for start in range(0, truth.shape[1], CHUNK):
            some = surprises[start : start + CHUNK]
            lifts = np.clip((some @ misses) / (some.power(2) @ variances + DOUBT), -LARGEST, LARGEST)
            parts.append(csr_array(lifts * (np.abs(lifts) > NEGLIGIBLE)))
        return cls(csr_array(vstack(parts)))

    def adjust(self, probabilities: Floats, given: Given, labels: csr_array) -> Floats:
        words = [word for word in given.words if word < self.lifts.shape[0]]
        rows = given.rows[given.rows < labels.shape[0]]
        if len(rows):
            # The picture is one more member of the theme, and the pixels still have half the say.
            among_members = (labels[rows].sum(axis=0) + probabilities) / (len(rows) + 1)
            probabilities = (probabilities + among_members) / 2
        if words:
            # Given words overlap in what they say, so their lifts do not simply add up.
            odds = np.exp((1 - probabilities[words]) @ self.lifts[words] / np.sqrt(len(words)))
            probabilities = probabilities * odds / (1 - probabilities + probabilities * odds)
        return probabilities
