"""Chooses sibling themes, by facility location.

A picture gains from its best theme as much of its look as that theme accounts for, and each theme has a cost.
So their number follows the library's variety, and a word that goes with the pictures of another adds nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.arrays import Flags, Floats
from annotator.themes.wording import Term

NESTED = 0.75
"""A word stays out if one of its siblings has this share of its pictures, and of its gain on them."""
INSIDE = 0.85
"""Or if this share of its pictures show its siblings' subjects."""
MOST_BROAD = 3


@dataclass(frozen=True)
class Siblings:
    """The words that could be themes side by side. Arrays are by picture, by word, or both."""

    gain: Floats
    bonus: float
    """What a picture gains from having a theme at all. With one, broad words are chosen last."""
    counts: Floats
    """What each picture counts for."""
    costs: Floats
    subjects: Flags
    terms: Sequence[Term]

    @cached_property
    def _worth(self) -> Floats:
        return self.gain + self.bonus * (self.gain > 0)

    @cached_property
    def _sizes(self) -> Floats:
        return self.counts @ (self.gain > 0)

    @cached_property
    def _things(self) -> Flags:
        return self.subjects & ~np.array([term.is_place for term in self.terms], bool)

    def choose(self, kept: Flags, stays: Flags, dominant: Flags, most: int) -> list[int]:
        """Greedily add the word that gains most, then drop those that the others have made idle.

        The `kept` and `dominant` are chosen whatever they gain. Those that `stays` marks start out chosen.
        """
        by_size = np.argsort(-self._sizes, kind="stable")
        is_open, earned = np.ones(len(kept), bool), kept | stays
        chosen: list[int] = []
        for word in (word for flags in (kept, dominant, stays) for word in by_size[flags[by_size]].tolist()):
            if word not in chosen and (earned[word] or is_open[word]):
                chosen.append(word)
                is_open &= ~self._nested_in(word)
        last = np.array([term.role == "broad" and self.bonus > 0 for term in self.terms], bool) & ~kept
        lasting = [word for word in chosen if last[word]]
        chosen = self._grown([word for word in chosen if not last[word]], is_open & ~last, earned, most)
        chosen = self._pruned(chosen, kept | dominant, earned)
        for word in chosen:
            is_open &= ~self._nested_in(word)
        chosen = self._grown(chosen + lasting, is_open & last, np.ones(len(kept), bool), most + MOST_BROAD)
        return self._pruned(chosen, ~last, earned)

    def _grown(self, chosen: list[int], is_open: Flags, earned: Flags, most: int) -> list[int]:
        while is_open.any() and len(chosen) < most:
            words, best = np.flatnonzero(is_open), self._worth[:, chosen].max(axis=1, initial=0)
            profit = self.counts @ np.maximum(self._worth[:, words] - best[:, None], 0) - self.costs[words]
            if profit.max() < 0:
                break
            word = int(words[profit.argmax()])
            # A subject takes in the places and backgrounds that were chosen before it.
            lesser = self._inside(word) & ~(earned | self._things)
            chosen = [*(each for each in chosen if not lesser[each]), word]
            is_open = is_open & ~self._nested_in(word)
            is_open[words[profit < 0]] = False
        return chosen

    def _nested_in(self, word: int) -> Flags:
        has, weighted = self.gain > 0, self.counts * self.gain[:, word]
        nested = weighted @ has >= NESTED * (self.counts @ self.gain)
        nested &= self._share_within(word) >= NESTED
        return nested | self._inside(word) | [self._yields(each, word) for each in range(len(nested))]

    def _yields(self, word: int, other: int) -> bool:
        """Puppies belong under Dogs, and street signs under Streets, not beside them."""
        ours, theirs = self.terms[word], self.terms[other]
        is_smaller = (self._sizes[word], word) < (self._sizes[other], other)
        return bool(self.subjects[other] and ours.is_kind_of(theirs)) or (
            is_smaller and ours.sounds_like(theirs)
        )

    def _inside(self, word: int) -> Flags:
        return (self._share_within(word) >= INSIDE) & self._things[word]

    def _share_within(self, word: int) -> Floats:
        """Of each word's pictures. One that has none lies within any."""
        has = self.gain > 0
        return ((self.counts * has[:, word]) @ has + 1e-9) / (self.counts @ has + 1e-9)

    def _pruned(self, chosen: list[int], fixed: Flags, earned: Flags) -> list[int]:
        has, sizes = self.gain > 0, self._sizes
        chosen = [w for w in chosen if fixed[w] or not any(self._yields(w, other) for other in chosen)]
        for word in [word for word in chosen if not (fixed[word] or earned[word])]:
            # Antlers are all on deer and moose.
            larger = [each for each in chosen if self._things[each] and sizes[each] > sizes[word]]
            if self.counts @ (has[:, word] & has[:, larger].any(axis=1)) >= INSIDE * sizes[word]:
                chosen.remove(word)
        while chosen:
            gain = np.pad(self._worth[:, chosen], ((0, 0), (0, 1)))
            second, first = np.partition(gain, -2, axis=1)[:, -2:].T
            own = np.bincount(gain.argmax(axis=1), self.counts * (first - second), gain.shape[1])[:-1]
            profit = np.where(fixed[chosen], np.inf, own - self.costs[chosen])
            if profit.min() >= 0:
                break
            del chosen[profit.argmin()]
        return chosen
