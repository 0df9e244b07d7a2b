"""The descriptions that themes are found in: people's words where there are some, else the text encoder's."""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from annotator.arrays import Floats, Ints
from annotator.themes.membership import ENOUGH_WORDS
from annotator.words.fallback import ZeroShotFallback

LIKELY = 0.4
CHUNK = 1024


def describe(labels: csr_array, features: Floats, fallback: ZeroShotFallback | None) -> csr_array:
    """(pictures, words) weights. `labels` are people's words for the first of the pictures."""
    labels = csr_array(
        vstack([labels, csr_array((len(features) - labels.shape[0], labels.shape[1]))]), dtype=np.float32
    )
    if fallback is None:
        return labels
    bare = np.flatnonzero(np.diff(labels.indptr) < ENOUGH_WORDS)
    guesses = guess(fallback, features, bare, labels.shape[1], LIKELY).power(2)
    # A guess that one picture alone has links nothing, yet tf-idf would let it outweigh all the others.
    guessed_for = np.bincount(guesses.indices, minlength=labels.shape[1])
    shared = guessed_for >= min(1 + len(bare) // 8, 2 + len(bare) // 500)
    descriptions = csr_array(labels.maximum(guesses @ diags_array(shared * 1.0)), dtype=np.float32)
    descriptions.eliminate_zeros()
    return descriptions


def guess(fallback: ZeroShotFallback, features: Floats, rows: Ints, words: int, least: float) -> csr_array:
    """(pictures, words): the zero-shot probabilities from `least` up, for the pictures of `rows` only."""
    parts = [csr_array((0, len(fallback.columns)))]
    for start in range(0, len(rows), CHUNK):
        chunk = features[rows[start : start + CHUNK]].astype(np.float32)
        probabilities = fallback.zero_shot.probabilities(chunk)
        parts.append(csr_array(probabilities * (probabilities >= least) * (fallback.columns >= 0)))
    found = vstack(parts).tocoo()
    return csr_array((found.data, (rows[found.row], fallback.columns[found.col])), (len(features), words))
