"""Finding the keywords that people gave to only some of the pictures that show them.

The scorer takes every keyworded picture that lacks a word for a no. Pixels cannot say when that is unfair:
five horses of forty may be Daisy, or the first five that somebody got round to. Other things can: when
the word came, when the pictures were taken, and whether it is on all frames of a burst.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.feedback.groups import by_group
from annotator.methods.protocol import FitContext
from annotator.model.snapshot import Snapshot
from annotator.model.spread import Partial
from annotator.model.training_set import TrainingSet
from annotator.training.judging import Judgement
from annotator.words.dictionary import is_english
from annotator.words.label_index import LabelIndex

# Each pair bounds a ramp from no doubt of a word's noes to full doubt.
PRECEDED = (0.35, 0.65)
"""The share of the keyworded pictures that were there before the word."""
TAKEN_EARLIER = (0.5, 0.8)
"""The share of its look-alikes that were taken before its first picture."""
SPLIT_BURSTS = (0.4, 0.6)
"""The share of its bursts in which some keyworded frames lack it."""
LEARNED = (0.4, 0.65)
"""Its own pictures' mean held-out score. The scorer can tell such a word from its look-alikes after all."""
RIVALLED = (0.25, 0.6)
"""The share of a name's look-alikes that have another name, which ends the doubt too."""
LOOK_ALIKES = 20

FEW_PICTURES = (10, 30)
"""Any name is in doubt while it is on few pictures."""
NAME_DOUBT = 0.5
"""Only half, since the look-alikes may as well be strangers."""


def partial_words(
    context: FitContext,
    judgement: Judgement,
    held_out: Floats,
    bursts: Ints,
    origins: np.ndarray,
    preceded: Floats,
) -> Partial:
    """`held_out` are the scorer's probabilities for the context's rows."""
    labels, alike = context.labels, _look_alikes(context)
    words = context.vocabulary.words
    names = _names(words, judgement.label_index) & [judgement.of_word(word) >= 0 for word in words]
    doubts = (
        np.interp(preceded / labels.shape[0], PRECEDED, (0, 1)),
        np.interp(_taken_earlier(context, alike, origins["seconds"]), TAKEN_EARLIER, (0, 1)),
        np.interp(_split_bursts(labels, bursts), SPLIT_BURSTS, (0, 1)),
        NAME_DOUBT * names * np.interp(labels.sum(axis=0), FEW_PICTURES, (1, 0)),
    )
    own_scores = held_out.sum(axis=0, where=context.truth) / np.maximum(context.truth.sum(axis=0), 1)
    unlearned = np.interp(own_scores, LEARNED, (1, 0))
    unrivalled = np.interp(_named_otherwise(labels, alike, names), RIVALLED, (1, 0))
    return Partial((np.max(doubts, axis=0) * unlearned * unrivalled).astype(np.float32), preceded)


def pictures_before(
    pictures: TrainingSet, labels: csr_array, label_index: LabelIndex, previous: Snapshot | None
) -> Floats:
    """For each of the scorer's words, how many pictures were keyworded before it came. An older word that is
    now added to such pictures counts as new by their share of it."""
    words = labels.shape[1]
    if previous is None or (learned := previous.learned) is None:
        return np.zeros(words, np.float32)
    then = previous.pictures.labels(label_index, words)
    rows_then = {key: row for row, key in enumerate(previous.keys[: previous.pictures.keyworded])}
    both = {
        row: rows_then[key] for row, key in enumerate(pictures.keys[: labels.shape[0]]) if key in rows_then
    }
    added = (labels[np.fromiter(both, int)] > then[np.fromiter(both.values(), int)]).sum(axis=0)
    was_used = then.sum(axis=0) > 0
    preceded = np.where(was_used, added / np.maximum(labels.sum(axis=0), 1), 1) * len(both)
    for word, count in zip(previous.words, learned.partial.preceded if learned.partial else (), strict=False):
        if (number := label_index.number(word)) is not None and number < words:
            preceded[number] = max(preceded[number], count)
    return preceded.astype(np.float32)


def _look_alikes(context: FitContext) -> list[Ints]:
    """For each word, the nearest keyworded pictures that lack it."""
    labels, rows, atoms = context.labels, context.rows, context.dictionary.atoms
    centroids, pictures = labels.T @ atoms[: labels.shape[0]], atoms[rows]
    likeness = (
        row for start in range(0, len(centroids), 256) for row in centroids[start : start + 256] @ pictures.T
    )
    return [
        rows[~has][np.argsort(own[~has])[-LOOK_ALIKES:]]
        for own, has in zip(likeness, context.truth.T, strict=True)
    ]


def _taken_earlier(context: FitContext, alike: list[Ints], seconds: Floats) -> Floats:
    """Less the chance that so few occasions would all come late. A picture of no date may be the first."""
    by_word, shares = context.labels.tocsc(), np.zeros(len(alike))
    for word, own in enumerate(np.split(by_word.indices, by_word.indptr[1:-1])):
        if len(own) and len(alike[word]):
            share = np.mean(seconds[alike[word]] < seconds[own].min())
            shares[word] = share * (1 - (1 - share) ** len(np.unique(context.groups[own])))
    return shares


def _named_otherwise(labels: csr_array, alike: list[Ints], names: Flags) -> Floats:
    """Bella is not Rex. A name that shares a picture with it, as a place or a rider does, is no rival."""
    shares, named = np.zeros(len(names)), labels[:, np.flatnonzero(names)]
    together = csr_array(named.T @ named)
    for place, word in enumerate(np.flatnonzero(names)):
        rivals = together[[place]].toarray()[0] == 0
        shares[word] = np.count_nonzero(named[alike[word]] @ rivals) / LOOK_ALIKES
    return shares


def _names(words: Sequence[str], label_index: LabelIndex) -> Flags:
    """`Daisy` on horses; and unlisted words with a capital or in no dictionary, unless most words are so."""
    capitals = np.array([word[:1].isupper() for word in words])
    unknown = np.array([not all(map(is_english, re.findall(r"\w+", word))) for word in words])
    unlisted = np.array([label_index.identity.meaning(word) is None for word in words])
    marked = capitals & (capitals.mean() < 0.5) | unknown & (unknown.mean() < 0.5)
    return marked & unlisted | capitals & [word in label_index.namesakes for word in words]


def _split_bursts(labels: csr_array, bursts: Ints) -> Floats:
    sizes = np.bincount(bursts)
    frames = by_group(labels, bursts).tocoo()
    several, split = (
        np.bincount(frames.col[which], minlength=labels.shape[1])
        for which in (sizes[frames.row] > 1, sizes[frames.row] > frames.data)
    )
    return split / (several + 3)
