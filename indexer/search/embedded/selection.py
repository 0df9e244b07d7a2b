"""Some of a segment's rows, and the quickest way to count their values."""

from functools import cached_property

import numpy as np

from annotator.arrays import Flags, Ints
from indexer.search.documents import Field
from indexer.search.embedded.segment import Segment

GATHER_COST = 10
"""Fetching the values of scattered rows costs this many times more, a value, than one pass over them all."""


class Selection:
    def __init__(self, segment: Segment, flags: Flags) -> None:
        self.segment = segment
        self.flags = flags
        self._size = int(np.count_nonzero(flags))

    def __len__(self) -> int:
        return self._size

    def counts(self, field: Field) -> Ints:
        """How many of the rows have each key of the field's postings."""
        lists = self.segment.postings[field].lists
        few = self.segment.size / GATHER_COST
        if len(self) < few:
            return self._tally(field, self._inside)
        if self.segment.size - len(self) < few:
            return np.diff(lists.offsets) - self._tally(field, self._outside)
        return np.add.reduceat(self.flags.take(lists.values), lists.offsets[:-1], dtype=np.int32)

    def _tally(self, field: Field, rows: Ints) -> Ints:
        postings = self.segment.postings[field]
        values = self.segment.rows.columns[field].values_of(rows)
        return np.bincount(values, minlength=postings.end)[postings.keys]

    @cached_property
    def _inside(self) -> Ints:
        return np.flatnonzero(self.flags)

    @cached_property
    def _outside(self) -> Ints:
        return np.flatnonzero(~self.flags)
