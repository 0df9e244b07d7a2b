"""Corrections, spread to similar pictures at once.

A correction speaks of one word on one picture and of nothing else, so each word has a kernel ridge of its own
over just the pictures where a person added or removed it. Its score is measured against ordinary pictures
of the collection. Similarity to the added pictures raises the word, and to the removed ones lowers it.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.feedback.kernel_ridge import KernelRidge, pull_of, similarity

LATEST = 256
"""A word's corrections beyond this many of each kind wait unused."""
ORDINARY = 512
SUREST = 0.99
"""No probability counts as higher against a removal."""


@dataclass(frozen=True)
class _Fitted:
    word: int
    added: bool
    keys: list[str]
    wanted: Flags
    """Which of the keys are of its own kind."""
    ridge: KernelRidge


@dataclass(frozen=True)
class _Table:
    """Every kernel ridge, laid out to be scored together."""

    pictures: Floats
    coefficients: csr_array
    wanted: Flags
    """One for each coefficient."""
    words: Ints
    added: Flags
    silent: Flags
    """Added words that cannot be seen. A removal always holds for its like, whatever the others look like."""
    scales: Floats
    """Each kernel ridge's scales, as a column."""

    @classmethod
    def of(cls, fits: list[_Fitted], pictures: dict[str, Floats]) -> "_Table":
        keys, columns = np.unique([key for fit in fits for key in fit.keys], return_inverse=True)
        coefficients = np.concatenate([fit.ridge.coefficients for fit in fits])
        return cls(
            np.array([pictures[key] for key in keys]),
            csr_array((coefficients, columns, np.cumsum([0, *(len(fit.keys) for fit in fits)]))),
            np.concatenate([fit.wanted for fit in fits]),
            np.array([fit.word for fit in fits]),
            np.array([fit.added for fit in fits]),
            np.array([fit.added and fit.ridge.non_visual for fit in fits]),
            np.array([fit.ridge.scales for fit in fits]).T,
        )

    def nearest(self, cosines: Floats) -> Floats:
        """For each kernel ridge, the highest cosine among its wanted pictures."""
        own = cosines[self.coefficients.indices].clip(0, 1) * self.wanted
        return np.maximum.reduceat(own, self.coefficients.indptr[:-1])


class Propagation:
    def __init__(self, atoms: Floats, keys: Collection[str]) -> None:
        """`atoms` and `keys` are the dictionary's pictures. Some of them stand for the ordinary."""
        step = len(atoms) // ORDINARY + 1
        self._ordinary, self._ordinary_keys = atoms[::step], list(keys)[::step]
        self._pictures: dict[str, Floats] = {}
        self._words: dict[str, list[int]] = {}
        self._verdicts: dict[int, dict[str, bool]] = defaultdict(dict)
        self._fitted: dict[int, list[_Fitted]] = {}
        self._table: _Table | None = None

    def set(self, key: str, picture: Floats, added: Collection[int], removed: Collection[int]) -> None:
        """Replace what a picture teaches."""
        self.drop(key)
        verdicts = dict.fromkeys(added, True) | dict.fromkeys(removed, False)
        if verdicts:
            self._pictures[key], self._words[key], self._table = picture, list(verdicts), None
        for word, verdict in verdicts.items():
            self._verdicts[word][key] = verdict
            self._fitted.pop(word, None)

    def drop(self, key: str) -> None:
        self._pictures.pop(key, None)
        for word in self._words.pop(key, ()):
            del self._verdicts[word][key]
            self._fitted.pop(word, None)
            self._table = None

    def adjust(self, probabilities: Floats, picture: Floats, key: str | None = None) -> Floats:
        """The probabilities after the corrections. A picture named by `key` does not learn from itself."""
        if not self._pictures:
            return probabilities
        table = self._tabulate()
        cosines = table.pictures @ picture
        pull = pull_of(table.coefficients @ similarity(cosines), table.scales)
        pull[table.silent | np.isin(table.words, self._words.get(key or "", ()))] = 0
        adjusted = probabilities.copy()
        raised, lowered = table.words[table.added], table.words[~table.added]
        adjusted[raised] += (1 - adjusted[raised]) * pull[table.added]
        adjusted[lowered] *= _kept(
            adjusted[lowered], pull[~table.added], table.nearest(cosines)[~table.added]
        )
        return adjusted

    def non_visual(self) -> list[int]:
        """The words that were added to pictures with nothing in common, and so do not spread."""
        return self._tabulate().words[self._tabulate().silent].tolist() if self._pictures else []

    def examples_of(self, word: int, picture: Floats) -> dict[str, float]:
        """The pictures where the word was added, with their similarity to this one."""
        added = (key for key, verdict in self._verdicts.get(word, {}).items() if verdict)
        return {key: float(similarity(self._pictures[key] @ picture)) ** 4 for key in added}

    def _tabulate(self) -> _Table:
        if self._table is None:
            for word in self._verdicts.keys() - self._fitted.keys():
                self._fitted[word] = self._fit(word)
            self._table = _Table.of([each for fits in self._fitted.values() for each in fits], self._pictures)
        return self._table

    def _fit(self, word: int) -> list[_Fitted]:
        verdicts = self._verdicts[word]
        latest = {
            kind: [key for key in verdicts if verdicts[key] == kind][-LATEST:] for kind in (True, False)
        }
        keys = latest[True] + latest[False]
        pictures, added = (
            np.array([self._pictures[key] for key in keys]),
            np.array([*map(verdicts.get, keys)]),
        )
        ordinary = self._ordinary[[key not in verdicts for key in self._ordinary_keys]]
        kinds = (kind for kind in latest if latest[kind])
        return [
            _Fitted(
                word, kind, keys, added == kind, KernelRidge.fit(pictures, (added == kind) * 1.0, ordinary)
            )
            for kind in kinds
        ]


def _kept(probabilities: Floats, pull: Floats, nearest: Floats) -> Floats:
    """The share of each probability that removals leave.

    Pictures that were wrongly given a word look much like those that have it. So the pull lowers the odds,
    which a sure tag withstands, and overrules the model only on a picture very near to a removed one.
    """
    by_odds = (1 - pull) / (1 - np.minimum(probabilities, SUREST) * pull)
    return by_odds * (1 - pull * nearest**2)
