"""The quality of the tags that a model shows, on pictures that it may have been trained on.

Each is judged as if neither it, nor its near-duplicates, nor the pictures of its occasion had been there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.evaluation import quality_of
from annotator.feedback.groups import by_group, members
from annotator.methods.protocol import FOLDS
from annotator.model import pipeline
from annotator.model.overlay import Overlay
from annotator.model.snapshot import Snapshot
from annotator.progress import Progress, silent
from annotator.report import Quality, WordQuality
from annotator.words.label_index import LabelIndex

FEWEST = 30
"""With fewer groups of pictures, a figure would be mostly luck."""
COMPARED = 2000
"""The most pictures that are judged."""
_OF_SHOWN_TAGS = ("precision_shown", "recall_shown", "calibration_error")


def held_out_quality(
    snapshot: Snapshot,
    judged: Snapshot | None = None,
    regions: Mapping[str, Ints] | None = None,
    progress: Progress = silent,
) -> tuple[Quality, tuple[WordQuality, ...]] | None:
    """On the keyworded pictures and the keywords of `judged`: the same snapshot, or its successor.

    A word counts only if enough of those pictures lack it to tell right from wrong. A built-in word that
    people never use is not wrong for that. None if no word is left.
    """
    judged = judged or snapshot
    if (learned := judged.learned) is None or learned.groups is None:
        return None
    rows = judged.pictures.sample(COMPARED, preferred=regions or ())
    truth = learned.labels[rows].toarray() > 0
    truth &= (learned.without_noes < 1) & (judged.log_odds[: truth.shape[1]] >= 0)
    if len(np.unique(learned.groups)) < FEWEST or not truth.any():
        return None

    words, scores = _scores(snapshot, judged, learned.groups, rows, regions or {}, progress)
    index, found = (
        LabelIndex(judged.words, judged.identity, judged.namesakes),
        np.zeros(truth.shape, np.float32),
    )
    for column, word in enumerate(words):
        for number in index.implied(word) if snapshot is not judged else [column]:
            if number < truth.shape[1]:
                found[:, number] = np.maximum(found[:, number], scores[:, column])
    found, rules = found * truth.any(axis=0), (judged.ranking, snapshot.report.threshold)
    quality, by_word = quality_of(judged.words, found, truth, *rules)
    # A word is known only because some picture has it, so its only picture would flatter the tags.
    in_groups = by_group(learned.labels, learned.groups)
    counted = ~truth | ((in_groups > 0).sum(axis=0) > 1)
    if (truth & counted).any():
        fair = quality_of(judged.words, found * counted, truth & counted, *rules)[0]
        quality = replace(quality, **{name: getattr(fair, name) for name in _OF_SHOWN_TAGS})
    return quality, by_word


def _scores(
    snapshot: Snapshot,
    judged: Snapshot,
    groups: Ints,
    rows: Ints,
    regions: Mapping[str, Ints],
    progress: Progress,
) -> tuple[Sequence[str], Floats]:
    overlay, together = Overlay(snapshot, snapshot.identity), members(groups)
    keys = {group: [judged.keys[row] for row in together[group]] for group in groups[rows].tolist()}
    apart = {g: np.array([overlay.rows[k] for k in keys[g] if k in overlay.rows], np.int64) for g in keys}
    folds = [list(keys)[fold::FOLDS] for fold in range(min(FOLDS, len(keys)))]
    snapshots = [snapshot] * len(folds)
    if learned := snapshot.learned:
        left_out = (np.concatenate([apart[group] for group in fold]) for fold in folds)
        keyworded = [each[each < learned.labels.shape[0]] for each in left_out]
        scorers = learned.scorer.without(keyworded, snapshot.dictionary, learned.labels)
        snapshots = [replace(snapshot, learned=replace(learned, scorer=scorer)) for scorer in scorers]

    scores = np.zeros((len(rows), len(overlay.words)), np.float32)
    for done, (fold, without) in enumerate(zip(folds, snapshots, strict=True), start=1):
        places = np.flatnonzero(np.isin(groups[rows], fold))
        queries = pipeline.encode_held_out(
            snapshot.dictionary,
            snapshot.labels,
            judged.pictures.features[rows[places]],
            [apart[group] for group in groups[rows[places]].tolist()],
            [regions.get(judged.keys[row]) for row in rows[places]],
        )
        with overlay.without(key for group in fold for key in keys[group]):
            scores[places] = pipeline.probabilities(without, overlay, list(queries))
        progress("Measuring the quality", done, len(folds))
    return overlay.words, scores
