"""Kernel ridge regression on a few corrected pictures, and its score as a probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from annotator.arrays import Floats, Ints

SHARPNESS = 1.5
PENALTY = 0.5

# Of the signals below, and of the same by `near_misses`.
# `python -m benchmarks.feedback_fit` fits them on training rows, and prints them.
WEIGHTS = np.array([[0.08, 5.05, 1.6, 7.22, -0.41, -4.01], [0.07, 2.18, -1.19, 6.09, 0.09, 0.11]])


@dataclass(frozen=True)
class KernelRidge:
    """A kernel ridge that scores the wanted pictures 1, and the other given ones 0."""

    coefficients: Floats
    scales: Floats
    """What its scores are measured against: see `signals`."""

    @classmethod
    def fit(
        cls, pictures: Floats, wanted: Floats, ordinary: Floats, bursts: Ints | None = None
    ) -> "KernelRidge":
        """`bursts` numbers the groups of near-duplicates, each of which counts as one picture."""
        own = similarity(pictures @ pictures.T)
        inverse = np.linalg.inv(own + PENALTY * np.eye(len(own)))
        coefficients = inverse @ wanted
        bursts = np.arange(len(own)) if bursts is None else bursts
        misses = coefficients / np.diag(inverse)
        for burst in np.flatnonzero(np.bincount(bursts) > 1):
            rows = np.flatnonzero(bursts == burst)
            misses[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], coefficients[rows])
        held_out = (wanted - misses)[wanted > 0]
        examples, others = (len(np.unique(bursts[kind])) for kind in (wanted > 0, wanted == 0))
        scores, size = (
            similarity(ordinary @ pictures.T) @ coefficients,
            np.sqrt(coefficients @ own @ coefficients),
        )

        # Pictures are centred, so an unrelated one is at a cosine of about 0. It stands in for ordinary ones
        # where there are none, or where most of them have the word but were not yet told so.
        unrelated = similarity(np.zeros(len(own))) @ coefficients
        # The lower half only: the upper one holds those that have the word.
        low, usual = np.quantile(scores, [0.16, 0.5]) if len(scores) else (unrelated, unrelated)
        usual = min(usual, 1.1 * unrelated, 0.9)
        spread = max(usual - low, 0.012 * size * (1 + 4 / (len(scores) + 1)))
        # One picture cannot be held out: to begin with, assume a typical distance from the ordinary.
        apart = ((examples - 1) * (held_out.mean() - usual) + 0.15 * size) / examples
        apart = max(apart, 0.08 * size)
        crowd = (np.sum(scores > usual + apart / 2) + 0.5) / (len(scores) + 10)
        return cls(coefficients, np.array([usual, spread, apart, crowd, examples, others]))


def similarity(cosines: Floats) -> Floats:
    return np.exp(SHARPNESS * (cosines - 1))


def signals(scores: Floats, scales: Floats) -> list[Floats]:
    """How far a score is above the usual one: in the ordinary pictures' spread, as a share of the way to 1,
    and as a share of the way to the wanted pictures' held-out scores, which counts more if many go as far."""
    usual, spread, apart, crowd, examples, _ = scales
    above = scores - usual
    reach = np.clip(above / apart, 0, 1)
    return [above / spread, above / (1 - usual), reach, reach * crowd, np.log(examples), np.ones_like(usual)]


def near_misses(scales: Floats) -> Floats:
    """The other given pictures mostly are, and pull all scores down. So they alter each weight."""
    return np.log1p(scales[-1])


def pull_of(scores: Floats, scales: Floats) -> Floats:
    """The probability, less that of an ordinary picture, which is so left exactly as it was."""
    weights = (WEIGHTS[0] + np.multiply.outer(near_misses(scales), WEIGHTS[1])).T
    sure, ordinary = (probability(weights, signals(each, scales)) for each in (scores, scales[0]))
    return np.maximum(sure - ordinary, 0) / (1 - ordinary)


def probability(weights: Floats, signals: Sequence[Floats]) -> Floats:
    """Not by a matrix product, whose rounding would depend on the number of pictures."""
    return expit(sum(weight * signal for weight, signal in zip(weights, signals, strict=True)))
