"""The index as one commit left it. Later writes do not change it."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from operator import neg
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.arrays import Ints
from indexer.records import Count, Facets
from indexer.search.documents import Field, points_score
from indexer.search.embedded.ledger import Ledger
from indexer.search.embedded.ragged import Ragged
from indexer.search.embedded.scoring import scorer
from indexer.search.embedded.segment import PICTURE, Segment
from indexer.search.embedded.selection import Selection, Tally
from indexer.search.index import Profile
from indexer.search.query import Query
from indexer.search.results import FACET_VALUES, Hit, Page

MANY_HITS = 10_000
"""The facets of fewer take about a millisecond in NumPy, which does not repay loading Numba."""

_Best = tuple[Ints, Ints, NDArray[np.bytes_]]


class Snapshot:
    def __init__(
        self, folder: Path, ledger: Ledger, state: Mapping[str, bytes], older: "Snapshot | None"
    ) -> None:
        self.state = state
        self._ledger = ledger
        self._counts: dict[Field, dict[str, int]] = {}
        opened = {live.segment.name: live.segment for live in older.live} if older else {}
        self.live: list[Selection] = []
        for name, bits in state.items():
            segment = opened.get(name) or Segment(folder / name)
            flags = np.unpackbits(np.frombuffer(bits, np.uint8), count=segment.size).view(bool)
            self.live.append(Selection(segment, flags))

    def search(self, query: Query, limit: int, after: Hit | None, facets: bool) -> Page:
        score = scorer(query, self._ledger)
        matches, best = [], []
        for live in self.live:
            points = score(live.segment)
            if found := Selection(live.segment, (points > 0) & live.flags):
                matches.append(found)
                best.append(_best_rows(found, points, limit + 1, after))
        hits = _first_hits(best, limit + 1)
        return Page(
            total=sum(map(len, matches)),
            hits=tuple(hits[:limit]),
            facets=self._facets(matches) if facets else Facets(),
            next=hits[limit - 1].cursor() if 0 < limit < len(hits) else None,
        )

    def counts(self, field: Field) -> Mapping[str, int]:
        if field not in self._counts:
            self._counts[field] = self._count(self.live, field, Ragged.tally)
        return self._counts[field]

    def profiles(self, ids: Sequence[str]) -> dict[str, Profile]:
        numbers = np.fromiter(self._ledger.numbers(PICTURE, ids).values(), np.int32)
        profiles = {}
        for live in self.live:
            _, rows = live.segment.locate(numbers)
            rows = rows[live.flags[rows]]
            words, themes = (self._scores(live.segment, rows, field) for field in (Field.WORD, Field.THEME))
            for id, *profile in zip(live.segment.rows.ids[rows], words, themes, strict=True):
                profiles[id.decode()] = Profile(*profile)
        return profiles

    def _scores(self, segment: Segment, rows: Ints, field: Field) -> Iterator[dict[str, float]]:
        lists = segment.rows.columns[field].take(rows)
        names = self._ledger.values(field, set(lists.values.tolist()))
        for row in range(len(rows)):
            values, points = lists.one(row)
            yield {names[v]: points_score(p) for v, p in zip(values.tolist(), points.tolist(), strict=True)}

    def _facets(self, matches: Sequence[Selection]) -> Facets:
        tally = _tally_for(sum(map(len, matches)))
        words, themes, folders = (
            _commonest(self._count(matches, field, tally, FACET_VALUES))
            for field in (Field.WORD, Field.THEME, Field.FOLDER)
        )
        months = sorted(self._count(matches, Field.MONTH, tally).items(), reverse=True)
        return Facets(words, themes, folders, tuple(Count(*month) for month in months))

    def _count(
        self, selections: Sequence[Selection], field: Field, tally: Tally, top: int | None = None
    ) -> dict[str, int]:
        """Count the selected pictures by value. With `top`, keep that many values and any that tie."""
        counts = np.zeros(max((s.segment.postings[field].end for s in selections), default=0), np.int64)
        for selection in selections:
            counts[selection.segment.postings[field].keys] += selection.counts(field, tally)
        least = np.partition(counts, -top)[-top] if top and top < len(counts) else 1
        names = self._ledger.values(field, np.flatnonzero(counts >= max(least, 1)).tolist())
        return dict(zip(names.values(), counts[list(names)].tolist(), strict=True))


def _tally_for(hits: int) -> Tally:
    if hits < MANY_HITS:
        return Ragged.tally
    from indexer.search.embedded.tally import compiled_tally

    return compiled_tally


def _commonest(counts: Mapping[str, int]) -> tuple[Count, ...]:
    ranked = nsmallest(FACET_VALUES, zip(map(neg, counts.values()), counts, strict=True))
    return tuple(Count(value, -count) for count, value in ranked)


def _best_rows(found: Selection, points: Ints, count: int, after: Hit | None) -> _Best:
    """The points, dates and IDs of a segment's first hits after a cursor."""
    segment, rows = found.segment, found.rows
    if after is not None:
        is_later = rows >= segment.row_after(after.taken, after.id)
        rows = rows[points.take(rows) - is_later < after.points]
    early, late = np.split(rows, [32 * count])
    if len(late):
        # Ties go to the earlier row, so a late row must beat the last of the early rows' best.
        rows = np.concatenate([early, late[points.take(late) > np.sort(points[early])[-count]]])
    rows = rows[np.argsort(-points[rows], kind="stable")[:count]]
    return points[rows], segment.rows.taken[rows], segment.rows.ids[rows]


def _first_hits(best: Sequence[_Best], count: int) -> list[Hit]:
    if not best:
        return []
    points, taken, ids = map(np.concatenate, zip(*best, strict=True))
    first = np.lexsort((ids, -taken, -points))[:count]
    return list(
        map(Hit, map(bytes.decode, ids[first].tolist()), points[first].tolist(), taken[first].tolist())
    )
