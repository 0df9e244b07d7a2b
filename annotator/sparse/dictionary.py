"""The pictures that other pictures are coded over, and the way from features to a code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.arrays import Flags, Floats, Ints
from annotator.model.serialization import stored
from annotator.sparse.coding import Coding
from annotator.sparse.layers import Candidates, Code, code_themes
from annotator.sparse.prefetch import Prefetch
from annotator.sparse.products import correlate
from annotator.sparse.solver import Penalty
from annotator.sparse.space import Space

NEIGHBOURS = 128
THEME_FINDERS = 32
"""The themes of this many nearest pictures are the candidates."""
PICTURES_A_THEME = 16
OWN_PART = 0.1
SAME = 0.9995
"""From this cosine up, two pictures are one."""

stored(Coding)


@dataclass(frozen=True)
class Query:
    """A picture, seen from the dictionary."""

    features: Floats
    picture: Floats
    """The features in the dictionary's space."""
    neighbours: Ints
    """The nearest keyworded pictures, nearest first."""
    cosines: Floats
    code: Code
    twins: Ints
    """Dictionary pictures that are this very picture."""


@stored
@dataclass(frozen=True)
class Dictionary:
    """Keyworded pictures come first. The rest serve themes only."""

    space: Space
    atoms: Floats
    theme_of: Ints
    """Each picture's theme, or -1 where its cluster was dropped."""
    keyworded: Prefetch
    others: Prefetch
    coding: Coding

    @classmethod
    def build(
        cls, features: Floats, keyworded: int, theme_of: Ints, coding: Coding, whitening: float
    ) -> "Dictionary":
        space = Space.fit(features, whitening)
        atoms = space.place(features)
        parts = Prefetch.build(atoms[:keyworded]), Prefetch.build(atoms[keyworded:], keyworded)
        return cls(space, atoms, theme_of, *parts, coding)

    @cached_property
    def present(self) -> Flags:
        """Cleared for a picture that was forgotten after training."""
        return np.ones(len(self.atoms), bool)

    @property
    def theme_penalty(self) -> Penalty:
        return Penalty(float(self.coding.lambda1), float(self.coding.lambda2), self.coding.exact)

    @property
    def word_penalty(self) -> Penalty:
        return Penalty(float(self.coding.rho), 0.0, self.coding.exact)

    def look(self, features: Floats, held_out: Sequence[bool]) -> list[Query]:
        """See each row of features. No picture is coded by itself, which would leave it a single theme;
        one that is held out is not its own neighbour either."""
        pictures = self.space.place(features)
        found = (part.nearest(pictures, NEIGHBOURS + 1) for part in (self.keyworded, self.others))
        return [
            self._see(own, picture, np.concatenate(near), out)
            for own, picture, out, *near in zip(features, pictures, held_out, *found, strict=True)
        ]

    def _see(self, features: Floats, picture: Floats, near: Ints, held_out: bool) -> Query:
        near = near[self.present[near]]
        cosines = correlate(self.atoms, near, picture)
        order = np.argsort(-cosines, kind="stable")
        near, cosines = near[order], cosines[order]
        other = cosines < SAME

        if self.coding.single_layer:
            code = Code(near[:0], cosines[:0])
        else:
            code = code_themes(
                picture, self.atoms, self.candidates(near[other], near[~other]), self.theme_penalty
            )

        voters = np.flatnonzero((near < self.others.first_row) & (other | (not held_out)))[:NEIGHBOURS]
        return Query(features, picture, near[voters], cosines[voters], code, near[~other])

    def candidates(self, near: Ints, twins: Ints) -> Candidates:
        """The themes of the nearest pictures, each with its nearest members: a bounded number in all."""
        if self.coding.exact:
            rows = np.setdiff1d(np.flatnonzero((self.theme_of >= 0) & self.present), twins)
            return Candidates.of(rows, self.theme_of[rows], len(rows), len(rows))
        rows = near[self.theme_of[near] >= 0]
        return Candidates.of(rows, self.theme_of[rows], THEME_FINDERS, PICTURES_A_THEME)

    def nearest_of(self, rows: Ints, picture: Floats, count: int) -> Ints:
        return rows[np.argsort(-correlate(self.atoms, rows, picture), kind="stable")[:count]]

    def code_within(self, query: Query, rows: Ints) -> Code:
        """Layer 1 over some pictures alone. If it finds none of use, the nearest stands in."""
        near = self.nearest_of(np.setdiff1d(rows, query.twins), query.picture, NEIGHBOURS)
        candidates = Candidates.of(near, self.theme_of[near], THEME_FINDERS, PICTURES_A_THEME)
        code = code_themes(query.picture, self.atoms, candidates, self.theme_penalty)
        return code if len(code.rows) else Code(near[:1], np.ones(len(near[:1])))

    def contributions(self, query: Query, code: Code, with_own: bool) -> tuple[Ints, Floats]:
        """How much of the picture each of the code's pictures accounts for. A far one that only patches the
        residual counts little. A dictionary picture, left out of its own code, is a member all the same."""
        parts = np.abs(code.weights * correlate(self.atoms, code.rows, query.picture))
        own = query.twins[:1] if with_own else query.twins[:0]
        return np.append(code.rows, own), np.append(parts, np.full(len(own), OWN_PART))

    def theme_weights(self, rows: Ints, weights: Floats) -> list[tuple[int, float]]:
        """The themes of weighted pictures with their shares of the weight, largest first."""
        shares: dict[int, float] = {}
        for theme, weight in zip(self.theme_of[rows].tolist(), weights.tolist(), strict=True):
            if theme >= 0 and weight:
                shares[theme] = shares.get(theme, 0) + weight
        total = sum(shares.values())
        return sorted(((theme, share / total) for theme, share in shares.items()), key=lambda each: -each[1])
