"""The array types that cross module borders, unit length, and a product that is the same in any batch."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1, as float32. A zero vector stays zero."""
    vectors = np.asarray(vectors, dtype=np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))


def by_row(rows: Floats, matrix: Floats) -> Floats:
    """rows @ matrix, where no row's result depends on the others. BLAS rounds by the shape of the batch."""
    return (rows[:, None] @ matrix)[:, 0]
