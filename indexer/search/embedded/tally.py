"""The inner loop of a broad query's facets."""

import numpy as np
from numba import njit

from annotator.arrays import Ints
from indexer.search.embedded.ragged import Ragged


def compiled_tally(column: Ragged, lists: Ints, end: int) -> Ints:
    """`Ragged.tally`, without gathering the values first."""
    return _tally(column.offsets, column.values, lists, end)


# Bounds are checked because the arrays come from a file.
@njit(cache=True, nogil=True, boundscheck=True)
def _tally(offsets: Ints, values: Ints, lists: Ints, end: int) -> Ints:
    counts = np.zeros(end, np.int32)
    for one in lists:
        for place in range(offsets[one], offsets[one + 1]):
            counts[np.uint32(values[np.uint32(place)])] += 1
    return counts
