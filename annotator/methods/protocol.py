"""What a tagging method is given to learn from, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.encoders import Encoder
from annotator.methods.ranking import Ranking
from annotator.progress import Progress
from annotator.sparse.dictionary import Dictionary, Query
from annotator.words.vocabulary import Vocabulary

FOLDS = 10
HELD_OUT = 5000
"""At most this many pictures are held out, so that validation does not grow with the collection."""


@dataclass(frozen=True)
class Given:
    """What a person says of a picture."""

    words: Sequence[int] = ()
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The dictionary pictures of a theme that it belongs to."""


NOTHING_GIVEN = Given()


class Scorer(Protocol):
    """A trained method. `labels` is the (keyworded pictures, words) table as it stands now."""

    def probabilities(
        self, queries: Sequence[Query], dictionary: Dictionary, labels: csr_array, given: Sequence[Given]
    ) -> Floats:
        """(queries, words of `labels`)"""

    def witnesses(self, query: Query, dictionary: Dictionary, labels: csr_array) -> tuple[Ints, Floats]:
        """The dictionary pictures that the scores rest on, and their positive weights."""

    def without(self, folds: Sequence[Ints], dictionary: Dictionary, labels: csr_array) -> Sequence["Scorer"]:
        """For each fold of keyworded pictures, the scorer without their share of its statistics."""


@dataclass(frozen=True)
class FitContext:
    """What a method is fitted on."""

    dictionary: Dictionary
    labels: csr_array
    surrounding: csr_array
    """(keyworded pictures, any words): the words of the text around each picture."""
    vocabulary: Vocabulary
    """Its words are the columns of `labels`."""
    closed: bool
    """Whether the words were given, rather than gathered from the labels."""
    encoder: Encoder
    rows: Ints
    """The keyworded pictures to hold out, one at a time."""
    queries: Sequence[Query]
    groups: Ints
    """For each keyworded picture, the number of the group with which it is held out."""
    progress: Progress

    @cached_property
    def truth(self) -> Flags:
        """(rows, words)"""
        return self.labels[self.rows].toarray() > 0

    @cached_property
    def fold_of(self) -> Ints:
        """For each of `rows`. A group is in one fold."""
        _, first, group = np.unique(self.groups[self.rows], return_index=True, return_inverse=True)
        return first.argsort().argsort()[group] % FOLDS

    @cached_property
    def folds(self) -> list[Ints]:
        """Each fold's keyworded pictures: its `rows`, and the others of their groups."""
        held_out = (self.groups[self.rows[self.fold_of == fold]] for fold in range(self.fold_of.max() + 1))
        return [np.flatnonzero(np.isin(self.groups, groups)) for groups in held_out]


@dataclass(frozen=True)
class Trained:
    scorer: Scorer
    held_out: Floats
    """The probabilities of the held-out rows, each made without that picture's labels."""
    ranking: Ranking
