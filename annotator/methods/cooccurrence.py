"""Word co-occurrence: how a given word or theme changes the probabilities of the other words."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, lil_array

from annotator.arrays import Flags, Floats
from annotator.methods.protocol import Given

DOUBT = 4
"""The precision of a prior at 0, so that a chance meeting of two rare words says little."""
NEGLIGIBLE, LARGEST = 0.03, 3
MOST_LIFTS = 500
"""For each given word, so that they do not grow with the square of the vocabulary."""


@dataclass(frozen=True)
class Cooccurrence:
    lifts: csr_array
    """(given word, other word): how far the other's logit moves when the given word comes as a full surprise.
    A word that the pixels had already told moves nothing, so nothing is counted twice."""

    @classmethod
    def fit(cls, held_out: Floats, truth: Flags) -> "Cooccurrence":
        """One Newton step of each pair's logistic regression, from the held-out probabilities."""
        misses, variances = truth - held_out, held_out * (1 - held_out)
        lifts = lil_array((truth.shape[1],) * 2, dtype=np.float32)
        for word in np.flatnonzero(truth.any(axis=0)):
            pictures = np.flatnonzero(truth[:, word])
            surprise = misses[pictures, word]
            steps = (surprise @ misses[pictures]) / (surprise**2 @ variances[pictures] + DOUBT)
            others = np.flatnonzero(np.abs(steps) > NEGLIGIBLE)
            others = others[np.argsort(-np.abs(steps[others]))[:MOST_LIFTS]]
            lifts[word, others] = np.clip(steps[others], -LARGEST, LARGEST)
        return cls(csr_array(lifts))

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
