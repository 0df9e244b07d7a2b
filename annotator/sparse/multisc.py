"""The first paper's method: a word's score is how well its pictures reconstruct this one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.calibration import OrderKeeping
from annotator.hints import Hints
from annotator.method import Course, Given, Trained
from annotator.ranking import Ranking
from annotator.sparse.dictionary import Dictionary, Sight
from annotator.sparse.layers import score_word_alone, score_words
from annotator.stored import stored


@stored
@dataclass(frozen=True)
class MultiSC:
    calibration: OrderKeeping
    hints: Hints

    def probabilities(self, sight: Sight, dictionary: Dictionary, labels: csr_array, given: Given) -> Floats:
        return self.hints.adjust(
            self.calibration.probabilities(likeness(sight, dictionary, labels)), given, labels
        )

    def witnesses(self, sight: Sight, dictionary: Dictionary, labels: csr_array) -> tuple[Ints, Floats]:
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
    calibration = OrderKeeping.fit(cosines, course.truth)
    held_out = np.array([calibration.probabilities(row) for row in cosines])
    ranking = Ranking.tuned(course.labels.sum(axis=0), held_out, course.truth, exponents=(0.0,))
    return Trained(MultiSC(calibration, Hints.fit(held_out, course.truth)), held_out, ranking)
