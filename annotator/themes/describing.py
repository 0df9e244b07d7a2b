"""The descriptions that themes are found in: people's words where there are some, else the text encoder's."""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from annotator.arrays import Floats
from annotator.words.fallback import ZeroShotFallback

ENOUGH_WORDS = 2
"""A picture with fewer words from people is described by the text encoder as well."""
LIKELY = 0.4
CHUNK = 1024


def describe(labels: csr_array, features: Floats, fallback: ZeroShotFallback | None) -> csr_array:
    """(pictures, words) weights. `labels` are people's words for the first of the pictures."""
    labels = csr_array(
        vstack([labels, csr_array((len(features) - labels.shape[0], labels.shape[1]))]), dtype=np.float32
    )
    if fallback is None:
        return labels
    zero_shot, columns = fallback.zero_shot, fallback.columns
    bare = np.flatnonzero(np.diff(labels.indptr) < ENOUGH_WORDS)
    parts = [csr_array((0, len(columns)))]
    for start in range(0, len(bare), CHUNK):
        probabilities = zero_shot.probabilities(features[bare[start : start + CHUNK]].astype(np.float32))
        parts.append(csr_array(probabilities**2 * (probabilities >= LIKELY)))
    guessed = vstack(parts).tocoo()
    guesses = csr_array((guessed.data, (bare[guessed.row], columns[guessed.col])), shape=labels.shape)
    # A guess that one picture alone has links nothing, yet tf-idf would let it outweigh all the others.
    guessed_for = np.bincount(guesses.indices, minlength=labels.shape[1])
    shared = guessed_for >= min(1 + len(bare) // 8, 2 + len(bare) // 500)
    descriptions = csr_array(labels.maximum(guesses @ diags_array(shared * 1.0)), dtype=np.float32)
    descriptions.eliminate_zeros()
    return descriptions
