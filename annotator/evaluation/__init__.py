"""A model's quality on labelled pictures."""

from collections.abc import Sequence

import numpy as np

from annotator.annotation import SHOWN
from annotator.arrays import Flags, Floats
from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.methods.ranking import Ranking
from annotator.metrics import PAPER_WORDS, best_words, judge
from annotator.model.model import Model
from annotator.report import Evaluation, Quality, WordQuality
from annotator.words.label_index import LabelIndex


def truth_of(examples: Sequence[Example], label_index: LabelIndex) -> Flags:
    truth = np.zeros((len(examples), len(label_index.words)), bool)
    for row, example in enumerate(examples):
        truth[row, [number for word in example.words for number in label_index.implied(word)]] = True
    return truth


def quality_of(
    words: Sequence[str], scores: Floats, truth: Flags, ranking: Ranking, threshold: float = SHOWN
) -> tuple[Quality, tuple[WordQuality, ...]]:
    return judge(
        words,
        scores,
        truth,
        best_words(ranking.ranks(scores), PAPER_WORDS),
        ranking.own_cut(scores),
        threshold,
    )


def evaluate(model: Model, examples: Sequence[Example], threshold: float | None = None) -> Evaluation:
    """On pictures that the model has not seen, scored just as `tag` scores them."""
    label_index = LabelIndex(model.words, model.snapshot.identity, model.snapshot.namesakes)
    truth = truth_of(examples, label_index)
    if not truth.any():
        raise ThemetagError("None of the labels' words is known to the model: is it the right label file?")
    scores = np.array([model.score(e.features, regions=e.regions).probabilities for e in examples])
    unknown = sorted(
        word for word in {w for e in examples for w in e.words} if label_index.number(word) is None
    )
    measured = quality_of(
        model.words, scores, truth, model.snapshot.ranking, threshold or model.report.threshold
    )
    return Evaluation(*measured, tuple(unknown))
