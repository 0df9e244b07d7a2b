"""Turns a query into a function that gives the rows of a segment their points."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, assert_never

import numpy as np

from annotator.arrays import Flags, Ints
from indexer.search.documents import Field, seconds
from indexer.search.embedded.ledger import Ledger
from indexer.search.embedded.segment import NUMBER, PICTURE, TERM, Segment, hashed
from indexer.search.query import (
    AllOf,
    AnyOf,
    AtPositions,
    Between,
    Blend,
    Flat,
    Has,
    Holds,
    Not,
    Pictures,
    Query,
    Scored,
    Taken,
    Under,
)

_BISECTED = 16
"""Bisection beats spreading a list out where the list is this many times as long as the rows to look up."""
_SORTED = 32
"""Sorting lists together beats spreading them out where they hold one row in this many."""


class Listed(NamedTuple):
    """The rows that match, in order, and their points."""

    rows: Ints
    points: Ints

    def at(self, rows: Ints, segment: Segment) -> Ints:
        """The points of any rows."""
        if not len(self.rows):
            return np.zeros(len(rows), np.int32)
        if _BISECTED * len(rows) > len(self.rows):
            return _spread(self, segment).take(rows)
        places = self.rows.searchsorted(rows.astype(self.rows.dtype))
        return self.points.take(places, mode="clip") * (self.rows.take(places, mode="clip") == rows)

    def where(self, kept: Flags) -> "Listed":
        places = np.flatnonzero(kept)
        return Listed(self.rows.take(places), self.points.take(places))


Points = Listed | Ints
"""An array has the points of every row."""
Scorer = Callable[[Segment], Points]

_NONE = Listed(np.empty(0, np.int32), np.empty(0, np.int32))


def scorer(query: Query, ledger: Ledger) -> Scorer:
    """Values become numbers here, once for all segments."""
    return _Compiler(ledger).scorer(query)


class _Compiler:
    """A phrase uses its words twice, and they are looked up only once."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._shared: dict[int, Scorer] = {}

    def scorer(self, query: Query) -> Scorer:
        if id(query) not in self._shared:
            made = self._made(query)
            self._shared[id(query)] = lru_cache(1)(made) if isinstance(query, AllOf) else made
        return self._shared[id(query)]

    def _made(self, query: Query) -> Scorer:
        ledger, scorer = self._ledger, self.scorer
        match query:
            case Has(field, value):
                return partial(_has, field, ledger.numbers(field, [value]).get(value, 0))
            case Holds(term, sources):
                return partial(_holds, hashed(term), sources.value)
            case Between(name, least, most):
                return partial(_between, hashed(name), least, most)
            case Pictures(points):
                numbers = ledger.numbers(PICTURE, points)
                return partial(
                    _given, Segment.locate, *_in_order({n: points[id] for id, n in numbers.items()})
                )
            case AtPositions(points):
                return partial(_given, Segment.rows_at, *_in_order(points))
            case Under(key):
                return partial(_under, np.array(ledger.folders_under(key), np.int32))
            case Taken(first, last):
                return partial(_taken, seconds(first), seconds(last))
            case Scored(part, least, most):
                return partial(_scored, scorer(part), least, most)
            case Flat(part, points):
                return partial(_flat, scorer(part), points)
            case Not(part):
                return partial(_not, scorer(part))
            case AllOf(parts):
                wanted = [scorer(part) for part in parts if not isinstance(part, Not)]
                return partial(_all_of, wanted, [scorer(p.part) for p in parts if isinstance(p, Not)])
            case AnyOf(parts):
                return partial(_any_of, [scorer(part) for part in parts])
            case Blend(parts):
                return partial(_blend, [(scorer(part), factor) for part, factor in parts])
            case _:
                assert_never(query)


def listed(points: Points, live: Flags | None = None) -> Listed:
    """With `live`, only the rows that it flags."""
    if isinstance(points, Listed):
        return points if live is None else points.where(live.take(points.rows))
    rows = np.flatnonzero(points > 0 if live is None else (points > 0) & live)
    return Listed(rows, points if len(rows) == len(points) else points.take(rows))


def _spread(points: Points, segment: Segment) -> Ints:
    if not isinstance(points, Listed):
        return points
    spread = np.zeros(segment.size, np.int32)
    # Twice as fast as letting the assignment convert them.
    spread[points.rows.astype(np.intp)] = points.points.astype(np.int32)
    return spread


def points_at(points: Points, rows: Ints, segment: Segment) -> Ints:
    return points.at(rows, segment) if isinstance(points, Listed) else points.take(rows)


def _is_none(points: Points) -> bool:
    return isinstance(points, Listed) and not len(points.rows)


def _each(rows: Ints, points: int = 1) -> Listed:
    return Listed(rows, np.full(len(rows), points, np.int32))


def _has(field: Field, number: int, segment: Segment) -> Points:
    return Listed(*segment.postings[field].of(number))


def _holds(term: int, sources: int, segment: Segment) -> Points:
    rows, bits = segment.postings[TERM].of(term)
    return _each(rows[bits & np.uint16(sources) > 0]) if len(rows) else _NONE


def _between(name: int, least: float, most: float, segment: Segment) -> Points:
    rows, numbers = segment.postings[NUMBER].of(name)
    return _each(rows.take(np.flatnonzero((numbers >= least) & (numbers <= most))))


def _in_order(points: Mapping[int, int]) -> tuple[Ints, Ints]:
    keys = sorted(points)
    return np.array(keys, np.int32), np.array([points[key] for key in keys], np.int32)


def _given(
    find: Callable[[Segment, Ints], tuple[Ints, Ints]], keys: Ints, points: Ints, segment: Segment
) -> Points:
    found, rows = find(segment, keys)
    order = np.argsort(rows)
    return Listed(rows[order], points[found[order]])


def _under(folders: Ints, segment: Segment) -> Points:
    postings = segment.postings[Field.FOLDER]
    flags = np.zeros(segment.size, bool)
    flags[postings.lists.take(postings.find(folders)[1]).values] = True
    return _each(np.flatnonzero(flags))


def _taken(first: int, last: int, segment: Segment) -> Points:
    return _each(np.arange(segment.row_after(last, ""), segment.row_after(first - 1, "")))


def _scored(part: Scorer, least: int, most: int | None, segment: Segment) -> Points:
    found = listed(part(segment))
    return found.where((found.points >= least) & (most is None or found.points <= most))


def _flat(part: Scorer, points: int, segment: Segment) -> Points:
    found = part(segment)
    if isinstance(found, Listed):
        return _each(found.rows, points) if len(found.rows) else found
    return (found > 0) * np.int32(points)


def _not(part: Scorer, segment: Segment) -> Points:
    return (_spread(part(segment), segment) == 0).astype(np.int32)


def _all_of(wanted: Sequence[Scorer], unwanted: Sequence[Scorer], segment: Segment) -> Points:
    if not wanted:
        return (_spread(_any_of(unwanted, segment), segment) == 0) * np.int32(max(1, len(unwanted)))
    found = wanted[0](segment)
    for part in wanted[1:]:
        if _is_none(found):
            return _NONE
        found = _both(found, part(segment), segment)
    found = listed(found)
    if not len(found.rows):
        return _NONE
    found = Listed(found.rows, found.points.astype(np.int32) + len(unwanted))
    for other in (part(segment) for part in unwanted):
        found = found if _is_none(other) else found.where(points_at(other, found.rows, segment) == 0)
    return found


def _both(one: Points, other: Points, segment: Segment) -> Listed:
    """The longer is looked up only at the rows of the shorter."""
    shorter, longer = sorted((one, other), key=partial(_length, segment))
    rows, points = listed(shorter)
    if not len(rows):
        return _NONE
    more = points_at(longer, rows, segment)
    return Listed(rows, points.astype(np.int32) + more).where(more > 0)


def _any_of(parts: Sequence[Scorer], segment: Segment) -> Points:
    return _combined(np.maximum, [part(segment) for part in parts], segment)


def _blend(parts: Sequence[tuple[Scorer, int]], segment: Segment) -> Points:
    found = ((listed(part(segment)), factor) for part, factor in parts)
    return _combined(
        np.add, [Listed(rows, points.astype(np.int32) * n) for (rows, points), n in found if n], segment
    )


def _combined(combine: np.ufunc, parts: Sequence[Points], segment: Segment) -> Points:
    parts = sorted((part for part in parts if not _is_none(part)), key=partial(_length, segment))
    if len(parts) < 2:
        return parts[0] if parts else _NONE
    if _SORTED * sum(_length(segment, part) for part in parts) < segment.size:
        rows, points = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        rows, points = rows[order], points[order].astype(np.int32)
        starts = np.flatnonzero(np.append(True, rows[1:] != rows[:-1]))
        return Listed(rows[starts], combine.reduceat(points, starts))
    *others, longest = parts
    total = _spread(longest, segment) if isinstance(longest, Listed) else longest.copy()
    for part in others:
        if isinstance(part, Listed):
            rows = part.rows.astype(np.intp)
            total[rows] = combine(total[rows], part.points)
        else:
            combine(total, part, out=total)
    return total


def _length(segment: Segment, points: Points) -> int:
    return len(points.rows) if isinstance(points, Listed) else segment.size
