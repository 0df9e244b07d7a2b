"""A model's quality on pictures that it may have been trained on, each judged as if it had not been."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.evaluation import quality_of, truth_of
from annotator.examples import Example
from annotator.methods.protocol import FOLDS
from annotator.model.model import Model
from annotator.model.pipeline import encode
from annotator.report import Quality
from annotator.words.label_index import LabelIndex

COMPARED = 2000
"""The most pictures that are judged."""


def held_out_quality(model: Model, examples: Sequence[Example]) -> Quality | None:
    """The snapshot's quality on the keyworded examples. A word unknown to it scores 0."""
    snapshot = model.snapshot
    examples = sorted((e for e in examples if e.keyworded and e.words), key=lambda example: example.key)
    examples = examples[:: len(examples) // COMPARED + 1]
    label_index = LabelIndex(snapshot.words, snapshot.vocabulary)
    for word in sorted({word for example in examples for word in example.words}):
        label_index.learn(word)
    truth = truth_of(examples, label_index)
    if len(examples) < 2 or not truth.any():
        return None

    features, present = (
        np.array([e.features for e in examples], np.float32),
        np.ones(len(snapshot.keys), bool),
    )
    held_out, regions = [True] * len(examples), [example.regions for example in examples]
    queries = list(encode(snapshot.dictionary, snapshot.labels, features, held_out, present, regions))
    snapshots = [snapshot] * FOLDS
    if learned := snapshot.learned:
        twins = [
            np.concatenate([[], *(query.twins for query in queries[fold::FOLDS])]) for fold in range(FOLDS)
        ]
        folds = [np.unique(rows[rows < learned.labels.shape[0]]).astype(np.int64) for rows in twins]
        scorers = learned.scorer.without(folds, snapshot.dictionary, learned.labels)
        snapshots = [replace(snapshot, learned=replace(learned, scorer=scorer)) for scorer in scorers]
    scores = np.zeros(truth.shape, np.float32)
    for i, query in enumerate(queries):
        scores[i, : len(snapshot.words)] = snapshots[i % FOLDS].fuse(query, snapshot.labels)
    # A built-in word that people never use is not wrong for that.
    return quality_of(label_index.words, scores * truth.any(axis=0), truth, snapshot.ranking)[0]
