import numpy as np
import pytest
import spams

from annotator.arrays import unit
from annotator.sparse.products import gram
from annotator.sparse.solver import Penalty, solve


def problem(seed, atoms=60, dimensions=24, flaw=None):
    random = np.random.default_rng(seed)
    A = unit(random.normal(size=(atoms, dimensions)) + random.normal(size=dimensions))
    if flaw == "duplicates":
        A[1::4] = A[::4]
        A[-5:] = A[:5]
    elif flaw == "zeros":
        A[::3] = A[10:20] = 0
    y = unit(A[random.choice(atoms, 4)].sum(axis=0) + 0.2 * random.normal(size=dimensions))
    starts = np.unique([0, atoms, *random.integers(1, atoms, atoms // 5)])
    return A, starts, y


def objective(A, starts, y, penalty, w):
    w = w.astype(float)
    groups = np.sqrt(np.add.reduceat(w * w, starts[:-1])).sum()
    return np.sum((w @ A - y) ** 2) + penalty.l1 * np.abs(w).sum() + penalty.l2 * groups


def by_spams(A, starts, y, penalty):
    groups = np.repeat(np.arange(1, len(starts), dtype=np.int32), np.diff(starts))
    return spams.fistaFlat(
        np.asfortranarray(y[:, None], float),
        np.asfortranarray(A.T, float),
        np.zeros((len(A), 1), order="F"),
        loss="square",
        # SPAMS divides by the groups' weight, which it calls lambda1.
        regul="sparse-group-lasso-l2" if penalty.l2 else "l1",
        lambda1=(penalty.l2 or penalty.l1) / 2,
        lambda2=penalty.l1 / 2,
        groups=groups,
        pos=not penalty.signed,
        max_it=4000,
        tol=1e-12,
        numThreads=1,
    )[:, 0]


@pytest.mark.parametrize("flaw", [None, "duplicates", "zeros"])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("l1", "l2"), [(0.05, 0.05), (0.01, 0.0), (0.0, 0.2), (0.3, 0.01)])
def test_objective_agrees_with_spams(l1, l2, signed, flaw):
    for seed, atoms in enumerate([20, 60, 300]):
        A, starts, y = problem(seed, atoms, flaw=flaw)
        penalty = Penalty(l1, l2, signed, tolerance=2e-4)
        w, gap = solve(A, np.arange(atoms), starts, y, penalty)
        reference = objective(A, starts, y, penalty, by_spams(A, starts, y, penalty))
        assert gap < 3e-4
        assert objective(A, starts, y, penalty, w) == pytest.approx(reference, rel=1e-4)
        assert signed or w.min() >= 0


@pytest.mark.parametrize("seed", range(5))
def test_the_returned_gap_bounds_the_distance_from_the_optimum(seed):
    A, starts, y = problem(seed)
    penalty = Penalty(0.05, 0.05, tolerance=0.2)
    w, gap = solve(A, np.arange(len(A)), starts, y, penalty)
    value = objective(A, starts, y, penalty, w)
    assert (value - objective(A, starts, y, penalty, by_spams(A, starts, y, penalty))) / value <= gap + 1e-6


def test_a_zero_target_a_large_penalty_or_no_atoms_give_an_empty_code():
    A, starts, y = problem(0)
    rows = np.arange(len(A))
    assert not solve(A, rows, starts, 0 * y, Penalty(0.05, 0.05))[0].any()
    assert not solve(A, rows, starts, y, Penalty(2.5, 0.05))[0].any()
    assert solve(A, rows[:0], starts[:1], y, Penalty(0.05, 0.05))[0].size == 0


@pytest.mark.parametrize("count", range(11))
def test_gram_matrix_is_right_at_every_edge_of_its_tiles(count):
    A, rows = problem(1)[0], np.arange(count) * 3
    np.testing.assert_allclose(gram(A, rows), A[rows] @ A[rows].T, atol=1e-6)
