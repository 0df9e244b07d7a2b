"""Corrections, spread to similar pictures at once.

A correction speaks of one word on one picture and of nothing else, so each word has a kernel ridge of its own
over just the pictures where a person added or removed it. Its score is measured against ordinary pictures
of the collection. Likeness to the added pictures raises the word, and likeness to the removed ones lowers it.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from annotator.arrays import Floats

SHARPNESS = 1.5
PENALTY = 0.5
LATEST = 256
"""A word's lessons beyond this many of each kind wait unused."""
ORDINARY = 512

# A logistic fit on words taught from 1 to 60 training pictures: see benchmarks/few_pictures.py.
WEIGHTS = np.array([0.24, 5.4, -0.2, -3.9])


@dataclass(frozen=True)
class Likeness:
    """A word's kernel ridge towards the pictures where it was added, or those where it was removed."""

    coefficients: Floats
    usual: float
    spread: float
    examples: int

    @classmethod
    def fit(cls, pictures: Floats, wanted: Floats, ordinary: Floats) -> "Likeness":
        own = _kernel(pictures @ pictures.T)
        coefficients = np.linalg.solve(own + PENALTY * np.eye(len(own)), wanted)
        scores = _kernel(ordinary @ pictures.T if len(ordinary) else np.zeros((1, len(own)))) @ coefficients
        # The lower half only: the upper one holds the pictures that have the word but were not yet told so.
        low, usual = np.quantile(scores, [0.16, 0.5])
        least = 0.012 * np.sqrt(coefficients @ own @ coefficients) * (1 + 4 / (len(ordinary) + 1))
        return cls(coefficients, min(usual, 0.9), max(usual - low, least), int(wanted.sum()))


def signals(scores: Floats, usual: Floats, spread: Floats, examples: Floats) -> Floats:
    """What WEIGHTS weigh, along the first axis."""
    above = scores - usual
    return np.stack(np.broadcast_arrays(above / spread, above / (1 - usual), np.log(examples), 1))


@dataclass(frozen=True)
class _Table:
    """Every likeness, laid out to be scored together."""

    pictures: Floats
    coefficients: csr_array
    words: np.ndarray
    added: np.ndarray
    scales: Floats
    """Each likeness's usual score, spread and number of examples, as three rows."""


class Lessons:
    def __init__(self, atoms: Floats, keys: Collection[str]) -> None:
        """`atoms` and `keys` are the dictionary's pictures. Some of them stand for the ordinary."""
        step = len(atoms) // ORDINARY + 1
        self._ordinary, self._ordinary_keys = atoms[::step], list(keys)[::step]
        self._pictures: dict[str, Floats] = {}
        self._words: dict[str, list[int]] = {}
        self._verdicts: dict[int, dict[str, bool]] = defaultdict(dict)
        self._fitted: dict[int, tuple[list[str], dict[bool, Likeness]]] = {}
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
        """The probabilities after the lessons. A picture named by `key` does not learn from itself."""
        if not self._pictures:
            return probabilities
        table = self._tabulate()
        likeness = _kernel(table.pictures @ picture)
        logits = WEIGHTS @ signals(table.coefficients @ likeness, *table.scales)
        # Less what an ordinary picture gets, so that those are left exactly as they were.
        pull = np.maximum(expit(logits) - expit(WEIGHTS[-1]), 0) * ~np.isin(
            table.words, self._words.get(key or "", ())
        )
        adjusted = probabilities.copy()
        raised, lowered = table.words[table.added], table.words[~table.added]
        adjusted[raised] += (1 - adjusted[raised]) * pull[table.added]
        adjusted[lowered] *= 1 - pull[~table.added]
        return adjusted

    def teachers(self, word: int, picture: Floats) -> dict[str, float]:
        """The pictures where the word was added, with their likeness to this one."""
        added = (key for key, verdict in self._verdicts.get(word, {}).items() if verdict)
        return {key: float(_kernel(self._pictures[key] @ picture)) ** 4 for key in added}

    def _tabulate(self) -> _Table:
        if self._table is None:
            rows = [(word, *self._fit(word)) for word, verdicts in self._verdicts.items() if verdicts]
            column = {
                key: i for i, key in enumerate(dict.fromkeys(key for _, keys, _ in rows for key in keys))
            }
            words, added, keys, fits = zip(
                *((word, kind, keys, fit) for word, keys, kinds in rows for kind, fit in kinds.items()),
                strict=True,
            )
            coefficients = csr_array(
                (
                    np.concatenate([fit.coefficients for fit in fits]),
                    [column[key] for some in keys for key in some],
                    np.cumsum([0, *map(len, keys)]),
                )
            )
            pictures = np.array([self._pictures[key] for key in column])
            scales = np.array([(fit.usual, fit.spread, fit.examples) for fit in fits]).T
            self._table = _Table(pictures, coefficients, np.array(words), np.array(added), scales)
        return self._table

    def _fit(self, word: int) -> tuple[list[str], dict[bool, Likeness]]:
        if word not in self._fitted:
            verdicts = self._verdicts[word]
            kinds = {
                kind: [key for key in verdicts if verdicts[key] == kind][-LATEST:] for kind in (True, False)
            }
            keys = kinds[True] + kinds[False]
            pictures, added = (
                np.array([self._pictures[key] for key in keys]),
                np.arange(len(keys)) < len(kinds[True]),
            )
            ordinary = self._ordinary[[key not in verdicts for key in self._ordinary_keys]]
            fits = {
                kind: Likeness.fit(pictures, (added == kind) * 1.0, ordinary) for kind in kinds if kinds[kind]
            }
            self._fitted[word] = keys, fits
        return self._fitted[word]


def _kernel(cosines: Floats) -> Floats:
    return np.exp(SHARPNESS * (cosines - 1))
