"""The fused method at tagging time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.methods.calibration import Calibration
from annotator.methods.cooccurrence import Cooccurrence
from annotator.methods.fused.label_statistics import LabelStatistics, Sums, Text
from annotator.methods.fused.neighbours import Neighbourhood
from annotator.methods.fused.signals import signals
from annotator.methods.protocol import Given
from annotator.sparse.dictionary import Dictionary, Query

ENOUGH_SUBSTANCE = 0.3
"""A plain sky or a close-up of sand looks somewhat blank too, and keeps its tags."""


@dataclass(frozen=True)
class Fused:
    kernel_penalty: float
    linear_penalty: float
    statistics: LabelStatistics
    text: Text | None
    calibration: Calibration
    cooccurrence: Cooccurrence
    familiar: float
    """Nearly every training picture has a neighbour at this cosine or nearer."""

    def probabilities(
        self, queries: Sequence[Query], dictionary: Dictionary, labels: csr_array, given: Sequence[Given]
    ) -> Floats:
        zero_shot: Iterable[Floats | None] = [None] * len(queries)
        substance: Floats = np.ones(len(queries), np.float32)
        if self.text:
            features = np.array([query.features for query in queries])
            zero_shot, substance = self.text.zero_shot.with_substance(features, [q.regions for q in queries])
        rows = []
        for query, by_meaning, shows, known in zip(queries, zero_shot, substance, given, strict=True):
            near = Neighbourhood.of(query, dictionary.atoms, self.kernel_penalty)
            table = signals(query, near, labels, self.statistics, self.text, by_meaning)
            if "layer 2" in self.calibration.signals:  # As in a model of format 1.
                table["layer 2"] = query.word_scores
            scores = self.calibration.probabilities(table) * self._confidence(query, shows)
            rows.append(self.cooccurrence.adjust(scores, known, labels))
        return np.array(rows)

    def witnesses(self, query: Query, dictionary: Dictionary, labels: csr_array) -> tuple[Ints, Floats]:
        near = Neighbourhood.of(query, dictionary.atoms, self.kernel_penalty)
        rows = np.concatenate([near.rows, query.code.rows])
        return rows, np.concatenate([np.maximum(near.ridge, 0) + near.votes, np.abs(query.code.weights)])

    def without(self, folds: Sequence[Ints], dictionary: Dictionary, labels: csr_array) -> list["Fused"]:
        sums = Sums.of(dictionary.atoms[: labels.shape[0]], labels)
        rests = (sums.without(dictionary.atoms[rows], labels[rows]) for rows in folds)
        return [
            replace(self, statistics=LabelStatistics.of(rest, self.text, self.linear_penalty))
            for rest in rests
        ]

    def _confidence(self, query: Query, substance: float) -> float:
        """Calibration holds for pictures like the training ones. For others, and blank ones, hold back."""
        nearest = query.cosines[0] if len(query.cosines) else 0.0
        familiarity = np.clip(2 * nearest / self.familiar - 1, 0.01, 1)
        return float(familiarity * min(substance / ENOUGH_SUBSTANCE, 1))
