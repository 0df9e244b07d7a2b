"""Both layers against SPAMS, on one core, on Corel-5k's test pictures.

python -m benchmarks.solver [--pictures 100]

Each side has one setting for all pictures. Ours is the product's, stopping test included. SPAMS is spared its
stopping test, and gets the fewest iterations that bring every picture within GAP of its best known objective.
The last column is a bound that no user can reach: SPAMS is told how many iterations each picture needs.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import spams
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from annotator.arrays import Floats
from annotator.encoders import load_encoder
from annotator.sparse.dictionary import Dictionary
from annotator.sparse.layers import Candidates, Code, code_themes, score_words
from annotator.sparse.solver import solve
from annotator.training import train
from benchmarks.datasets import examples, heading, row

GAP = 1e-4


def milliseconds(works: list[Callable[[], object]], repeats: int = 3) -> float:
    """The mean CPU time of the works, at the best of some passes."""
    passes = []
    for _ in range(repeats):
        start = time.thread_time()
        for work in works:
            work()
        passes.append(time.thread_time() - start)
    return 1000 * min(passes) / len(works)


@dataclass
class Problem:
    """Layer 1 for one picture."""

    dictionary: Dictionary
    candidates: Candidates
    y: Floats

    def __post_init__(self) -> None:
        self.penalty, self.starts = self.dictionary.theme_penalty, self.candidates.starts
        self.atoms = self.dictionary.atoms[self.candidates.rows]
        self.groups = np.repeat(np.arange(1, len(self.starts), dtype=np.int32), np.diff(self.starts))
        self.best = self.objective(self.weights(1e-6))

    def code(self) -> Code:
        return code_themes(self.y, self.dictionary.atoms, self.candidates, self.penalty)

    def weights(self, tolerance: float) -> Floats:
        penalty = self.penalty._replace(tolerance=tolerance)
        return solve(self.dictionary.atoms, self.candidates.rows, self.starts, self.y, penalty)[0]

    def fista(self, iterations: int) -> Floats:
        # SPAMS halves the squared error, and its lambda1 is the groups' weight.
        return spams.fistaFlat(
            np.asfortranarray(self.y[:, None]), self.atoms.T, np.zeros((len(self.atoms), 1), np.float32, "F"),
            loss="square", regul="sparse-group-lasso-l2", lambda1=self.penalty.l2 / 2,
            lambda2=self.penalty.l1 / 2, groups=self.groups, pos=True, max_it=iterations, it0=10**6, tol=0,
            numThreads=1,
        )[:, 0]  # fmt: skip

    def objective(self, w: Floats) -> float:
        groups = np.sqrt(np.add.reduceat(w * w, self.starts[:-1])).sum()
        misfit = np.sum((w @ self.atoms - self.y) ** 2, dtype=np.float64)
        return float(misfit + self.penalty.l1 * np.abs(w).sum() + self.penalty.l2 * groups)

    def gap(self, w: Floats) -> float:
        return self.objective(w) / self.best - 1

    def iterations_needed(self) -> int:
        return next(n for n in map(int, 20 * 1.15 ** np.arange(50)) if self.gap(self.fista(n)) <= GAP)


def layer_1(problems: list[Problem]) -> Floats:
    """Milliseconds for ours, SPAMS, and SPAMS with foreknowledge."""
    needed = [problem.iterations_needed() for problem in problems]
    worst = max(problem.gap(problem.weights(problem.penalty.tolerance)) for problem in problems)
    atoms = np.mean([len(problem.atoms) for problem in problems])
    print(f"{atoms:.0f} atoms: our worst gap is {worst:.1e}; SPAMS takes {min(needed)}-{max(needed)} steps.")
    ours = milliseconds([problem.code for problem in problems])
    theirs = milliseconds([partial(problem.fista, max(needed)) for problem in problems], 2)
    told = milliseconds([partial(problem.fista, n) for problem, n in zip(problems, needed, strict=True)], 2)
    return np.array([ours, theirs, told])


def layer_2(problems: list[Problem], labels: csr_array) -> Floats:
    """SPAMS uses LARS here, which is exact. Gathering its atoms, and Eq. 14, are left off its clock."""
    ours, theirs = [], []
    for problem in problems:
        code, atoms, penalty = problem.code(), problem.dictionary.atoms, problem.dictionary.word_penalty
        ours.append(partial(score_words, problem.y, atoms, code, labels, penalty))
        lasso = partial(spams.lasso, np.asfortranarray(problem.y[:, None]), lambda1=penalty.l1 / 2, pos=True)
        has = labels[code.rows].toarray().T > 0
        theirs += [
            partial(lasso, D=atoms[code.rows[carriers]].T, numThreads=1) for carriers in has[has.any(axis=1)]
        ]
    return np.array([milliseconds(ours), *[milliseconds(theirs) * len(theirs) / len(ours)] * 2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100, help="a fifth of them on the whole dictionary")
    count = parser.parse_args().pictures
    snapshot = train(examples("corel5k", "train"), load_encoder("clip"), method="multisc").snapshot
    test, dictionary = examples("corel5k", "test"), snapshot.dictionary
    features = np.array([each.features for each in test[:: len(test) // count][:count]])
    pictures, present = dictionary.space.place(features), np.ones(len(dictionary.atoms), bool)

    def prefetch(row: Floats, dictionary: Dictionary = dictionary) -> Candidates:
        return dictionary.candidates(dictionary.prefetch(row[None], [False], present)[0])

    with threadpool_limits(1):
        everything = prefetch(features[0], replace(dictionary, coding=replace(dictionary.coding, exact=True)))
        problems = [Problem(dictionary, prefetch(row), y) for row, y in zip(features, pictures, strict=True)]
        one, two = layer_1(problems), layer_2(problems, snapshot.learned.labels)
        whole = layer_1([Problem(dictionary, everything, y) for y in pictures[::5]]) + two
        product = milliseconds([partial(prefetch, row) for row in features]) + one[0] + two[0]

    heading("CPU ms a picture", "themetag", "SPAMS", "Ratio", "Ratio, SPAMS told its iterations")
    for title, (ours, theirs, told) in {
        "Layer 1, same candidates": one,
        "Layer 2": two,
        "Both layers, same candidates": one + two,
        "Both layers, both on the whole dictionary": whole,
        "Prefetch and both layers, against SPAMS on the whole dictionary": (product, *whole[1:]),
    }.items():
        row(title, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}", f"{told / ours:.1f}")


if __name__ == "__main__":
    main()
