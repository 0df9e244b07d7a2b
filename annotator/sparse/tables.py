"""Sparse (pictures, words) tables of labels."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array


def word_table(rows: Iterable[Iterable[int]], words: int) -> csr_array:
    """A (pictures, words) table of ones, from each picture's word numbers."""
    numbers: list[int] = []
    starts = [0]
    for row in rows:
        numbers += sorted(set(row))
        starts.append(len(numbers))
    parts = np.ones(len(numbers), np.float32), np.array(numbers, np.int32), np.array(starts, np.int32)
    return csr_array(parts, shape=(len(starts) - 1, words))


def row_words(table: csr_array, row: int) -> list[int]:
    return table.indices[table.indptr[row] : table.indptr[row + 1]].tolist()
