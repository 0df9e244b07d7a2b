"""Finding the words that cannot be seen in pixels, such as "2019" or "to print"."""

import numpy as np

from annotator.annotation import SEARCHABLE
from annotator.arrays import Flags, Floats, Ints

ENOUGH = 10
"""A word is judged only if this many held-out pictures have it, and as many lack it."""
SURELY_NON_VISUAL, SURELY_VISUAL = 0.6, 0.68
"""Areas under the ROC curve, where chance is 0.5. Between them, a word must beat chance significantly."""
SIGMAS = 2.5


def mute(probabilities: Floats, non_visual: Ints) -> Floats:
    """Keep non-visual words too low to be found, and the lower the likelier they seemed: with no sign of a
    word in the pixels, a high score only says that it is common. Low scores stay much as they were."""
    muted, scores = probabilities.copy(), probabilities[..., non_visual]
    muted[..., non_visual] = scores / (1 + (scores / SEARCHABLE) ** 3)
    return muted


def is_non_visual(with_word: Floats, without: Floats) -> bool:
    """Whether a word's held-out scores fail to tell the pictures that have it from the others."""
    have, lack = len(with_word), len(without)
    if min(have, lack) < ENOUGH:
        return False
    others = np.sort(without)
    below = np.searchsorted(others, with_word, "left") + np.searchsorted(others, with_word, "right")
    by_chance = np.sqrt((have + lack + 1) / (12 * have * lack))
    return bool(below.mean() / 2 / lack < np.clip(0.5 + SIGMAS * by_chance, SURELY_NON_VISUAL, SURELY_VISUAL))


def non_visual_words(held_out: Floats, truth: Flags) -> Ints:
    columns = zip(held_out.T, truth.T, strict=True)
    return np.flatnonzero([is_non_visual(scores[true], scores[~true]) for scores, true in columns])
