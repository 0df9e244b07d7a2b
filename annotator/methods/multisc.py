"""The first paper's method: a word's score is how well its pictures reconstruct this one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.methods.calibration import OrderKeeping
from annotator.methods.cooccurrence import Cooccurrence
from annotator.methods.protocol import FitContext, Given, Trained
from annotator.methods.ranking import Ranking
from annotator.model.serialization import stored
from annotator.sparse.dictionary import Dictionary, Query
from annotator.sparse.layers import score_word_alone, score_words


@stored
@dataclass(frozen=True)
class MultiSC:
    calibration: OrderKeeping
    cooccurrence: Cooccurrence

    def probabilities(self, query: Query, dictionary: Dictionary, labels: csr_array, given: Given) -> Floats:
        return self.cooccurrence.adjust(
            self.calibration.probabilities(likeness(query, dictionary, labels)), given, labels
        )

    def witnesses(self, query: Query, dictionary: Dictionary, labels: csr_array) -> tuple[Ints, Floats]:
        if dictionary.coding.single_layer:
            return query.neighbours, np.abs(query.cosines)
        return query.code.rows, np.abs(query.code.weights)

    def without(self, folds: Sequence[Ints], dictionary: Dictionary, labels: csr_array) -> list["MultiSC"]:
        return [self] * len(folds)


def likeness(query: Query, dictionary: Dictionary, labels: csr_array) -> Floats:
    """Eq. 14 for every word."""
    picture, atoms, penalty = query.picture, dictionary.atoms, dictionary.word_penalty
    if not dictionary.coding.single_layer:
        return score_words(picture, atoms, query.code.below(labels.shape[0]), labels, penalty)
    by_word, usable = labels.tocsc(), dictionary.present.copy()
    usable[query.twins] = False
    carriers = np.split(by_word.indices.astype(np.int64), by_word.indptr[1:-1])
    return np.array([score_word_alone(picture, atoms, rows[usable[rows]], penalty) for rows in carriers])


def train_multisc(context: FitContext) -> Trained:
    cosines = np.array(
        [likeness(query, context.dictionary, context.labels) for query in context.queries], np.float32
    )
    calibration = OrderKeeping.fit(cosines, context.truth)
    held_out = np.array([calibration.probabilities(row) for row in cosines])
    ranking = Ranking.tuned(context.labels.sum(axis=0), held_out, context.truth, exponents=(0.0,))
    return Trained(MultiSC(calibration, Cooccurrence.fit(held_out, context.truth)), held_out, ranking)
