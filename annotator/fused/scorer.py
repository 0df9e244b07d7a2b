"""The fused method at tagging time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.calibration import Calibration
from annotator.fused.knowledge import Knowledge, Sums, Text
from annotator.fused.neighbours import Neighbourhood
from annotator.fused.signals import signals
from annotator.hints import Hints
from annotator.method import Given
from annotator.sparse.dictionary import Dictionary, Sight
from annotator.stored import stored

ENOUGH_SUBSTANCE = 0.3
"""A plain sky or a close-up of sand looks somewhat blank too, and keeps its tags."""


@stored
@dataclass(frozen=True)
class Fused:
    kernel_penalty: float
    linear_penalty: float
    knowledge: Knowledge
    text: Text | None
    calibration: Calibration
    hints: Hints
    familiar: float
    """Nearly every training picture has a neighbour at this cosine or nearer."""

    def probabilities(self, sight: Sight, dictionary: Dictionary, labels: csr_array, given: Given) -> Floats:
        near = Neighbourhood.of(sight, dictionary.atoms, self.kernel_penalty)
        zero_shot = self.text.zero_shot.probabilities(sight.features[None])[0] if self.text else None
        table = signals(sight, near, dictionary, labels, self.knowledge, self.text, zero_shot)
        return self.hints.adjust(
            self.calibration.probabilities(table) * self._confidence(sight), given, labels
        )

    def witnesses(self, sight: Sight, dictionary: Dictionary, labels: csr_array) -> tuple[Ints, Floats]:
        near = Neighbourhood.of(sight, dictionary.atoms, self.kernel_penalty)
        rows = np.concatenate([near.rows, sight.code.rows])
        return rows, np.concatenate([np.maximum(near.ridge, 0) + near.votes, np.abs(sight.code.weights)])

    def without(self, folds: Sequence[Ints], dictionary: Dictionary, labels: csr_array) -> list["Fused"]:
        sums = Sums.of(dictionary.atoms[: labels.shape[0]], labels)
        rests = (sums.without(dictionary.atoms[rows], labels[rows]) for rows in folds)
        return [replace(self, knowledge=Knowledge.of(rest, self.text, self.linear_penalty)) for rest in rests]

    def _confidence(self, sight: Sight) -> float:
        """Calibration holds for pictures like the training ones. For others, and blank ones, hold back."""
        nearest = sight.cosines[0] if len(sight.cosines) else 0.0
        familiarity = np.clip(2 * nearest / self.familiar - 1, 0.01, 1)
        substance = self.text.zero_shot.substance(sight.features[None])[0] if self.text else 1
        return float(familiarity * min(substance / ENOUGH_SUBSTANCE, 1))
