"""Judging scores, a (pictures, words) table, against the truth, a table of flags of the same shape."""

from collections.abc import Sequence

import numpy as np

from annotator.annotation import SHOWN
from annotator.arrays import Flags, Floats
from annotator.report import Quality, WordQuality

PAPER_WORDS = 5
"""The number of words that the papers give each picture."""


def best_words(ranks: Floats, count: int) -> Flags:
    """Each picture's `count` highest words. A word that scores 0 is never among them."""
    count = min(count, ranks.shape[-1])
    chosen = np.zeros(ranks.shape, bool)
    np.put_along_axis(chosen, np.argpartition(ranks, -count, axis=-1)[..., -count:], True, axis=-1)
    return chosen & (ranks > 0)


def precision_recall(given: Flags, truth: Flags) -> tuple[Floats, Floats]:
    """For each word that occurs in the truth. A word that is never given has precision 0."""
    right, true = (given & truth).sum(axis=0), truth.sum(axis=0)
    return (right / np.maximum(given.sum(axis=0), 1))[true > 0], right[true > 0] / true[true > 0]


def f1(given: Flags, truth: Flags) -> float:
    precision, recall = (float(each.mean()) for each in precision_recall(given, truth))
    return 2 * precision * recall / (precision + recall) if recall else 0.0


def average_precisions(scores: Floats, truth: Flags) -> Floats:
    """For each word that occurs in the truth. Pictures with equal scores share the last of their ranks."""
    precisions = []
    for word in np.flatnonzero(truth.any(axis=0)):
        everyone, true = np.sort(scores[:, word]), np.sort(scores[truth[:, word], word])
        found = len(true) - np.searchsorted(true, true)
        precisions.append(np.mean(found / (len(everyone) - np.searchsorted(everyone, true))))
    return np.array(precisions)


def calibration_error(scores: Floats, right: Flags) -> float:
    steps = np.minimum(scores * 10, 9).astype(int)
    return float(np.abs(np.bincount(steps, scores - right)).sum() / len(scores))


def judge(
    words: Sequence[str], scores: Floats, truth: Flags, five: Flags, own_cut: Flags, threshold: float = SHOWN
) -> tuple[Quality, tuple[WordQuality, ...]]:
    """`five` and `own_cut` are the words given to each picture under those two rules."""
    precision, recall = precision_recall(five, truth)
    average = average_precisions(scores, truth)
    shown = scores >= threshold
    quality = Quality(
        pictures=len(truth),
        words=len(recall),
        precision_at_5=float(precision.mean()),
        recall_at_5=float(recall.mean()),
        f1_at_5=f1(five, truth),
        n_plus=int(np.count_nonzero(recall)),
        f1_own_cut=f1(own_cut, truth),
        mean_ap=float(average.mean()),
        shown_per_picture=float(shown.sum() / len(truth)),
        precision_shown=float(truth[shown].mean()) if shown.any() else None,
        recall_shown=float(shown[truth].mean()),
        calibration_error=calibration_error(scores[shown], truth[shown]) if shown.any() else None,
    )
    counts = truth.sum(axis=0)
    return quality, tuple(
        WordQuality(words[word], int(counts[word]), *map(float, figures))
        for word, *figures in zip(np.flatnonzero(counts).tolist(), precision, recall, average, strict=True)
    )
