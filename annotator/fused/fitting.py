"""Training the fused method. Every setting comes from held-out training pictures.

A held-out picture is not among its own neighbours, and what is known of the words comes from the other folds.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from annotator.arrays import Floats
from annotator.calibration import Calibration, Trial
from annotator.fused.knowledge import Knowledge, Sums, Text
from annotator.fused.neighbours import Neighbourhood
from annotator.fused.scorer import Fused
from annotator.fused.signals import PRIOR, signals
from annotator.hints import Hints
from annotator.method import FOLDS, Course, Trained
from annotator.ranking import Ranking
from annotator.words.zero_shot import ZeroShot

KERNEL_PENALTIES = (0.5, 0.25, 1.0)
LINEAR_PENALTIES = (3.0, 1.0, 10.0)
TUNING_PICTURES = 400
FAMILIAR = (0.25, 0.5)
"""Bounds on the cosine of familiarity. A few unrelated training pictures must not make everything familiar
(unless the words were given, to be found by their meaning too), nor bursts of near copies nothing."""
FIRMNESS = 20.0
"""How firmly the calibration holds on to its prior."""


class CrossValidation:
    """The held-out pictures of a course, and their signals."""

    def __init__(self, course: Course) -> None:
        self.course, dictionary = course, course.dictionary
        self.text, self._zero_shot = None, None
        if course.encoder.reads_text:
            self.text = Text.of(
                ZeroShot.build(course.vocabulary, course.encoder, course.progress), dictionary
            )
            self._zero_shot = self.text.zero_shot.probabilities(np.array([s.features for s in course.sights]))

        self.sums = Sums.of(dictionary.atoms[: course.labels.shape[0]], course.labels)
        self.kernel_penalty, self.linear_penalty = self._best_penalties()
        self._folds = [
            self._without(fold, self.linear_penalty) for fold in range(min(FOLDS, len(course.rows)))
        ]
        self._near = [
            Neighbourhood.of(sight, dictionary.atoms, self.kernel_penalty) for sight in course.sights
        ]

    def trials(self, stage: str) -> Iterator[Trial]:
        course = self.course
        for i, (sight, near) in enumerate(zip(course.sights, self._near, strict=True)):
            knowledge = self._folds[i % FOLDS]
            zero_shot = None if self._zero_shot is None else self._zero_shot[i]
            table = signals(sight, near, course.dictionary, course.labels, knowledge, self.text, zero_shot)
            # A gathered word that no other fold has is known only because this fold has it: it would cheat.
            counted = (knowledge.counts > 0) | course.closed
            yield Trial(table, course.truth[i], hard=_local(table) > 0.05, counted=counted)
            course.progress(stage, i + 1, len(course.rows))

    def _without(self, fold: int, penalty: float) -> Knowledge:
        rows = self.course.rows[fold::FOLDS]
        rest = self.sums.without(self.course.dictionary.atoms[rows], self.course.labels[rows])
        return Knowledge.of(rest, self.text, penalty)

    def _best_penalties(self) -> tuple[float, float]:
        """Those with the least squared error on the first fold, rare words counting more."""
        course = self.course
        sights, truth = course.sights[::FOLDS][:TUNING_PICTURES], course.truth[::FOLDS][:TUNING_PICTURES]
        if len(sights) < TUNING_PICTURES / 10:
            return KERNEL_PENALTIES[0], LINEAR_PENALTIES[0]
        atoms = course.dictionary.atoms
        nears = {p: [Neighbourhood.of(sight, atoms, p) for sight in sights] for p in KERNEL_PENALTIES}
        known = {penalty: self._without(0, penalty) for penalty in LINEAR_PENALTIES}

        def error(penalties: tuple[float, float]) -> float:
            knowledge = known[penalties[1]]
            local = np.array([near.estimate(course.labels, knowledge) for near in nears[penalties[0]]])
            return float(np.sum((truth - knowledge.frequency - local) ** 2 / np.sqrt(knowledge.counts + 1)))

        return min(product(KERNEL_PENALTIES, LINEAR_PENALTIES), key=error)


def train_fused(course: Course) -> Trained:
    validation = CrossValidation(course)
    calibration = Calibration.fit(validation.trials("Calibrating"), np.array([*PRIOR.values()]), FIRMNESS)
    held_out = np.empty(course.truth.shape, np.float32)
    for i, trial in enumerate(validation.trials("Judging")):
        held_out[i] = calibration.probabilities(trial.signals)

    nearest = [sight.cosines[0] for sight in course.sights if len(sight.cosines)]
    familiar = float(
        np.clip(np.quantile(nearest or [1], 0.02), 0.01 if course.closed else FAMILIAR[0], FAMILIAR[1])
    )
    knowledge = Knowledge.of(validation.sums, validation.text, validation.linear_penalty)
    scorer = Fused(
        validation.kernel_penalty,
        validation.linear_penalty,
        knowledge,
        validation.text,
        calibration,
        Hints.fit(held_out, course.truth),
        familiar,
    )
    ranking = Ranking.tuned(knowledge.counts, held_out, course.truth)
    return Trained(scorer, held_out, ranking)


def _local(table: Floats) -> Floats:
    return table[list(PRIOR).index("kernel ridge")]
