"""Explaining away: what one text accounts for in a picture, another need not.

A picture is coded over the texts that fit it best, by a non-negative elastic net:

    minimise over w >= 0    w'(G + RIDGE I)w / 2  -  (fits - L1)'w,        G = texts texts'

A running dog fits "horse" fairly well, but once "dog" is in the code, little of that fit is left.
`annotator.sparse` has the general solver, but Numba takes longer to load than an untrained `tag` to run.
"""

import numpy as np

from annotator.arrays import Floats, Ints, by_row

CANDIDATES = 48
L1 = 1.5
RIDGE = 0.1
STEPS = 40


def unexplained(fits: Floats, texts: Floats) -> Floats:
    """(pictures, texts): each fit, less what the other texts of the picture's code account for."""
    best, weights, explained = _coded(fits, texts)
    left = fits - by_row(explained, texts.T)
    left[np.arange(len(fits))[:, None], best] += weights
    return left


def explanation(fits: Floats, texts: Floats) -> Floats:
    """(pictures, d): the sum of the texts in each picture's code."""
    return _coded(fits, texts)[2]


def _coded(fits: Floats, texts: Floats) -> tuple[Ints, Floats, Floats]:
    best = np.argsort(-fits, axis=1)[:, :CANDIDATES]
    atoms = texts[best]
    weights = code(atoms @ atoms.mT, np.take_along_axis(fits, best, axis=1))
    return best, weights, (weights[:, None] @ atoms)[:, 0]


def code(gram: Floats, fits: Floats) -> Floats:
    """(pictures, atoms), by FISTA. The number of steps is fixed, so that no code depends on its batch."""
    identity = np.eye(fits.shape[1], dtype=np.float32)
    curvature = gram + RIDGE * identity
    # The largest absolute row sum bounds the largest eigenvalue.
    step = 1 / np.abs(curvature).sum(axis=2, keepdims=True).max(axis=1, keepdims=True, initial=RIDGE)
    kept, pull = identity - step * curvature, step * (fits[..., None] - L1)
    weights = ahead = np.zeros_like(pull)
    for number in range(STEPS):
        weights, last = np.maximum(kept @ ahead + pull, 0), weights
        ahead = weights + number / (number + 3) * (weights - last)
    return weights[..., 0]
