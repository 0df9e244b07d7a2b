"""Dot products over chosen rows of a matrix, for Numba kernels: no copy of the rows, and no threads."""

from typing import Any

import numpy as np
from numba import njit

from annotator.arrays import Floats, Ints

# Sums may be reordered into SIMD lanes; comparisons stay exact.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
kernel = njit(cache=True, nogil=True, **_OPTIONS)
step = njit(forceinline=True, **_OPTIONS)
"""For the parts of a kernel: a real call counts references to each array, which costs more than they do."""


@step
def dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@step
def subtract_row(vector: Floats, factor: float, matrix: Floats, row: int) -> None:
    scale = np.float32(factor)
    for i in range(len(vector)):
        vector[i] -= scale * matrix[row, i]


@kernel
def correlate(atoms: Floats, rows: Ints, y: Floats) -> Floats:
    """atoms[rows] @ y"""
    c = np.empty(len(rows), np.float32)
    for j, row in enumerate(rows):
        c[j] = dot(atoms[row], y)
    return c


@kernel
def gram(atoms: Floats, rows: Ints) -> Floats:
    """atoms[rows] @ atoms[rows].T"""
    n = len(rows)
    G = np.empty((n, n), np.float32)
    # In tiles of two by four, so that each number read serves several sums. Edge tiles repeat the last row.
    for i in range(0, n, 2):
        pair = i, min(i + 1, n - 1)
        for j in range(0, i + 2, 4):
            four = min(j, n - 1), min(j + 1, n - 1), min(j + 2, n - 1), min(j + 3, n - 1)
            u, v = rows[pair[0]], rows[pair[1]]
            a, b, c, d = rows[four[0]], rows[four[1]], rows[four[2]], rows[four[3]]
            ua = ub = uc = ud = va = vb = vc = vd = np.float32(0)
            for k in range(atoms.shape[1]):
                uk, vk = atoms[u, k], atoms[v, k]
                ak, bk, ck, dk = atoms[a, k], atoms[b, k], atoms[c, k], atoms[d, k]
                ua, ub, uc, ud = ua + uk * ak, ub + uk * bk, uc + uk * ck, ud + uk * dk
                va, vb, vc, vd = va + vk * ak, vb + vk * bk, vc + vk * ck, vd + vk * dk
            for place, value in enumerate((ua, ub, uc, ud, va, vb, vc, vd)):
                G[pair[place // 4], four[place % 4]] = G[four[place % 4], pair[place // 4]] = value
    return G
