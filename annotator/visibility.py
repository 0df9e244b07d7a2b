"""Finding the words that cannot be seen in pixels, such as "2019" or "to print"."""

import numpy as np

from annotator.arrays import Flags, Floats

ENOUGH = 10
"""A word is judged only if this many held-out pictures have it, and as many lack it."""
SURELY_UNSEEN, SURELY_SEEN = 0.6, 0.68
"""Areas under the ROC curve, where chance is 0.5. Between them, a word must beat chance significantly."""
SIGMAS = 2.5
MUTED = 0.05


def mute(probabilities: Floats, visible: Flags) -> Floats:
    """Keep unseen words under MUTED, too low to be shown or found, and pictures in their order for each."""
    return np.where(visible, probabilities, probabilities * MUTED / (probabilities + MUTED))


def is_unseen(with_word: Floats, without: Floats) -> bool:
    """Whether a word's held-out scores fail to tell the pictures that have it from the others."""
    have, lack = len(with_word), len(without)
    if min(have, lack) < ENOUGH:
        return False
    others = np.sort(without)
    below = np.searchsorted(others, with_word, "left") + np.searchsorted(others, with_word, "right")
    by_chance = np.sqrt((have + lack + 1) / (12 * have * lack))
    return bool(below.mean() / 2 / lack < np.clip(0.5 + SIGMAS * by_chance, SURELY_UNSEEN, SURELY_SEEN))


def unseen_words(held_out: Floats, truth: Flags) -> tuple[int, ...]:
    columns = enumerate(zip(held_out.T, truth.T, strict=True))
    return tuple(word for word, (scores, true) in columns if is_unseen(scores[true], scores[~true]))
