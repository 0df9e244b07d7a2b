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
    """Made from a flag for each row, or from the rows in order. The other is worked out when needed."""

    def __init__(self, segment: Segment, flags: Flags | None = None, rows: Ints | None = None) -> None:
        self.segment = segment
        if flags is not None:
            self.flags = flags
        if rows is not None:
            self.rows = rows
        self._size = int(np.count_nonzero(self.flags)) if rows is None else len(rows)
        self._is_most = 2 * self._size > segment.size

    def __len__(self) -> int:
        return self._size

    def counts(self, field: Field, tally: Tally) -> Ints:
        """How many of the rows have each key of the field's postings."""
        postings = self.segment.postings[field]
        if not len(postings.keys):
            return postings.keys
        counts = tally(self.segment.rows.columns[field], self._minority, postings.end)[postings.keys]
        return np.diff(postings.lists.offsets) - counts if self._is_most else counts

    @cached_property
    def flags(self) -> Flags:
        flags = np.zeros(self.segment.size, bool)
        flags[self.rows] = True
        return flags

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.flags)

    @cached_property
    def _minority(self) -> Ints:
        """The selected rows or the others, whichever are fewer to go through."""
        if self._size == self.segment.size:
            return np.empty(0, np.intp)
        return np.flatnonzero(~self.flags) if self._is_most else self.rows.astype(np.intp, copy=False)
