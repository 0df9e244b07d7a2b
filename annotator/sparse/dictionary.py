"""The training pictures that other pictures are coded over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.sparse import layers
from annotator.sparse.coding import Coding
from annotator.sparse.layers import Candidates, Code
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


@dataclass(frozen=True)
class Prefetched:
    """A picture's features and its nearest dictionary pictures."""

    features: Floats
    picture: Floats
    """The features in the dictionary's space."""
    present: Flags
    """For each dictionary picture, whether it may be used: false once it is forgotten."""
    nearest: Ints
    """Nearest first, keyworded or not, without the twins."""
    twins: Ints
    """Dictionary pictures that are this very picture."""
    neighbours: Ints
    """The nearest keyworded pictures, nearest first. A picture that is held out is not among its own."""
    cosines: Floats
    """One for each of the neighbours."""


@dataclass(frozen=True)
class Query(Prefetched):
    """A prefetched picture with its codes. Each layer is solved when it is first asked for."""

    layer_1: Callable[[], Code]
    layer_2: Callable[[Code], Floats]
    regions: Ints | None = None

    @cached_property
    def code(self) -> Code:
        return self.layer_1()

    @cached_property
    def word_scores(self) -> Floats:
        """The fused method does as well without."""
        return self.layer_2(self.code)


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

    @property
    def theme_penalty(self) -> Penalty:
        return Penalty(float(self.coding.lambda1), float(self.coding.lambda2), self.coding.exact)

    @property
    def word_penalty(self) -> Penalty:
        return Penalty(float(self.coding.rho), 0.0, self.coding.exact)

    def place(self, features: Floats) -> Floats:
        """Each row is placed alone, so that it is the same in any batch."""
        return self.space.place(features[:, None])[:, 0]

    def prefetch(self, features: Floats, held_out: Sequence[bool], present: Flags) -> list[Prefetched]:
        """For each row of features, the nearest of the pictures that are present."""
        pictures = self.place(features)
        found = (part.nearest(pictures, NEIGHBOURS + 1) for part in (self.keyworded, self.others))
        prefetched = []
        for own, picture, out, *parts in zip(features, pictures, held_out, *found, strict=True):
            rows = np.concatenate(parts)
            rows = rows[present[rows]]
            # Not `correlate`: a library without keywords solves no layer, and need not wait for Numba.
            cosines = np.vecdot(self.atoms[rows], picture)
            order = np.argsort(-cosines, kind="stable")
            rows, cosines = rows[order], cosines[order]
            other = cosines < SAME
            voters = np.flatnonzero((rows < self.others.first_row) & (other | (not out)))[:NEIGHBOURS]
            prefetched.append(
                Prefetched(own, picture, present, rows[other], rows[~other], rows[voters], cosines[voters])
            )
        return prefetched

    def code_themes(self, near: Prefetched) -> Code:
        """Layer 1. No picture is coded by itself, which would leave it a single theme."""
        if self.coding.single_layer or not len(near.nearest):
            return Code(near.nearest[:0], near.cosines[:0])
        return layers.code_themes(near.picture, self.atoms, self.candidates(near), self.theme_penalty)

    def score_words(self, near: Prefetched, code: Code, labels: csr_array) -> Floats:
        """Layer 2: a score for each word of `labels`, the (keyworded pictures, words) table."""
        picture, penalty = near.picture, self.word_penalty
        if not self.coding.single_layer:
            return layers.score_words(picture, self.atoms, code.below(labels.shape[0]), labels, penalty)
        by_word, usable = labels.tocsc(), _usable(near)
        carriers = np.split(by_word.indices.astype(np.int64), by_word.indptr[1:-1])
        return np.array(
            [layers.score_word_alone(picture, self.atoms, rows[usable[rows]], penalty) for rows in carriers]
        )

    def candidates(self, near: Prefetched) -> Candidates:
        """The themes of the nearest pictures, each with its nearest members: a bounded number in all."""
        if self.coding.exact:
            rows: Ints = np.flatnonzero((self.theme_of >= 0) & _usable(near))
            return Candidates.of(rows, self.theme_of[rows], len(rows), len(rows))
        rows = near.nearest[self.theme_of[near.nearest] >= 0]
        return Candidates.of(rows, self.theme_of[rows], THEME_FINDERS, PICTURES_A_THEME)

    def nearest_of(self, rows: Ints, picture: Floats, count: int) -> Ints:
        return rows[np.argsort(-correlate(self.atoms, rows, picture), kind="stable")[:count]]

    def code_within(self, query: Query, rows: Ints) -> Code:
        """Layer 1 over some pictures alone. If it finds none of use, the nearest stands in."""
        near = self.nearest_of(np.setdiff1d(rows, query.twins), query.picture, NEIGHBOURS)
        candidates = Candidates.of(near, self.theme_of[near], THEME_FINDERS, PICTURES_A_THEME)
        code = layers.code_themes(query.picture, self.atoms, candidates, self.theme_penalty)
        return code if len(code.rows) else Code(near[:1], np.ones(len(near[:1])))

    def contributions(self, query: Query, code: Code, with_own: bool) -> tuple[Ints, Floats]:
        """How much of the picture each of the code's pictures accounts for. A far one that only patches the
        residual counts little. A dictionary picture, left out of its own code, is a member all the same."""
        parts = np.abs(code.weights * (self.atoms[code.rows] @ query.picture))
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


def _usable(near: Prefetched) -> Flags:
    usable = near.present.copy()
    usable[near.twins] = False
    return usable
