"""Finds the tree of themes: the words that could be top themes, and then those within each theme.

The constants were chosen as those of `membership` were.
"""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from annotator.arrays import Floats, Ints, unit
from annotator.themes.evidence import Evidence
from annotator.themes.membership import TRUE, gains, joined, within_theme
from annotator.themes.siblings import Siblings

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
"""What a picture gains from being in a top theme at all."""
CERTAIN, CERTAIN_ACTIVITY = 0.66, 0.75
"""The least mean probability of a guessed word in the pictures of a new top theme. The text encoder often
takes one sport for another."""
DOMINANT = 0.4
"""A subject of this share of a library is a top theme, though its pictures look like the average."""
REPEATS = 0.65
"""A word that is true of more of a theme's pictures than this only repeats the theme."""
LONE_CHILD = 0.5
"""The same for a theme's only child."""
LEVELS = 3
MOST_TOP, MOST_NARROWER = 45, 10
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
        siblings = Siblings(gain, 0 if path else FIRST_THEME, counts, costs, subjects, terms)
        chosen = siblings.choose(is_kept, stays, dominant, MOST_NARROWER if path else MOST_TOP)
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
