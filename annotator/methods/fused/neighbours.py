"""How much each of a picture's nearest keyworded pictures counts."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import sposv
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.methods.fused.label_statistics import LabelStatistics
from annotator.sparse.dictionary import Query
from annotator.sparse.products import kernel

KERNEL_SHARPNESS = 2
VOTE_SHARPNESS = 12


@dataclass(frozen=True)
class Neighbourhood:
    rows: Ints
    ridge: Floats
    """Kernel ridge weights. Near copies share theirs, and a weight can be negative."""
    votes: Floats
    """Weights that fall with distance, and add up to 1."""
    rest: Floats
    """The part of the picture that the ridge weights leave unexplained."""

    @classmethod
    def of(cls, query: Query, atoms: Floats, penalty: float) -> "Neighbourhood":
        near, cosines = atoms[query.neighbours], query.cosines.astype(np.float32)
        if not len(near):
            return cls(query.neighbours, cosines, cosines, query.picture)
        likeness = np.exp(KERNEL_SHARPNESS * (near @ near.T - 1))
        likeness.flat[:: len(near) + 1] += penalty
        ridge = sposv(likeness.T, np.exp(KERNEL_SHARPNESS * (cosines - 1)), lower=True, overwrite_a=True)[1]
        votes = np.exp(VOTE_SHARPNESS * (cosines - cosines[0]))
        return cls(query.neighbours, ridge, votes / votes.sum(), query.picture - ridge @ near)

    def estimate(self, labels: csr_array, statistics: LabelStatistics) -> Floats:
        """How much likelier than usual each word is. The neighbours answer for the part of the picture
        that they explain, and the linear model for the rest."""
        theirs = tally(labels, self.rows, self.ridge) - self.ridge.sum() * statistics.frequency
        return theirs + statistics.linear @ self.rest


def tally(labels: csr_array, rows: Ints, weights: Floats) -> Floats:
    """weights @ labels[rows], without the cost of SciPy's indexing."""
    return _tally(labels.indptr, labels.indices, labels.shape[1], rows, weights.astype(np.float32))


@kernel
def _tally(row_starts: Ints, row_words: Ints, words: int, rows: Ints, weights: Floats) -> Floats:
    totals = np.zeros(words, np.float32)
    for i, row in enumerate(rows):
        for word in row_words[row_starts[row] : row_starts[row + 1]]:
            totals[word] += weights[i]
    return totals
