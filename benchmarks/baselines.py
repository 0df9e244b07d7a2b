"""The usual taggers, on the same features. Each yields non-negative scores for each of its settings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from annotator.arrays import Floats, unit


@dataclass(frozen=True)
class Task:
    features: Floats
    labels: Floats
    queries: Floats
    text: Floats
    """A unit vector for each word."""

    def centred(self) -> tuple[Floats, Floats]:
        """Every baseline that learns does better on these than on raw features."""
        centre = self.features.mean(axis=0)
        return unit(self.features - centre), unit(self.queries - centre)


def zero_shot(task: Task) -> Iterator[Floats]:
    for queries in (task.queries, task.queries - task.features.mean(axis=0)):
        for scale in (30, 60, 100, 150):
            yield softmax(scale * queries @ task.text.T, axis=1)


def two_pass_knn(task: Task) -> Iterator[Floats]:
    """2PKNN (Verma and Jawahar): each word's nearest pictures are pooled, and the pool votes by distance."""
    training, queries = task.centred()
    distances = np.sqrt(np.maximum(2 - 2 * queries @ training.T, 0))
    for nearest in (2, 4, 8, 16):
        pool = np.zeros(distances.shape, bool)
        for carriers in map(np.flatnonzero, task.labels.T):
            np.put_along_axis(pool, carriers[np.argsort(distances[:, carriers])[:, :nearest]], True, axis=1)
        for decay in (6, 12, 18, 25):
            votes = pool * np.exp(-decay * distances)
            yield votes @ task.labels / votes.sum(axis=1, keepdims=True)


def tagprop(task: Task) -> Iterator[Floats]:
    """TagProp (Guillaumin et al.): neighbours vote by distance, and each word has a sigmoid of its own,
    fitted on leave-one-out votes. There is one distance, so its weight is a setting rather than learned."""
    training, queries = task.centred()
    own, asked = training @ training.T, queries @ training.T
    np.fill_diagonal(own, -1)
    for cosines in (own, asked):
        cosines[cosines < np.partition(cosines, -200, axis=1)[:, [-200]]] = -3
    for decay in (8, 14, 20):
        known, votes = (softmax(decay * cosines, axis=1) @ task.labels for cosines in (own, asked))
        yield votes
        for shape in (np.asarray, np.sqrt):
            slope, offset = _sigmoids(shape(known), task.labels)
            yield expit(slope * shape(votes) + offset)


def logistic_regression(task: Task) -> Iterator[Floats]:
    """One L2-regularised model a word, as scikit-learn's with that C, all solved together."""
    training, queries = (np.pad(10 * part, ((0, 0), (0, 1)), constant_values=3) for part in task.centred())
    weights = np.zeros((training.shape[1], task.labels.shape[1]))
    weights[-1] = np.log((task.labels.sum(axis=0) + 0.5) / len(training)) / 3
    penalised = np.append(np.ones(len(weights) - 1), 0)[:, None]

    def loss(flat: Floats, penalty: float) -> tuple[float, Floats]:
        w = flat.reshape(weights.shape)
        logits = training @ w.astype(np.float32)
        p = expit(logits)
        misfit = -np.log(np.where(task.labels, p, 1 - p) + 1e-9).sum(dtype=np.float64)
        slope = training.T @ (p - task.labels) + penalty * penalised * w
        return misfit + penalty * np.sum(penalised * w**2) / 2, slope.ravel()

    for c in (3, 10, 30):
        options = {"maxiter": 60, "maxcor": 5}
        fit = minimize(loss, weights.ravel(), (100 / c,), "L-BFGS-B", jac=True, options=options)
        weights = fit.x.reshape(weights.shape)
        yield expit(queries @ weights).astype(np.float32)


def _sigmoids(votes: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """Each word's slope and offset by damped Newton steps, with a weak pull to a rising slope."""
    slope, offset = np.full(labels.shape[1], 6, np.float32), np.full(labels.shape[1], -4, np.float32)
    for _ in range(15):
        p = expit(slope * votes + offset)
        error, weight = p - labels, p * (1 - p)
        g1, g0 = (error * votes).sum(axis=0) + 0.02 * (slope - 10), error.sum(axis=0)
        h11, h10, h00 = (
            (weight * votes**2).sum(axis=0) + 0.02,
            (weight * votes).sum(axis=0),
            weight.sum(axis=0),
        )
        steps = np.array([h00 * g1 - h10 * g0, h11 * g0 - h10 * g1]) / (h11 * h00 - h10**2)
        slope, offset = (slope, offset) - steps / np.maximum(1, np.abs(steps).max(axis=0) / 3)
    return slope, offset


BASELINES = {
    "Zero-shot": zero_shot,
    "2PKNN": two_pass_knn,
    "TagProp": tagprop,
    "Logistic regression": logistic_regression,
}
