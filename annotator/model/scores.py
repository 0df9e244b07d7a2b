"""A picture's probability for every word, and the tags that are chosen from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from annotator.annotation import SEARCHABLE, Tag, ThemeWeight
from annotator.arrays import Floats, Ints
from annotator.words.vocabulary import Vocabulary

MOST_TAGS = 64
IMPLIED = 0.99


def with_broader(probabilities: Floats, vocabulary: Vocabulary, given: Iterable[str]) -> Floats:
    """The probabilities of the vocabulary's words, once the given ones are known: a poodle is a dog."""
    implied = {above for typed in given for above in vocabulary.broader(vocabulary.find(typed) or "")}
    if not implied:
        return probabilities
    return np.maximum(probabilities, IMPLIED * np.array([word in implied for word in vocabulary.words]))


@dataclass(frozen=True)
class Scores:
    words: Sequence[str]
    probabilities: Floats
    ranks: Floats
    """What the N best words are chosen by: the probabilities, with a lift for rare words."""
    offered: Ints
    """The words that may become tags: all but those that a person gave or removed."""
    themes: tuple[ThemeWeight, ...] = ()

    def at_least(self, score: float) -> tuple[Tag, ...]:
        return self.tags(self.offered[self.probabilities[self.offered] >= score])[:MOST_TAGS]

    def best(self, count: int) -> tuple[Tag, ...]:
        """The `count` best words, however unsure."""
        return self.tags(self.in_order()[:count])

    def in_order(self) -> Ints:
        return self.offered[np.argsort(-self.ranks[self.offered], kind="stable")]

    def tags(self, chosen: Ints) -> tuple[Tag, ...]:
        chosen = chosen[np.argsort(-self.probabilities[chosen], kind="stable")]
        return tuple(Tag(self.words[word], float(f"{self.probabilities[word]:.4g}")) for word in chosen)


def searchable_tags(
    words: Sequence[str],
    probabilities: Floats,
    decided: Sequence[Sequence[int]],
    known: Sequence[Iterable[Tag]],
) -> list[tuple[Tag, ...]]:
    """`Scores.at_least(SEARCHABLE)` for (pictures, words), without each picture's `decided` words.

    Its `known` tags are used again where they hold: making tags costs more than correcting their scores.
    """
    is_tag = probabilities >= SEARCHABLE
    for row, some in enumerate(decided):
        if some:
            is_tag[row, some] = False
    rows, columns = np.nonzero(is_tag)
    scores = probabilities[rows, columns]
    order = np.lexsort((-scores, rows))
    rounded = scores[order].astype(np.float64).round(4)
    pairs = zip(map(words.__getitem__, columns[order].tolist()), rounded.tolist(), strict=True)
    tags = []
    for count, earlier in zip(is_tag.sum(axis=1).tolist(), known, strict=True):
        same = {(tag.word, tag.score): tag for tag in earlier}
        tags.append(tuple([same.get(pair) or Tag(*pair) for pair in islice(pairs, count)][:MOST_TAGS]))
    return tags
