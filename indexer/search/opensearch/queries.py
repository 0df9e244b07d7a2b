"""A parsed query in OpenSearch's language, whose score is exactly the query's points."""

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


def live_pictures(query: Query) -> Clause:
    return {"bool": {"must": _clause(query), "filter": {"term": {"deleted": False}}}}


def _clause(query: Query) -> Clause:
    match query:
        case Has(field, value) if field in POINTS:
            return {"rank_feature": {"field": f"{POINTS[field]}.{feature_name(value)}", "linear": {}}}
        case Has(field, value):
            return _worth(1, {"term": {VALUES[field]: value}})
        case Holds(term, sources):
            return _worth(1, {"terms": {"terms": term_keys(term, sources)}})
        case Between(name, least, most):
            ends = {"gte": number_key(name, least), "lte": number_key(name, most)}
            return _worth(1, {"range": {"numbers": ends}})
        case Under(key):
            # A key ends with a slash, so these are the terms that begin with it.
            return _worth(1, {"range": {"folder_tails": {"gte": key, "lt": key[:-1] + chr(ord("/") + 1)}}})
        case Taken(first, last):
            return _worth(1, {"range": {"taken": {"gte": seconds(first), "lte": seconds(last)}}})
        case Pictures(points):
            return _sum(_by_bit(points, "_id"))
        case AtPositions(points):
            return _sum(_by_bit(points, "position"))
        case Scored(part, least, most):
            above = [] if most is None else [_at_least(most + 1, part)]
            return {"bool": {"must": _at_least(least, part), "must_not": above}}
        case Flat(part, points):
            return _worth(points, _clause(part))
        case Not(part):
            return _worth(1, {"bool": {"must_not": _clause(part)}})
        case AllOf(parts):
            return {"bool": {"must": list(map(_clause, parts))}} if parts else {"match_all": {}}
        case AnyOf(parts):
            return {"dis_max": {"queries": list(map(_clause, parts))}} if parts else {"match_none": {}}
        case Blend(parts):
            return _sum([_times(factor, _clause(part)) for part, factor in parts])
        case _:
            assert_never(query)


def _at_least(points: int, query: Query) -> Clause:
    return {"function_score": {"query": _clause(query), "min_score": points}}


def _times(factor: int, clause: Clause) -> Clause:
    """Not a boost, which Lucene hands down to the parts, where it would shift a `min_score`."""
    return clause if factor == 1 else {"function_score": {"query": clause, "weight": factor}}


def _by_bit(points: Mapping[Any, int], field: str) -> list[Clause]:
    """One clause for each binary digit of the points: a query may have only 1,024 clauses."""
    bits = [1 << place for place in range(max(points.values(), default=0).bit_length())]
    return [_worth(bit, {"terms": {field: [key for key in points if points[key] & bit]}}) for bit in bits]


def _worth(points: int, matching: Clause) -> Clause:
    return {"constant_score": {"filter": matching, "boost": points}}


def _sum(clauses: list[Clause]) -> Clause:
    return {"bool": {"should": clauses}} if clauses else {"match_none": {}}
