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
from annotator.sparse.dictionary import Dictionary, Query


@dataclass(frozen=True)
class MultiSC:
    calibration: OrderKeeping
    cooccurrence: Cooccurrence

    def probabilities(
        self, queries: Sequence[Query], dictionary: Dictionary, labels: csr_array, given: Sequence[Given]
    ) -> Floats:
        scores = (self.calibration.probabilities(query.word_scores) for query in queries)
        return np.array([self.cooccurrence.adjust(*each, labels) for each in zip(scores, given, strict=True)])

    def witnesses(self, query: Query, dictionary: Dictionary, labels: csr_array) -> tuple[Ints, Floats]:
        if dictionary.coding.single_layer:
            return query.neighbours, np.abs(query.cosines)
        return query.code.rows, np.abs(query.code.weights)

    def without(self, folds: Sequence[Ints], dictionary: Dictionary, labels: csr_array) -> list["MultiSC"]:
        return [self] * len(folds)


def train_multisc(context: FitContext) -> Trained:
    cosines = np.empty(context.truth.shape, np.float32)
    for i, query in enumerate(context.queries):
        cosines[i] = query.word_scores
        context.progress("Scoring words", i + 1, len(cosines))
    calibration = OrderKeeping.fit(cosines, context.truth)
    held_out = np.array([calibration.probabilities(row) for row in cosines])
    ranking = Ranking.tuned(context.labels.sum(axis=0), held_out, context.truth, exponents=(0.0,))
    return Trained(MultiSC(calibration, Cooccurrence.fit(held_out, context.truth)), held_out, ranking)
