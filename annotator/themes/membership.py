"""Which themes a picture is in. Training and tagging decide it by the same functions.

A theme is a word within its parent. A picture can join it if the word is true of the picture, which its
neighbours must bear out. Among such siblings it joins those that account for most of how it looks.
The constants were chosen on training rows, with `python -m benchmarks.themes --split train`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints, unit
from annotator.sparse.dictionary import Dictionary, Query

VOTERS = 10
OWN_VOTE = 1.5
"""The weight of a picture's own probability. A neighbour's is its cosine squared."""
TRUE = 0.5
SURE = 0.55
"""A subject takes every picture of which it is so sure, whatever else the picture shows."""
RIVAL = 0.5
"""Otherwise a theme needs this share of the gain of the picture's best theme."""
LEAST_GAIN = 0.02
"""What a true word gains even if its pictures look like all the others."""
ENOUGH_WORDS = 2
"""A picture with so many words from people counts as described."""

GRAPHIC, EITHER, PHOTO = -1, 0, 1


def truths(own: Floats, votes: Floats, cosines: Floats, kinds: Ints) -> Floats:
    """(pictures, columns): how likely each column's word is to be true.

    `own` is 1 where a person gave the word, and NaN where a picture has no say. `votes` is (pictures,
    neighbours, columns). A screenshot of a dog is no dog: `kinds` says which words only photos have.
    """
    weights = np.maximum(cosines, 0) ** 2
    has_say = ~np.isnan(own)
    total = OWN_VOTE * np.nan_to_num(own) + np.einsum("in,inc->ic", weights, votes)
    truth = total / (OWN_VOTE * has_say + weights.sum(axis=1, keepdims=True) + 1e-6)
    is_graphic = (truth[:, kinds == GRAPHIC] >= TRUE).any(axis=1, keepdims=True)
    return np.where(own == 1, 1, truth * ~(is_graphic & (kinds == PHOTO)))


def lifted(truth: Floats, bars: Floats) -> Floats:
    """From its column's bar up, a word is taken to be sure."""
    return np.maximum(truth, np.float32(SURE + 0.01) * (truth >= bars))


def within_theme(truth: Floats, own: Floats) -> Floats:
    """The truths for narrower themes. A dog's neighbours are dogs, and know less of the snow around it."""
    return np.where(np.isnan(own) | (truth == 0), truth, (truth + own) / 2)


def gains(truth: Floats, points: Floats, directions: Floats, weights: Floats) -> Floats:
    """(pictures, themes): how much of a picture's look each theme accounts for, if its word is true."""
    return (truth >= TRUE) * truth**2 * weights * (LEAST_GAIN + np.maximum(points @ directions.T, 0))


def joined(gain: Floats, truth: Floats, subjects: Flags) -> Floats:
    """The gains of those among sibling themes that each picture joins, and 0 for the others."""
    is_rival = gain >= RIVAL * gain.max(axis=1, keepdims=True, initial=0)
    return gain * (is_rival | (subjects & (truth >= SURE)))


@dataclass(frozen=True, slots=True)
class Voters:
    """A picture, and the dictionary's rows that have a say in its themes."""

    features: Floats
    picture: Floats
    """The features in the dictionary's space."""
    twins: Ints
    """The voter that is this very picture, if there is one."""
    rows: Ints


@dataclass(frozen=True)
class Membership:
    """A model's themes as arrays. A column is a word, or a kept theme that only its pictures define."""

    words: Ints
    """(columns,): the model's word, or -1."""
    kinds: Ints
    """(columns,): GRAPHIC, PHOTO or EITHER."""
    trust: Floats
    """(columns,): how often people give the word to a picture that they describe, if it seems to show it."""
    bars: Floats
    """(columns,): see `lifted`."""
    slots: Ints
    """For each dictionary picture, its row in `votes`, or -1."""
    votes: Floats
    """(voters, columns): each one's own probability."""
    columns: Ints
    parents: Ints
    """(themes,): a theme's number, or -1 at the top. Parents come before their children."""
    centres: Floats
    """(themes, d): the mean features of the parent's pictures."""
    directions: Floats
    """(themes, d): the mean direction of the theme's pictures from that centre."""
    weights: Floats
    subjects: Flags
    members: csr_array
    """(dictionary pictures, themes): the weights that the voters had in training."""

    def voters(self, query: Query) -> Voters:
        twins, rows = (each[self.slots[each] >= 0][:VOTERS] for each in (query.twins[:1], query.nearest))
        return Voters(query.features, query.picture, twins, rows)

    def themes_of(
        self,
        dictionary: Dictionary,
        voters: Sequence[Voters],
        probabilities: Floats,
        given: Sequence[Collection[int]],
        rejected: Sequence[Collection[int]],
    ) -> list[dict[int, float]]:
        """The narrowest themes that each picture is in, with weights that add up to 1; or none."""
        own = np.where(self.words < 0, np.nan, np.minimum(probabilities[:, self.words], 0.99))
        for mine, each, words in zip(own, voters, given, strict=True):
            if len(words) >= ENOUGH_WORDS:
                mine *= 1 - self.trust
            for twin in each.twins:
                mine[:] = np.where(self.words < 0, self.votes[self.slots[twin]], mine)
            for word in words:
                mine[self.words == word] = 1
        truth = lifted(self._truths(dictionary, voters, own), self.bars)
        for mine, words in zip(truth, rejected, strict=True):
            for word in words:
                mine[self.words == word] = 0
        by_theme = np.where(
            self.parents < 0, truth[:, self.columns], within_theme(truth, own)[:, self.columns]
        )
        return [self._descend(-1, 1, row, each.features) for row, each in zip(by_theme, voters, strict=True)]

    def themes_among(self, rows: Ints, weights: Floats) -> dict[int, float]:
        """The narrowest themes of some weighted dictionary pictures."""
        shares = weights @ self.members[rows]
        children = self.parents >= 0
        own = shares - np.bincount(self.parents[children], shares[children], len(shares))
        return {theme: own[theme] for theme in np.flatnonzero(own > 1e-4).tolist()}

    def _truths(self, dictionary: Dictionary, voters: Sequence[Voters], own: Floats) -> Floats:
        """Pictures with as many voters go together, so that each one's sums are the same in any batch."""
        truth, counts = np.empty_like(own), np.array([len(each.rows) for each in voters])
        for count in np.unique(counts):
            places = np.flatnonzero(counts == count)
            some = [voters[place] for place in places.tolist()]
            votes = self.votes[self.slots[np.array([each.rows for each in some])]].astype(np.float32)
            cosines = np.array([dictionary.atoms[each.rows] @ each.picture for each in some])
            truth[places] = truths(own[places], votes, cosines, self.kinds)
        return truth

    def _descend(self, parent: int, weight: float, truth: Floats, features: Floats) -> dict[int, float]:
        themes = self._children.get(parent, self.parents[:0])
        themes = themes[truth[themes] >= TRUE]
        if not len(themes):
            return {} if parent < 0 else {parent: weight}
        if len(themes) == 1:
            return self._descend(int(themes[0]), weight, truth, features)
        points = unit(features - self.centres[themes[:1]])
        gain = gains(truth[None, themes], points, self.directions[themes], self.weights[themes])
        [shares] = joined(gain, truth[None, themes], self.subjects[themes])
        found: dict[int, float] = {}
        for theme, share in zip(themes.tolist(), (shares / shares.sum()).tolist(), strict=True):
            found |= self._descend(theme, weight * share, truth, features) if share else {}
        return found

    @cached_property
    def _children(self) -> dict[int, Ints]:
        return {parent: np.flatnonzero(self.parents == parent) for parent in set(self.parents.tolist())}
