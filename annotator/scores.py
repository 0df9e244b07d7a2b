"""A picture's probability for every word, and the tags that are chosen from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.annotation import Tag, ThemeWeight
from annotator.arrays import Floats, Ints

MOST_TAGS = 64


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
        return self.tags(self.offered[np.argsort(-self.ranks[self.offered], kind="stable")[:count]])

    def tags(self, chosen: Ints) -> tuple[Tag, ...]:
        chosen = chosen[np.argsort(-self.probabilities[chosen], kind="stable")]
        return tuple(Tag(self.words[word], float(f"{self.probabilities[word]:.4g}")) for word in chosen)
