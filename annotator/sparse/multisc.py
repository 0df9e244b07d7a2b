"""The first paper's method: a word's score is how well its pictures reconstruct this one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.calibration import Calibration, Trial
from annotator.method import Course, Trained
from annotator.ranking import Ranking
from annotator.sparse.dictionary import Dictionary, Sight
from annotator.sparse.layers import score_word_alone, score_words
from annotator.stored import stored

PRIOR = np.array([1.0, 3.0, 3.0, 1.0])


@stored
@dataclass(frozen=True)
class MultiSC:
    calibration: Calibration
    """Makes probabilities of Eq. 14's cosines, and leaves the order of a picture's words as it is."""

    def probabilities(self, sight: Sight, dictionary: Dictionary, labels: csr_array) -> Floats:
        return self.calibrate(likeness(sight, dictionary, labels))

    def calibrate(self, cosines: Floats) -> Floats:
        return self.calibration.probabilities(_signals(cosines)) * (cosines > 0)

    def witnesses(self, sight: Sight, dictionary: Dictionary) -> tuple[Ints, Floats]:
        if dictionary.coding.single_layer:
            return sight.neighbours, np.abs(sight.cosines)
        return sight.code.rows, np.abs(sight.code.weights)

    def without(self, folds: Sequence[Ints], dictionary: Dictionary, labels: csr_array) -> list["MultiSC"]:
        return [self] * len(folds)


def likeness(sight: Sight, dictionary: Dictionary, labels: csr_array) -> Floats:
    """Eq. 14 for every word."""
    picture, atoms, penalty = sight.picture, dictionary.atoms, dictionary.word_penalty
    if not dictionary.coding.single_layer:
        return score_words(picture, atoms, sight.code.below(labels.shape[0]), labels, penalty)
    by_word, usable = labels.tocsc(), dictionary.present.copy()
    usable[sight.twins] = False
    carriers = np.split(by_word.indices.astype(np.int64), by_word.indptr[1:-1])
    return np.array([score_word_alone(picture, atoms, rows[usable[rows]], penalty) for rows in carriers])


def train_multisc(course: Course) -> Trained:
    cosines = np.array(
        [likeness(sight, course.dictionary, course.labels) for sight in course.sights], np.float32
    )
    trials = (
        Trial(_signals(row), truth, hard=row > row.max() / 2, counted=row > 0)
        for row, truth in zip(cosines, course.truth, strict=True)
    )
    calibration = Calibration.fit(trials, PRIOR, firmness=0.1)
    if calibration.weights[1:3].sum() <= 0 or calibration.weights[3] < 0:
        # Labels that have nothing to do with the pictures must not turn the paper's order round.
        calibration = Calibration(PRIOR, calibration.rate)
    scorer = MultiSC(calibration)
    held_out = np.array([scorer.calibrate(row) for row in cosines], np.float32)
    return Trained(scorer, held_out, Ranking.tuned(course.labels.sum(axis=0), held_out, course.truth, (0.0,)))


def _signals(cosines: Floats) -> Floats:
    place = len(cosines) + 1 - np.searchsorted(np.sort(cosines), cosines, "right")
    return np.stack([np.ones_like(cosines), cosines - 0.8, cosines - cosines.max(), -np.log(place)])
