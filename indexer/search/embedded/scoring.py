"""Turns a query into a function that gives every row of a segment its points."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from annotator.arrays import Ints
from indexer.search.documents import Field, seconds
from indexer.search.embedded.ledger import Ledger
from indexer.search.embedded.segment import PICTURE, Segment
from indexer.search.query import AllOf, AnyOf, Blend, Has, Not, Pictures, Query, Scored, Taken, Under

Scorer = Callable[[Segment], Ints]
Lister = Callable[[Segment], tuple[Ints, Ints]]
"""Gives the rows that match, and their points."""


def scorer(query: Query, ledger: Ledger) -> Scorer:
    """Values become numbers here, once for all segments."""
    match query:
        case Has() | Pictures():
            return partial(_spread, _lister(query, ledger))
        case Under(key):
            folders = np.array(ledger.folders_under(key), np.int32)
            return partial(_spread, partial(_values, Field.FOLDER, folders))
        case Taken(first, last):
            return partial(_taken, seconds(first), seconds(last))
        case Scored(part, least, most):
            return partial(_scored, scorer(part, ledger), least, most)
        case Not(part):
            return partial(_not, scorer(part, ledger))
        case AllOf(parts):
            return partial(_all_of, [scorer(part, ledger) for part in parts])
        case AnyOf(parts):
            return partial(_any_of, [scorer(part, ledger) for part in parts])
        case Blend(parts):
            return partial(_blend, [(_lister(part, ledger), factor) for part, factor in parts])


def _lister(query: Query, ledger: Ledger) -> Lister:
    """Each row is listed once at most."""
    match query:
        case Has(field, value):
            return partial(_values, field, np.fromiter(ledger.numbers(field, [value]).values(), np.int32))
        case Pictures(points):
            numbers = ledger.numbers(PICTURE, points)
            given = np.array([points[id] for id in numbers], np.int32)
            return partial(_pictures, np.fromiter(numbers.values(), np.int32), given)
        case _:
            return partial(_listed, scorer(query, ledger))


def _values(field: Field, numbers: Ints, segment: Segment) -> tuple[Ints, Ints]:
    postings = segment.postings[field]
    _, places = postings.find(numbers)
    if len(places) == 1:
        return postings.lists.one(places[0])
    lists = postings.lists.take(places)
    return lists.values, lists.points


def _pictures(numbers: Ints, points: Ints, segment: Segment) -> tuple[Ints, Ints]:
    found, rows = segment.locate(numbers)
    return rows, points[found]


def _listed(part: Scorer, segment: Segment) -> tuple[Ints, Ints]:
    points = part(segment)
    rows = np.flatnonzero(points > 0)
    return rows, points[rows]


def _spread(part: Lister, segment: Segment) -> Ints:
    rows, points = part(segment)
    spread = np.zeros(segment.size, np.int32)
    # Twice as fast as letting the assignment convert them.
    spread[rows.astype(np.intp)] = points.astype(np.int32)
    return spread


def _taken(first: int, last: int, segment: Segment) -> Ints:
    points = np.zeros(segment.size, np.int32)
    points[segment.row_after(last, "") : segment.row_after(first - 1, "")] = 1
    return points


def _scored(part: Scorer, least: int, most: int | None, segment: Segment) -> Ints:
    points = part(segment)
    points *= (points >= least) if most is None else (points >= least) & (points <= most)
    return points


def _not(part: Scorer, segment: Segment) -> Ints:
    return (part(segment) == 0).astype(np.int32)


def _all_of(parts: Sequence[Scorer], segment: Segment) -> Ints:
    total = parts[0](segment) if parts else np.ones(segment.size, np.int32)
    for part in parts[1:]:
        points = part(segment)
        both = (total > 0) & (points > 0)
        total += points
        total *= both
    return total


def _any_of(parts: Sequence[Scorer], segment: Segment) -> Ints:
    best = np.zeros(segment.size, np.int32)
    for part in parts:
        np.maximum(best, part(segment), out=best)
    return best


def _blend(parts: Sequence[tuple[Lister, int]], segment: Segment) -> Ints:
    total = np.zeros(segment.size, np.int32)
    for part, factor in parts:
        rows, points = part(segment)
        np.add.at(total, rows.astype(np.intp), points.astype(np.int32) * factor)
    return total
