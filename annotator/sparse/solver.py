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

from annotator.arrays import Flags, Floats, Ints
from annotator.sparse.products import correlate, dot, gram, kernel, step, subtract_row

MAX_SWEEPS = 5000
MAX_ROUNDS = 200
FIRST_ATOMS = 96
"""Atoms that a round may add to the working set, until the set is larger than this."""


class Penalty(NamedTuple):
    l1: float
    l2: float
    signed: bool = False
    tolerance: float = 1e-3
    """The relative duality gap to stop at. The objective's own error is usually a hundredth of it or less."""


@kernel
def solve(atoms: Floats, rows: Ints, starts: Ints, y: Floats, penalty: Penalty) -> tuple[Floats, float]:
    """The code of y over A = atoms[rows], and its relative duality gap. Numbers are float32."""
    w, working = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.bool_)
    yy, c = float(dot(y, y)), correlate(atoms, rows, y)
    z = c.copy()
    gap = _gap(w, c, z, starts, yy, penalty)
    for _ in range(MAX_ROUNDS):
        if gap <= penalty.tolerance or not _widen(working, z, starts, penalty):
            break
        chosen = np.flatnonzero(working)
        part = w[chosen]
        descend(gram(atoms, rows[chosen]), c[chosen], _restrict(starts, working), yy, penalty, part)
        residual = y.copy()
        for i, atom in enumerate(chosen):
            w[atom] = part[i]
            subtract_row(residual, part[i], atoms, rows[atom])
        z = correlate(atoms, rows, residual)
        gap = _gap(w, c, z, starts, yy, penalty)
    return w, gap


@kernel
def descend(G: Floats, c: Floats, starts: Ints, yy: float, penalty: Penalty, w: Floats) -> None:
    """Block coordinate descent on w, in place, given G = A'A, c = A'y and yy = y'y."""
    z = c.copy()  # A'(y - Aw), kept up to date by _move
    for j in range(len(w)):
        subtract_row(z, w[j], G, j)
    way, order = np.empty_like(z), np.arange(len(starts) - 1)
    for sweep in range(MAX_SWEEPS):
        _shuffle(order, sweep)
        for k in order:
            lo, hi = starts[k], starts[k + 1]
            size = _resize_group(G, z, w, lo, hi, penalty, way) if penalty.l2 > 0 else 1.0
            if size > 0:
                _improve_atoms(G, z, w, lo, hi, penalty, size)
        if sweep % 3 == 2 and _gap(w, c, z, starts, yy, penalty) <= penalty.tolerance:
            break


@step
def _shuffle(order: Ints, seed: int) -> None:
    """On atoms as alike as these, a fixed order needs a third more sweeps. The same seed, the same code."""
    for i in range(1, len(order)):
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        j = ((seed >> 15) * (i + 1)) >> 16
        order[i], order[j] = order[j], order[i]


@step
def _resize_group(G: Floats, z: Floats, w: Floats, lo: int, hi: int, penalty: Penalty, way: Floats) -> float:
    """Move a group to the lowest point on a ray from 0, and return its norm. The ray runs through its weights
    or, if those are 0, the steepest way down. Steps of one atom can neither leave nor reach the kink at 0."""
    active = _norm(w, lo, hi) > 0
    for j in range(lo, hi):
        way[j] = w[j] if active else _shrink(z[j], penalty)
    length = _norm(way, lo, hi)
    if not active and length <= penalty.l2 / 2:
        return 0.0
    slope, curvature = -penalty.l2 / 2 * length, 0.0
    for j in range(lo, hi):
        slope += way[j] * z[j] - penalty.l1 / 2 * abs(way[j])
        for i in range(lo, hi):
            curvature += way[j] * G[j, i] * way[i]
    factor = max(1.0 * active + slope / curvature, 0.0) if curvature > 0 else 0.0
    # Steps of one atom make a small change more cheaply.
    if active and abs(factor - 1) < 0.02:
        return length
    for j in range(lo, hi):
        _move(G, z, w, j, factor * way[j])
    return factor * length


@step
def _improve_atoms(G: Floats, z: Floats, w: Floats, lo: int, hi: int, penalty: Penalty, size: float) -> None:
    # The parabola that touches the group's norm at `size` lies above it, so these steps never go uphill.
    stiffness = penalty.l2 / (2 * size)
    for j in range(lo, hi):
        if G[j, j] > 0:
            _move(G, z, w, j, _shrink(z[j] + G[j, j] * w[j], penalty) / (G[j, j] + stiffness))


@kernel
def _widen(working: Flags, z: Floats, starts: Ints, penalty: Penalty) -> bool:
    """Add the atoms that break the optimality conditions most. False if none outside the set does."""
    excess = np.zeros(len(z))
    for k in range(len(starts) - 1):
        lo, hi = starts[k], starts[k + 1]
        # An active group's pull equals l2 / 2 only at the exact optimum: allow for stopping short of it.
        if _pull(z, lo, hi, penalty) > 0.9 * penalty.l2 / 2:
            for j in range(lo, hi):
                excess[j] = 0.0 if working[j] else abs(_shrink(z[j], penalty))
    breaking, room = np.flatnonzero(excess), max(FIRST_ATOMS, len(np.flatnonzero(working)))
    for i in range(min(room, len(breaking))):
        worst = breaking[i] if len(breaking) <= room else excess.argmax()
        working[worst], excess[worst] = True, 0.0
    return len(breaking) > 0


@kernel
def _restrict(starts: Ints, working: Flags) -> Ints:
    """The starts of the groups that have atoms in the working set, counted within that set."""
    within, groups = np.zeros(len(starts), np.int64), 0
    for k in range(len(starts) - 1):
        within[groups + 1] = within[groups]
        for j in range(starts[k], starts[k + 1]):
            within[groups + 1] += working[j]
        groups += within[groups + 1] > within[groups]
    return within[: groups + 1]


@step
def _gap(w: Floats, c: Floats, z: Floats, starts: Ints, yy: float, penalty: Penalty) -> float:
    """(primal - dual) / primal, where the dual point is the residual, scaled down until it is feasible."""
    ry = yy - float(dot(w, c))
    rr = ry - float(dot(w, z))
    primal, scale = rr, 1.0
    for k in range(len(starts) - 1):
        lo, hi = starts[k], starts[k + 1]
        largest = 0.0
        for j in range(lo, hi):
            primal += penalty.l1 * abs(w[j])
            largest = max(largest, abs(z[j]) if penalty.signed else z[j])
        primal += penalty.l2 * _norm(w, lo, hi)
        pull = _pull(z, lo, hi, penalty)
        if pull > penalty.l2 / 2:
            # Either factor makes the group feasible.
            scale = min(scale, max(penalty.l2 / 2 / pull, penalty.l1 / 2 / largest))
    return (primal - (2 * scale * ry - scale * scale * rr)) / max(primal, 1e-30)


@step
def _shrink(value: float, penalty: Penalty) -> float:
    """Soft thresholding by l1 / 2."""
    below = min(value + penalty.l1 / 2, 0.0) if penalty.signed else 0.0
    return max(value - penalty.l1 / 2, 0.0) + below


@step
def _pull(z: Floats, lo: int, hi: int, penalty: Penalty) -> float:
    """How hard the residual pulls on a group. A zero group is optimal while this is at most l2 / 2."""
    total = 0.0
    for j in range(lo, hi):
        total += _shrink(z[j], penalty) ** 2
    return np.sqrt(total)


@step
def _norm(w: Floats, lo: int, hi: int) -> float:
    total = 0.0
    for j in range(lo, hi):
        total += w[j] * w[j]
    return np.sqrt(total)


@step
def _move(G: Floats, z: Floats, w: Floats, j: int, value: float) -> None:
    change = np.float32(value) - w[j]
    if change:
        subtract_row(z, change, G, j)
        w[j] = value
