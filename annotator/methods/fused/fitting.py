"""Training the fused method. Every setting comes from held-out training pictures.

A held-out picture is not among its own neighbours, and what is known of the words comes from the other folds.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from annotator.methods.calibration import Calibration, Trial
from annotator.methods.cooccurrence import Cooccurrence
from annotator.methods.fused.label_statistics import LabelStatistics, Sums, Text
from annotator.methods.fused.neighbours import Neighbourhood
from annotator.methods.fused.scorer import Fused
from annotator.methods.fused.signals import PRIOR, signals
from annotator.methods.protocol import FitContext, Trained
from annotator.methods.ranking import Ranking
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
    """The held-out pictures of a fit, and their signals."""

    def __init__(self, context: FitContext) -> None:
        self.context, dictionary = context, context.dictionary
        self.text, self._zero_shot = None, None
        if context.encoder.reads_text:
            self.text = Text.of(
                ZeroShot.build(context.vocabulary, context.encoder, context.progress), dictionary
            )
            self._zero_shot = self.text.zero_shot.probabilities(
                np.array([query.features for query in context.queries]),
                [query.regions for query in context.queries],
            )

        self.sums = Sums.of(dictionary.atoms[: context.labels.shape[0]], context.labels)
        self.kernel_penalty, self.linear_penalty = self._best_penalties()
        self._folds = [self._without(fold, self.linear_penalty) for fold in range(len(context.folds))]
        self._near = [
            Neighbourhood.of(query, dictionary.atoms, self.kernel_penalty) for query in context.queries
        ]

    def trials(self, stage: str) -> Iterator[Trial]:
        context = self.context
        for i, (query, near) in enumerate(zip(context.queries, self._near, strict=True)):
            statistics = self._folds[context.fold_of[i]]
            zero_shot = None if self._zero_shot is None else self._zero_shot[i]
            table = signals(query, near, context.labels, statistics, self.text, zero_shot)
            # A gathered word that no other fold has is known only because this fold has it: it would cheat.
            counted = (statistics.counts > 0) | context.closed
            yield Trial(table, context.truth[i], hard=table["kernel ridge"] > 0.05, counted=counted)
            context.progress(stage, i + 1, len(context.rows))

    def _without(self, fold: int, penalty: float) -> LabelStatistics:
        rows = self.context.folds[fold]
        rest = self.sums.without(self.context.dictionary.atoms[rows], self.context.labels[rows])
        return LabelStatistics.of(rest, self.text, penalty)

    def _best_penalties(self) -> tuple[float, float]:
        """Those with the least squared error on the first fold, rare words counting more."""
        context = self.context
        first = np.flatnonzero(context.fold_of == 0)[:TUNING_PICTURES]
        queries, truth = [context.queries[i] for i in first], context.truth[first]
        if len(queries) < TUNING_PICTURES / 10:
            return KERNEL_PENALTIES[0], LINEAR_PENALTIES[0]
        atoms = context.dictionary.atoms
        nears = {p: [Neighbourhood.of(query, atoms, p) for query in queries] for p in KERNEL_PENALTIES}
        known = {penalty: self._without(0, penalty) for penalty in LINEAR_PENALTIES}

        def error(penalties: tuple[float, float]) -> float:
            statistics = known[penalties[1]]
            local = np.array([near.estimate(context.labels, statistics) for near in nears[penalties[0]]])
            return float(np.sum((truth - statistics.frequency - local) ** 2 / np.sqrt(statistics.counts + 1)))

        return min(product(KERNEL_PENALTIES, LINEAR_PENALTIES), key=error)


def train_fused(context: FitContext) -> Trained:
    validation = CrossValidation(context)
    calibration = Calibration.fit(validation.trials("Calibrating"), PRIOR, FIRMNESS)
    held_out = np.empty(context.truth.shape, np.float32)
    for i, trial in enumerate(validation.trials("Judging")):
        held_out[i] = calibration.probabilities(trial.signals)

    nearest = [query.cosines[0] for query in context.queries if len(query.cosines)]
    familiar = float(
        np.clip(np.quantile(nearest or [1], 0.02), 0.01 if context.closed else FAMILIAR[0], FAMILIAR[1])
    )
    statistics = LabelStatistics.of(validation.sums, validation.text, validation.linear_penalty)
    scorer = Fused(
        validation.kernel_penalty,
        validation.linear_penalty,
        statistics,
        validation.text,
        calibration,
        Cooccurrence.fit(held_out, context.truth),
        familiar,
    )
    ranking = Ranking.tuned(statistics.counts, held_out, context.truth)
    return Trained(scorer, held_out, ranking)
