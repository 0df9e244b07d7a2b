"""Some of a segment's rows, and the counts of their values."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from annotator.arrays import Flags, Ints
from indexer.search.documents import Field
from indexer.search.embedded.ragged import Ragged
from indexer.search.embedded.segment import Segment

Tally = Callable[[Ragged, Ints, int], Ints]


class Selection:
    def __init__(self, segment: Segment, flags: Flags) -> None:
        self.segment = segment
        self.flags = flags
        self._size = int(np.count_nonzero(flags))
        self._is_most = 2 * self._size > segment.size

    def __len__(self) -> int:
        return self._size

    def counts(self, field: Field, tally: Tally) -> Ints:
        """How many of the rows have each key of the field's postings."""
        postings = self.segment.postings[field]
        counts = tally(self.segment.rows.columns[field], self._minority, postings.end)[postings.keys]
        return np.diff(postings.lists.offsets) - counts if self._is_most else counts

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.flags)

    @cached_property
    def _minority(self) -> Ints:
        """The selected rows or the others, whichever are fewer to go through."""
        return np.flatnonzero(~self.flags) if self._is_most else self.rows
