"""What a word that a person gave says about the picture's other words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from annotator.arrays import Flags, Floats
from annotator.stored import stored

DOUBT = 3
"""Added to both counts, so that a chance meeting of two rare words says little."""
NEGLIGIBLE = 0.05
CHUNK = 512


@stored
@dataclass(frozen=True)
class Hints:
    lifts: csr_array
    """(given word, other word): the log of how often the two met, over how often the model expected it from
    the pixels. So what the pixels already tell is not counted twice."""

    @classmethod
    def fit(cls, held_out: Floats, truth: Flags) -> "Hints":
        labels = csr_array(truth, dtype=np.float32)
        parts = []
        for start in range(0, truth.shape[1], CHUNK):
            given = labels[:, start : start + CHUNK].T
            lifts = np.log(((given @ labels).toarray() + DOUBT) / (given @ held_out + DOUBT))
            parts.append(csr_array(lifts * (np.abs(lifts) > NEGLIGIBLE)))
        return cls(csr_array(vstack(parts)))

    def adjust(self, probabilities: Floats, given: Sequence[int]) -> Floats:
        known = [word for word in given if word < self.lifts.shape[0]]
        if not known:
            return probabilities
        # Given words overlap in what they say, so their lifts do not simply add up.
        odds = np.exp(self.lifts[known].sum(axis=0) / np.sqrt(len(known)))
        return probabilities * odds / (1 - probabilities + probabilities * odds)
