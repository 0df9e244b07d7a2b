"""Finding the words that cannot be seen in pixels, such as "2019" or "to print"."""

import numpy as np

from annotator.arrays import Flags, Floats

ENOUGH = 10
"""A word is judged only if this many held-out pictures have it, and as many lack it."""
SURELY_UNSEEN, SURELY_SEEN = 0.6, 0.75
"""Areas under the ROC curve, where chance is 0.5. Between them, a word must beat chance significantly."""
SIGMAS = 2.5


def unseen_words(held_out: Floats, truth: Flags) -> tuple[int, ...]:
    """The words whose held-out scores do not tell the pictures that have them from the others."""
    have, lack = truth.sum(axis=0), len(truth) - truth.sum(axis=0)
    unseen = []
    for word in np.flatnonzero(np.minimum(have, lack) >= ENOUGH):
        true, others = held_out[truth[:, word], word], np.sort(held_out[~truth[:, word], word])
        below = np.searchsorted(others, true, "left") + np.searchsorted(others, true, "right")
        area = below.mean() / 2 / lack[word]
        by_chance = np.sqrt((len(truth) + 1) / (12 * have[word] * lack[word]))
        if area < np.clip(0.5 + SIGMAS * by_chance, SURELY_UNSEEN, SURELY_SEEN):
            unseen.append(int(word))
    return tuple(unseen)
