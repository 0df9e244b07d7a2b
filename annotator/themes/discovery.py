"""Chooses the words that become themes: at the top, and then within each theme.

It is facility location. A picture gains from its best theme as much of its look as that theme accounts for,
and each theme has a cost. So their number follows the library's variety, and a word that goes with the
pictures of another adds nothing. The constants were chosen as those of `membership` were.
"""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.arrays import Flags, Floats, Ints, unit
from annotator.themes.evidence import Evidence
from annotator.themes.membership import TRUE, gains, joined, within_theme
from annotator.themes.wording import Term

Path = tuple[int, ...]
"""The evidence's columns from a top theme down to a theme."""

TOP_COST, NARROWER_COST, GROWTH = 0.014, 0.009, 0.65
"""The costs are times the number of shots to the power of GROWTH."""
STAYING_COST = 0.3
"""The share of its cost that a theme of the earlier model has to pay."""
TOP_WEIGHTS = {"broad": 0.35, "background": 0.45, "detail": 0.0, "vague": 0.0}
NARROWER_WEIGHTS = {"broad": 0.6, "vague": 0.0}
VAGUE_FROM_PEOPLE = 0.4
FIRST_THEME = 0.03
"""What a picture gains from being in a top theme at all. Broad words are chosen last, for this."""
CERTAIN, CERTAIN_ACTIVITY = 0.66, 0.75
"""The least mean probability of a guessed word in the pictures of a new top theme. The text encoder often
takes one sport for another."""
NESTED = 0.75
"""A word stays out if one of its siblings has this share of its pictures, and of its gain on them."""
INSIDE = 0.85
"""Or if this share of its pictures show its siblings' subjects."""
DOMINANT = 0.4
"""A subject of this share of a library is a top theme, though its pictures look like the average."""
REPEATS = 0.65
"""A word that is true of more of a theme's pictures than this only repeats the theme."""
LONE_CHILD = 0.5
"""The same for a theme's only child."""
LEVELS = 3
MOST_TOP, MOST_BROAD, MOST_NARROWER = 45, 3, 10
FEWEST_NARROWER = 4
"""Pictures in a narrower theme."""


@dataclass(frozen=True)
class Found:
    path: Path
    parent: int
    rows: Ints
    shares: Floats
    """Of each of these pictures, the weight that goes to the theme and those beneath it."""
    centre: Floats
    direction: Floats
    weight: float
    is_subject: bool


@dataclass(frozen=True)
class Discovery:
    evidence: Evidence
    features: Floats
    shares: Floats
    """What each picture counts for."""
    kept: Collection[Path]
    """These become themes whatever they gain."""
    earlier: Collection[Path]

    def themes(self) -> list[Found]:
        """Parents before their children, and the larger of two themes' children first."""
        everything = np.arange(len(self.features))
        found = self._within((), -1, everything, np.ones(len(everything)), set())
        waiting = deque(enumerate(found))
        while waiting:
            number, theme = waiting.popleft()
            taken = {frozenset(each) for each in (*(other.path for other in found), *self.kept)}
            children = self._within(theme.path, number, theme.rows, theme.shares, taken)
            waiting += enumerate(children, len(found))
            found += children
        return found

    def _within(
        self, path: Path, parent: int, rows: Ints, shares: Floats, taken: set[frozenset[int]]
    ) -> list[Found]:
        truth, counts = self.evidence.truth[rows], self.shares[rows]
        truth = within_theme(truth, self.evidence.votes[rows]) if path else truth
        kept, earlier = (
            {each[-1] for each in paths if each[:-1] == path} for paths in (self.kept, self.earlier)
        )
        possible = self._possible(path, truth, earlier)
        columns = np.array(sorted(possible | kept), np.int64)
        truth, is_kept = truth[:, columns], np.isin(columns, list(kept))
        weights = np.array([self._weight(path, column) for column in columns], np.float32)
        weights[is_kept & (weights == 0)] = VAGUE_FROM_PEOPLE
        roles = [self.evidence.terms[column].role for column in columns]
        subjects = np.isin(roles, ("subject", "graphic")) & (not path)

        # As if there were a few more pictures at the origin, so that a lone picture is not its own centre.
        centre = counts @ self.features[rows] / (counts.sum() + (0 if path and len(rows) else 2))
        points = unit(self.features[rows] - centre)
        sure = (truth >= TRUE) * truth**2 * counts[:, None]
        directions = (sure.T @ points / (sure.sum(axis=0)[:, None] + 2)).astype(np.float32)
        gain = gains(truth, points, directions, weights)

        cost = (NARROWER_COST if path else TOP_COST) * self.shares.sum() ** GROWTH
        stays = np.isin(columns, list(earlier))
        dominant = subjects & (counts @ (truth >= TRUE) > DOMINANT * counts.sum())
        terms = [self.evidence.terms[column] for column in columns]
        costs = np.where(stays, STAYING_COST * cost, cost)
        choice = _Choice(gain, 0 if path else FIRST_THEME, counts, costs, subjects, terms)
        chosen = choice.make(is_kept, stays, dominant, MOST_NARROWER if path else MOST_TOP)
        # "Dogs in the snow" makes "Snow · Dogs" idle. It competed, so no lesser word takes its place.
        chosen = [at for at in chosen if is_kept[at] or frozenset((*path, columns[at])) not in taken]

        members = joined(gain[:, chosen], truth[:, chosen], subjects[chosen])
        members *= shares[:, None] / np.maximum(members.sum(axis=1, keepdims=True), 1e-12)
        found = [
            Found(
                (*path, int(columns[at])),
                parent,
                rows[own > 0],
                own[own > 0],
                centre,
                directions[at],
                weights[at],
                subjects[at],
            )
            for at, own in zip(chosen, members.T, strict=True)
        ]
        if path and len(found) == 1 and not kept and len(found[0].rows) > LONE_CHILD * len(rows):
            return []
        return sorted(found, key=lambda theme: -len(theme.rows))

    def _possible(self, path: Path, truth: Floats, earlier: set[int]) -> set[int]:
        if len(path) >= LEVELS:
            return set()
        terms, pictures = self.evidence.terms, (truth >= TRUE).sum(axis=0)
        fewest = FEWEST_NARROWER * len(path) if path else min(3, 1 + len(self.features) // 30)
        certainty = (truth * (truth >= TRUE)).sum(axis=0) / np.maximum(pictures, 1)
        possible = set()
        for column in np.flatnonzero((pictures >= fewest) & (self.evidence.words >= 0)).tolist():
            most = (1 + REPEATS) / 2 if column in earlier else REPEATS
            is_guessed = not self.evidence.from_people[column]
            is_new_top = not path and column not in earlier and terms[column].role != "broad"
            certain = CERTAIN_ACTIVITY if terms[column].is_activity else CERTAIN
            if is_guessed and is_new_top and certainty[column] < certain:
                continue
            repeats = bool(path) and (
                pictures[column] > most * len(truth)
                or any(terms[above].is_kind_of(terms[column]) for above in path)
                # The text encoder sees a horse in some dogs.
                or (is_guessed and any(terms[above].is_rival_of(terms[column]) for above in path))
            )
            if not repeats and self._weight(path, column):
                possible.add(column)
        return possible

    def _weight(self, path: Path, column: int) -> float:
        term, evidence = self.evidence.terms[column], self.evidence
        weight = (NARROWER_WEIGHTS if path else TOP_WEIGHTS).get(term.role, 1.0)
        if not weight and evidence.from_people[column]:
            weight = VAGUE_FROM_PEOPLE
        if path and term.role == "broad" and "person" not in (term.meaning, *term.broader):
            weight = 0
        return weight * float(evidence.worth[column])


@dataclass(frozen=True)
class _Choice:
    """Among the words that could be siblings."""

    gain: Floats
    bonus: float
    counts: Floats
    costs: Floats
    subjects: Flags
    terms: Sequence[Term]

    @cached_property
    def _worth(self) -> Floats:
        return self.gain + self.bonus * (self.gain > 0)

    @cached_property
    def _things(self) -> Flags:
        return self.subjects & ~np.array([term.is_place for term in self.terms], bool)

    def make(self, kept: Flags, stays: Flags, dominant: Flags, most: int) -> list[int]:
        """Greedily add the word that gains most, then drop those that the others have made idle."""
        by_size = np.argsort(-(self.counts @ (self.gain > 0)), kind="stable")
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
        # Street signs belong under Streets, not beside them.
        nested |= [term.sounds_like(self.terms[word]) for term in self.terms]
        if self.subjects[word]:
            nested |= [term.is_kind_of(self.terms[word]) for term in self.terms]
        return nested | self._inside(word)

    def _inside(self, word: int) -> Flags:
        return (self._share_within(word) >= INSIDE) & self._things[word]

    def _share_within(self, word: int) -> Floats:
        """Of each word's pictures. One that has none lies within any."""
        has = self.gain > 0
        return ((self.counts * has[:, word]) @ has + 1e-9) / (self.counts @ has + 1e-9)

    def _pruned(self, chosen: list[int], fixed: Flags, earned: Flags) -> list[int]:
        has = self.gain > 0
        sizes = self.counts @ has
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
