"""Signals into probabilities: one logistic model for all words, fitted on held-out pictures.

People leave out true words, so even the surest tags are confirmed only at some rate. The fit is
P(labelled) = rate * sigmoid(weights . signals), and a rate under COMPLETE is put down to the keywording
rather than to the pictures: otherwise a sparsely keyworded collection would never get a shown tag.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from annotator.arrays import Flags, Floats

COMPLETE = 0.9
RATE_PRIOR = 3.0
"""The logit of the labelling rate that is assumed until the data say otherwise."""
ORDER_PRIOR = {"constant": 1.5, "score": 1.0, "behind the best": 1.0, "place": 1.0}
"""Where the fit of `OrderKeeping` starts."""
EASY_WORDS = 16
"""Words that a picture neither has nor seems to have are sampled, about this many a picture."""


@dataclass(frozen=True)
class Trial:
    """A held-out picture."""

    signals: Mapping[str, Floats]
    """By name, a value for each word."""
    truth: Flags
    hard: Flags
    """Words that are always part of the fit, as the true ones are."""
    counted: Flags
    """Words that may be part of it at all."""


@dataclass(frozen=True)
class Calibration:
    signals: tuple[str, ...]
    """The name of each weight's signal."""
    weights: Floats
    rate: float

    @classmethod
    def fit(cls, trials: Iterable[Trial], prior: Mapping[str, float], firmness: float) -> "Calibration":
        """The most probable weights under a Gaussian prior around `prior`, of precision `firmness`."""
        from scipy.optimize import minimize

        signals, truth, share = _sample_pairs(trials, list(prior))
        start = np.array([*prior.values(), RATE_PRIOR])
        precision = np.append(np.full(len(prior), firmness), 1.0)
        # Signals are strongly correlated; in these coordinates the problem is nearly round.
        curvature = np.diag(precision)
        curvature[:-1, :-1] += 0.05 * signals.T @ signals
        curvature[-1, -1] += 0.01 * truth.sum()
        basis = np.linalg.inv(np.linalg.cholesky(curvature)).T

        def loss(step: Floats) -> tuple[float, Floats]:
            away = basis @ step
            sure, rate = expit(signals @ (start + away)[:-1]), expit((start + away)[-1])
            labelled = np.clip(rate * sure, 1e-12, 1 - 1e-12)
            misfit = share * (labelled - truth) / (1 - labelled)
            slope = np.append((misfit * (1 - sure)) @ signals, misfit.sum() * (1 - rate)) + precision * away
            likelihood = share @ np.log(np.where(truth, labelled, 1 - labelled))
            return precision @ away**2 / 2 - likelihood, basis.T @ slope

        best = start + basis @ minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B").x
        return cls(tuple(prior), best[:-1].astype(np.float32), float(expit(best[-1])))

    def probabilities(self, signals: Mapping[str, Floats]) -> Floats:
        return max(self.rate, COMPLETE) * expit(self.weights @ _stacked(signals, self.signals))


@dataclass(frozen=True)
class OrderKeeping:
    """Probabilities for the papers' scores, which run from 0 to 1. A picture's words keep their order."""

    calibration: Calibration

    @classmethod
    def fit(cls, scores: Floats, truth: Flags) -> "OrderKeeping":
        trials = (
            Trial(cls._signals(row), true, hard=row > row.max() / 2, counted=row > 0)
            for row, true in zip(scores, truth, strict=True)
        )
        constant, score, behind, place = (
            fitted := Calibration.fit(trials, ORDER_PRIOR, firmness=0.1)
        ).weights
        # Labels that have little to do with the pictures must not turn the order round.
        return cls(replace(fitted, weights=np.array([constant, score, max(behind, -score), max(place, 0.1)])))

    def probabilities(self, scores: Floats) -> Floats:
        return (self.calibration.probabilities(self._signals(scores)) * (scores > 0)).astype(np.float32)

    @staticmethod
    def _signals(scores: Floats) -> dict[str, Floats]:
        place = len(scores) + 1 - np.searchsorted(np.sort(scores), scores, "right")
        logs = np.log(np.maximum(scores, 1e-6))
        return {
            "constant": np.ones_like(logs),
            "score": logs,
            "behind the best": logs - logs.max(),
            "place": -np.log(place),
        }


def _stacked(signals: Mapping[str, Floats], names: Sequence[str]) -> Floats:
    return np.array([signals[name] for name in names], np.float32)


def _sample_pairs(trials: Iterable[Trial], names: Sequence[str]) -> tuple[Floats, Flags, Floats]:
    """(picture, word) pairs: their signals, their truth, and how many pairs each stands for."""
    random = np.random.default_rng(0)
    signals, truth, share = [], [], []
    for trial in trials:
        chance = np.where(trial.truth | trial.hard, 1, min(1, EASY_WORDS / len(trial.truth)))
        kept = trial.counted & (random.random(len(chance)) < chance)
        signals.append(_stacked(trial.signals, names)[:, kept].T)
        truth.append(trial.truth[kept])
        share.append(1 / chance[kept])
    return np.concatenate(signals, dtype=np.float64), np.concatenate(truth), np.concatenate(share)
