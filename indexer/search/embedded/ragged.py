"""Lists of unequal length in flat arrays: a sparse matrix that needs no SciPy, which is slow to import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from annotator.arrays import Ints


@dataclass(frozen=True, slots=True)
class Ragged:
    """List i is `values[offsets[i]:offsets[i + 1]]`, and each value has its points."""

    offsets: Ints
    values: Ints
    points: Ints

    @classmethod
    def of(
        cls,
        lists: Sequence[Mapping[str, float]],
        number_of: Callable[[str], int],
        values: DTypeLike = np.int32,
        points: DTypeLike = np.uint16,
    ) -> Self:
        return cls(
            _offsets(np.fromiter(map(len, lists), np.int32)),
            np.fromiter(map(number_of, chain.from_iterable(lists)), values),
            np.fromiter(chain.from_iterable(each.values() for each in lists), points),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            _offsets(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.points for part in parts]),
        )

    def take(self, lists: Ints) -> "Ragged":
        offsets, places = self._places(lists)
        return Ragged(offsets, self.values.take(places), self.points.take(places))

    def tally(self, lists: Ints, end: int) -> Ints:
        """How many of these lists hold each value below `end`."""
        return np.bincount(self.values.take(self._places(lists)[1]), minlength=end)

    def one(self, index: int) -> tuple[Ints, Ints]:
        span = slice(self.offsets[index], self.offsets[index + 1])
        return self.values[span], self.points[span]

    def inverted(self) -> tuple[Ints, "Ragged"]:
        """The distinct values in order, and for each the lists that hold it."""
        order = np.argsort(self.values, kind="stable")
        keys, lengths = np.unique(self.values, return_counts=True)
        owners = np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))
        return keys, Ragged(_offsets(lengths), owners[order], self.points[order])

    def _places(self, lists: Ints) -> tuple[Ints, Ints]:
        starts = self.offsets.take(lists)
        lengths = self.offsets[1:].take(lists) - starts
        offsets = _offsets(lengths)
        places = np.repeat((starts - offsets[:-1]).astype(np.intp), lengths)
        places += np.arange(len(places))
        return offsets, places


def _offsets(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
