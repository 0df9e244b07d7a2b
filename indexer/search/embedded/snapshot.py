"""The index as one commit left it. Later writes do not change it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.arrays import Ints
from indexer.records import Facets
from indexer.search.documents import Field, points_score
from indexer.search.embedded.ledger import Ledger
from indexer.search.embedded.ragged import Ragged
from indexer.search.embedded.scoring import Listed, listed, points_at, scorer
from indexer.search.embedded.segment import PICTURE, Segment
from indexer.search.embedded.selection import Selection, Tally
from indexer.search.index import Located, Profile
from indexer.search.query import EVERYTHING, Query
from indexer.search.results import COMMONEST, FACET_VALUES, Hit, Page, facets_of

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

    def search(self, query: Query, limit: int, after: Hit | None, facets: bool, reverse: bool) -> Page:
        matches, least = list(self._matches(query)), 0
        best: list[_Best] = []
        for found, points in matches if limit else ():
            best.append(_best_rows(found, points, limit + 1, least, after, reverse))
            if len(best[-1][0]) > limit:
                least = int(best[-1][0][-1])
        hits = _first_hits(best, limit + 1, reverse)
        selections = [found for found, _ in matches]
        return Page(
            total=sum(map(len, selections)),
            hits=tuple(hits[:limit]),
            facets=self._facets(selections) if facets else Facets(),
            next=hits[limit - 1].cursor() if limit < len(hits) else None,
        )

    def has_any(self, query: Query) -> bool:
        return any(self._matches(query))

    def total(self, query: Query) -> int:
        return sum(len(found) for found, _ in self._matches(query))

    def counts(self, field: Field, among: Query) -> Mapping[str, int]:
        if among != EVERYTHING:
            selections = [found for found, _ in self._matches(among)]
            return self._count(selections, field, _tally_for(selections))
        if field not in self._counts:
            self._counts[field] = self._count(self.live, field, Ragged.tally)
        return self._counts[field]

    def numbers_in_use(self, field: Field) -> set[int]:
        used = (live.segment.postings[field].keys[live.counts(field, Ragged.tally) > 0] for live in self.live)
        return {number for numbers in used for number in numbers.tolist()}

    def positions(self, query: Query) -> Ints:
        found = [each.segment.rows.positions.take(each.rows) for each, _ in self._matches(query)]
        return np.concatenate([np.empty(0, np.int64), *found])

    def located(self, positions: Ints, words: Sequence[str], among: Query) -> Located:
        numbers, score = self._ledger.numbers(Field.WORD, words), scorer(among, self._ledger)
        # Bisection is several times as fast for keys that are in order.
        order = np.argsort(positions)
        wanted, is_held = positions[order], np.zeros(len(positions), bool)
        table = np.zeros((len(positions), len(words)), np.int32)
        for live in self.live:
            found, rows = live.segment.rows_at(wanted)
            kept = live.flags[rows]
            if among != EVERYTHING and len(rows):
                kept &= points_at(score(live.segment), rows, live.segment) > 0
            places, rows = order[found[kept]], rows[kept]
            is_held[places] = True
            for column, word in enumerate(words):
                postings = live.segment.postings[Field.WORD].of(numbers.get(word, 0))
                table[places, column] = Listed(*postings).at(rows, live.segment)
        return Located(positions[is_held], table[is_held])

    def profiles(self, ids: Sequence[str]) -> dict[str, Profile]:
        numbers = np.fromiter(self._ledger.numbers(PICTURE, ids).values(), np.int32)
        profiles: dict[str, Profile] = {}
        for live in self.live:
            _, rows = live.segment.locate(numbers)
            if not len(rows := rows[live.flags[rows]]):
                continue
            words, themes = (self._scores(live.segment, rows, field) for field in (Field.WORD, Field.THEME))
            ids_here, positions = live.segment.rows.ids[rows], live.segment.rows.positions[rows].tolist()
            profiles |= zip(map(bytes.decode, ids_here), map(Profile, words, themes, positions), strict=True)
        return profiles

    def _scores(self, segment: Segment, rows: Ints, field: Field) -> Iterator[dict[str, float]]:
        lists = segment.rows.columns[field].take(rows)
        values, offsets = lists.values.tolist(), lists.offsets.tolist()
        names = self._ledger.values(field, set(values))
        pairs = list(
            zip(map(names.__getitem__, values), map(points_score, lists.points.tolist()), strict=True)
        )
        return (dict(pairs[start:end]) for start, end in pairwise(offsets))

    def _matches(self, query: Query) -> Iterator[tuple[Selection, Ints]]:
        """The hits in each segment that has any, and the points of their rows."""
        score = scorer(query, self._ledger)
        for live in self.live:
            rows, points = listed(score(live.segment), live.flags if len(live) < live.segment.size else None)
            if len(rows):
                yield Selection(live.segment, rows=rows), points

    def _facets(self, matches: Sequence[Selection]) -> Facets:
        tally = _tally_for(matches)
        counts = {field: self._count(matches, field, tally, FACET_VALUES) for field in COMMONEST}
        return facets_of(counts | {Field.MONTH: self._count(matches, Field.MONTH, tally)})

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


def _tally_for(selections: Sequence[Selection]) -> Tally:
    if sum(map(len, selections)) < MANY_HITS:
        return Ragged.tally
    from indexer.search.embedded.tally import compiled_tally

    return compiled_tally


def _best_rows(
    found: Selection, points: Ints, count: int, least: int, after: Hit | None, reverse: bool
) -> _Best:
    """The points, dates and IDs of a segment's first hits after a cursor, with `least` points or more."""
    segment, rows = found.segment, found.rows
    if not (is_enough := points >= least).all():
        rows, points = Listed(rows, points).where(is_enough)
    if reverse:
        rows, points = rows[::-1], points[::-1]
    if after is not None:
        place = after.taken, after.id
        is_later = rows < segment.row_of(*place) if reverse else rows >= segment.row_after(*place)
        kept = np.flatnonzero((points < after.points) | is_later & (points == after.points))
        rows, points = rows.take(kept), points.take(kept)
    early = 32 * count
    if len(rows) > early:
        # Ties go to the earlier row, so a late row must beat the last of the early rows' best.
        late = early + np.flatnonzero(points[early:] > np.sort(points[:early])[-count])
        kept = np.concatenate([np.arange(early), late])
        rows, points = rows[kept], points[kept]
    first = np.argsort(-points.astype(np.int32), kind="stable")[:count]
    return points[first].astype(np.int32), segment.rows.taken[rows[first]], segment.rows.ids[rows[first]]


def _first_hits(best: Sequence[_Best], count: int, reverse: bool) -> list[Hit]:
    if not best:
        return []
    points, taken, ids = map(np.concatenate, zip(*best, strict=True))
    first = (np.lexsort((ids, -taken, points))[::-1] if reverse else np.lexsort((ids, -taken, -points)))[
        :count
    ]
    return list(
        map(Hit, map(bytes.decode, ids[first].tolist()), points[first].tolist(), taken[first].tolist())
    )
