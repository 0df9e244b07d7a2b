"""A model's quality on labelled pictures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from annotator.arrays import Flags, Floats
from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.methods.protocol import FOLDS
from annotator.methods.ranking import Ranking
from annotator.metrics import PAPER_WORDS, best_words, judge
from annotator.model.snapshot import Snapshot
from annotator.model.training_set import LabelIndex
from annotator.report import Evaluation, Quality, WordQuality

if TYPE_CHECKING:
    from annotator.model.model import Model

COMPARED = 2000
"""The most pictures on which `held_out_quality` judges."""


def truth_of(examples: Sequence[Example], label_index: LabelIndex) -> Flags:
    truth = np.zeros((len(examples), len(label_index.words)), bool)
    for row, example in enumerate(examples):
        truth[row, [number for word in example.words for number in label_index.implied(word)]] = True
    return truth


def quality_of(
    words: Sequence[str], scores: Floats, truth: Flags, ranking: Ranking
) -> tuple[Quality, tuple[WordQuality, ...]]:
    return judge(
        words, scores, truth, best_words(ranking.ranks(scores), PAPER_WORDS), ranking.own_cut(scores)
    )


def evaluate(model: "Model", examples: Sequence[Example]) -> Evaluation:
    """On pictures that the model has not seen, scored just as `tag` scores them."""
    label_index = LabelIndex(model.words, model.vocabulary)
    truth = truth_of(examples, label_index)
    if not truth.any():
        raise ThemetagError("None of the labels' words is known to the model: is it the right label file?")
    scores = np.array([model.score(example.features).probabilities for example in examples])
    unknown = sorted(
        word for word in {w for e in examples for w in e.words} if label_index.number(word) is None
    )
    return Evaluation(*quality_of(model.words, scores, truth, model.snapshot.ranking), tuple(unknown))


def held_out_quality(snapshot: Snapshot, examples: Sequence[Example]) -> Quality | None:
    """On keyworded examples, whether it was trained on them or not. A word unknown to it scores 0."""
    examples = sorted((e for e in examples if e.keyworded and e.words), key=lambda example: example.key)
    examples = examples[:: len(examples) // COMPARED + 1]
    label_index = LabelIndex(snapshot.words, snapshot.vocabulary)
    for word in sorted({word for example in examples for word in example.words}):
        label_index.learn(word)
    truth = truth_of(examples, label_index)
    if len(examples) < 2 or not truth.any():
        return None

    queries = snapshot.dictionary.look(
        np.array([e.features for e in examples], np.float32), [True] * len(examples)
    )
    bases = [snapshot] * FOLDS
    if learned := snapshot.learned:
        twins = [
            np.concatenate([[], *(query.twins for query in queries[fold::FOLDS])]) for fold in range(FOLDS)
        ]
        folds = [np.unique(rows[rows < learned.labels.shape[0]]).astype(np.int64) for rows in twins]
        scorers = learned.scorer.without(folds, snapshot.dictionary, learned.labels)
        bases = [replace(snapshot, learned=replace(learned, scorer=scorer)) for scorer in scorers]
    scores = np.zeros(truth.shape, np.float32)
    for i, query in enumerate(queries):
        scores[i, : len(snapshot.words)] = bases[i % FOLDS].probabilities(query)
    # A built-in word that people never use is not wrong for that.
    return quality_of(label_index.words, scores * truth.any(axis=0), truth, snapshot.ranking)[0]
