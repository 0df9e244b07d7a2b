"""A parsed query in OpenSearch's language, whose score is exactly the query's points."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, assert_never

from indexer.opensearch.features import feature_name
from indexer.search.documents import seconds
from indexer.search.opensearch.mapping import POINTS, VALUES, number_key, term_keys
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

Clause = dict[str, Any]

_BASE = 23
"""Two digits hold the points of any tag."""


def ranked_pictures(query: Query) -> Clause:
    return _live(_scoring(query))


def live_pictures(query: Query) -> Clause:
    """The same pictures with no points, which are quicker to find and which the server may cache."""
    return _live(_worth(1, matching(query)))


def tag_points(word: Has, **options: Any) -> Clause:
    field = f"{POINTS[word.field]}.{feature_name(word.value)}"
    return {"rank_feature": {"field": field, "linear": {}, **options}}


def _live(clause: Clause) -> Clause:
    # Deletions are few, so this costs far less than a filter for the others.
    return {"bool": {"must": clause, "must_not": {"term": {"deleted": True}}}}


def _scoring(query: Query) -> Clause:
    match query:
        case Has(field) if field in POINTS:
            return tag_points(query)
        case Pictures(points):
            return _sum(_by_digit("_id", points))
        case AtPositions(points):
            return _sum(_by_digit("position", points))
        case Scored(part, least, most):
            above = [] if most is None else [_at_least(most + 1, part)]
            return {"bool": {"must": _at_least(least, part), "must_not": above}}
        case Flat(part, points):
            return _worth(points, matching(part))
        case AllOf(parts) if parts:
            return {"bool": {"must": list(map(_scoring, parts))}}
        case AnyOf(parts) if parts:
            return {"dis_max": {"queries": list(map(_scoring, parts))}}
        case Blend(parts):
            return _sum([_times(factor, part) for part, factor in parts])
        case _:
            return _worth(1, matching(query))


def matching(query: Query) -> Clause:
    """With any score. It may match deletions, which have no values."""
    match query:
        case Has(field, value):
            return {"term": {VALUES[field]: value}}
        case Holds(term, sources):
            return {"terms": {"terms": term_keys(term, sources)}}
        case Between(name, least, most):
            return {"range": {"numbers": {"gte": number_key(name, least), "lte": number_key(name, most)}}}
        case Under(key):
            # A key ends with a slash, so these are the terms that begin with it.
            return {"range": {"folder_tails": {"gte": key, "lt": key[:-1] + chr(ord("/") + 1)}}}
        case Taken(first, last):
            return {"range": {"taken": {"gte": seconds(first), "lte": seconds(last)}}}
        case Pictures(points):
            return {"ids": {"values": list(points)}}
        case AtPositions(points):
            return {"terms": {"position": list(points)}}
        case Scored():
            return _scoring(query)
        case Flat(part):
            return matching(part)
        case Not(Not(part)):
            return matching(part)
        case Not(part):
            return {"bool": {"must_not": matching(part)}}
        case AllOf(parts):
            return {"bool": {"filter": list(map(matching, parts))}} if parts else {"match_all": {}}
        case AnyOf(parts):
            return _sum(list(map(matching, parts)))
        case Blend(parts):
            return _sum([matching(part) for part, _ in parts])
        case _:
            assert_never(query)


def _at_least(points: int, query: Query) -> Clause:
    if points <= 1:
        return _scoring(query)
    return {"function_score": {"query": _scoring(query), "min_score": points}}


def _times(factor: int, query: Query) -> Clause:
    """A boost is twice as fast, but Lucene hands it down to the parts, where it would shift a `min_score`."""
    if factor == 1:
        return _scoring(query)
    if isinstance(query, Has | Pictures | AtPositions):
        return {"bool": {"must": _scoring(query), "boost": factor}}
    return {"function_score": {"query": _scoring(query), "weight": factor}}


def _by_digit(field: str, points: Mapping[Any, int]) -> list[Clause]:
    """A clause for each value of each digit of the points: a query may have only 1,024 clauses."""
    having = defaultdict(list)
    for key, left in points.items():
        unit = 1
        while left:
            left, digit = divmod(left, _BASE)
            having[digit * unit].append(key)
            unit *= _BASE
    return [_worth(worth, {"terms": {field: keys}}) for worth, keys in having.items() if worth]


def _worth(points: int, clause: Clause) -> Clause:
    return {"constant_score": {"filter": clause, "boost": points}}


def _sum(clauses: list[Clause]) -> Clause:
    return {"bool": {"should": clauses}} if clauses else {"match_none": {}}
