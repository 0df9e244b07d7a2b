"""The sparse group lasso, which both layers solve:

    minimise over w    ||A w - y||^2  +  l1 ||w||_1  +  l2 sum_k ||w_k||_2        (optionally w >= 0)

A is (dimensions, atoms) and is passed transposed, one atom a row. Group k is the atoms
`starts[k]:starts[k + 1]`. With l2 = 0 this is the lasso.

A code uses few atoms, so `solve` keeps a working set of those that break the optimality conditions and forms
the Gram matrix of that set alone. Both it and `descend` stop on the duality gap, relative to the objective,
which bounds the distance from the optimum.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from annotator.arrays import Floats, Ints

# Without "nnan" and "ninf": sums may be reordered into SIMD lanes, and comparisons stay exact.
kernel = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})

MAX_SWEEPS = 5000
MAX_ROUNDS = 200
FIRST_ATOMS = 48
"""Atoms that a round may add to the working set, until the set is larger than this."""


class Penalty(NamedTuple):
    l1: float
    l2: float
    signed: bool = False
    tolerance: float = 1e-3
    """The relative duality gap to stop at. The objective's own error is about the square of it."""


@kernel
def solve(atoms: Floats, rows: Ints, starts: Ints, y: Floats, penalty: Penalty) -> tuple[Floats, float]:
    """The code of y over A = atoms[rows], and its relative duality gap. `atoms` and `y` are float32."""
    w = np.zeros(len(rows))
    yy = float(dot(y, y))
    c = correlate_rows(atoms, rows, y)
    z = c.copy()
    working = np.zeros(len(rows), np.bool_)
    gap = _gap(w, c, z, starts, yy, penalty)
    for _ in range(MAX_ROUNDS):
        if gap <= penalty.tolerance or not _widen(working, z, starts, penalty):
            break
        chosen = np.flatnonzero(working)
        part = w[chosen]
        descend(gram(atoms, rows[chosen]), c[chosen], np.searchsorted(chosen, starts), yy, penalty, part)
        residual = y.copy()
        for i, atom in enumerate(chosen):
            w[atom] = part[i]
            _subtract(residual, np.float32(part[i]), atoms[rows[atom]])
        z = correlate_rows(atoms, rows, residual)
        gap = _gap(w, c, z, starts, yy, penalty)
    return w, gap


@kernel
def descend(G: Floats, c: Floats, starts: Ints, yy: float, penalty: Penalty, w: Floats) -> None:
    """Block coordinate descent on w, in place, given G = A'A, c = A'y and yy = y'y."""
    z = c.copy()  # A'(y - Aw), kept up to date by _move
    for j in range(len(w)):
        _subtract(z, w[j], G[j])
    alone = np.empty_like(z)
    for sweep in range(MAX_SWEEPS):
        for k in range(len(starts) - 1):
            _improve_group(G, z, w, starts[k], starts[k + 1], penalty, alone)
        if sweep % 2 and _gap(w, c, z, starts, yy, penalty) <= penalty.tolerance:
            break


@kernel
def _improve_group(
    G: Floats, z: Floats, w: Floats, lo: int, hi: int, penalty: Penalty, alone: Floats
) -> None:
    size2 = _squares(w, lo, hi)
    if penalty.l2 > 0:
        # Coordinate steps can neither leave nor reach w_k = 0, where the group's norm has its kink.
        for j in range(lo, hi):
            alone[j] = z[j] + (dot(G[j, lo:hi], w[lo:hi]) if size2 > 0 else 0.0)
        pull = _pull(alone, lo, hi, penalty)
        if pull <= penalty.l2 / 2:
            for j in range(lo, hi):
                _move(G, z, w, j, 0.0)
            return
        if size2 == 0:
            _enter(G, z, w, lo, hi, penalty, alone, pull)
            size2 = _squares(w, lo, hi)
    for j in range(lo, hi):
        # The parabola that touches ||w_k|| at the current point lies above it: this step never goes uphill.
        curvature = G[j, j] + (penalty.l2 / (2 * np.sqrt(size2)) if size2 > 0 else 0.0)
        if curvature > 0 and (size2 > 0 or penalty.l2 == 0):
            value = _shrink(z[j] + G[j, j] * w[j], penalty) / curvature
            size2 += value * value - w[j] * w[j]
            _move(G, z, w, j, value)


@kernel
def _enter(
    G: Floats, z: Floats, w: Floats, lo: int, hi: int, penalty: Penalty, way: Floats, pull: float
) -> None:
    """Move a zero group to the lowest point along its steepest way down."""
    for j in range(lo, hi):
        way[j] = _shrink(z[j], penalty)
    curvature = 0.0
    for j in range(lo, hi):
        curvature += way[j] * dot(G[j, lo:hi], way[lo:hi])
    step = pull * (pull - penalty.l2 / 2) / curvature
    for j in range(lo, hi):
        _move(G, z, w, j, step * way[j])


@kernel
def _widen(working: np.ndarray, z: Floats, starts: Ints, penalty: Penalty) -> bool:
    """Add the atoms that break the optimality conditions most. False if none outside the set does."""
    excess = np.zeros(len(z))
    for k in range(len(starts) - 1):
        lo, hi = starts[k], starts[k + 1]
        # An active group's pull equals l2 / 2 only at the exact optimum: allow for stopping short of it.
        if _pull(z, lo, hi, penalty) > 0.9 * penalty.l2 / 2:
            for j in range(lo, hi):
                excess[j] = 0.0 if working[j] else abs(_shrink(z[j], penalty))
    added = min(max(FIRST_ATOMS, working.sum()), np.count_nonzero(excess))
    for _ in range(added):
        worst = excess.argmax()
        working[worst], excess[worst] = True, 0.0
    return added > 0


@kernel
def _gap(w: Floats, c: Floats, z: Floats, starts: Ints, yy: float, penalty: Penalty) -> float:
    """(primal - dual) / primal, where the dual point is the residual, scaled down until it is feasible."""
    ry = yy - dot(w, c)
    rr = ry - dot(w, z)
    primal, scale = rr, 1.0
    for k in range(len(starts) - 1):
        lo, hi = starts[k], starts[k + 1]
        largest = 0.0
        for j in range(lo, hi):
            primal += penalty.l1 * abs(w[j])
            largest = max(largest, abs(z[j]) if penalty.signed else z[j])
        primal += penalty.l2 * np.sqrt(_squares(w, lo, hi))
        pull = _pull(z, lo, hi, penalty)
        if pull > penalty.l2 / 2:
            # Either factor makes the group feasible.
            scale = min(scale, max(penalty.l2 / 2 / pull, penalty.l1 / 2 / largest))
    return (primal - (2 * scale * ry - scale * scale * rr)) / max(primal, 1e-30)


@kernel
def _shrink(value: float, penalty: Penalty) -> float:
    """Soft thresholding by l1 / 2."""
    if penalty.signed and value < 0:
        return min(value + penalty.l1 / 2, 0.0)
    return max(value - penalty.l1 / 2, 0.0)


@kernel
def _pull(z: Floats, lo: int, hi: int, penalty: Penalty) -> float:
    """How hard the residual pulls on a group. A zero group is optimal while this is at most l2 / 2."""
    total = 0.0
    for j in range(lo, hi):
        total += _shrink(z[j], penalty) ** 2
    return np.sqrt(total)


@kernel
def _move(G: Floats, z: Floats, w: Floats, j: int, value: float) -> None:
    if value != w[j]:
        _subtract(z, value - w[j], G[j])
        w[j] = value


@kernel
def _squares(w: Floats, lo: int, hi: int) -> float:
    return dot(w[lo:hi], w[lo:hi])


@kernel
def _subtract(vector: Floats, factor: float, other: Floats) -> None:
    for i in range(len(vector)):
        vector[i] -= factor * other[i]


@kernel
def dot(a: Floats, b: Floats) -> float:
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def correlate_rows(atoms: Floats, rows: Ints, y: Floats) -> Floats:
    """atoms[rows] @ y, as float64."""
    c = np.empty(len(rows))
    # Four rows at a time: one sum alone would wait for its own last addition.
    whole = len(rows) - len(rows) % 4
    for j in range(0, whole, 4):
        a0, a1, a2, a3 = atoms[rows[j]], atoms[rows[j + 1]], atoms[rows[j + 2]], atoms[rows[j + 3]]
        s0 = s1 = s2 = s3 = y.dtype.type(0)
        for i in range(len(y)):
            s0, s1, s2, s3 = s0 + a0[i] * y[i], s1 + a1[i] * y[i], s2 + a2[i] * y[i], s3 + a3[i] * y[i]
        c[j], c[j + 1], c[j + 2], c[j + 3] = s0, s1, s2, s3
    for j in range(whole, len(rows)):
        c[j] = dot(atoms[rows[j]], y)
    return c


@kernel
def gram(atoms: Floats, rows: Ints) -> Floats:
    """atoms[rows] @ atoms[rows].T, as float64."""
    G = np.empty((len(rows), len(rows)))
    for i in range(len(rows)):
        for j, value in enumerate(correlate_rows(atoms, rows[: i + 1], atoms[rows[i]])):
            G[i, j] = G[j, i] = value
    return G
