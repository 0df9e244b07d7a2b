"""The searches that a page of hits with its facets takes."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from indexer.search.documents import Field
from indexer.search.opensearch.mapping import VALUES
from indexer.search.opensearch.queries import Clause, matching, ranked_pictures
from indexer.search.query import EVERYTHING, Query
from indexer.search.results import COMMONEST, FACET_VALUES, Hit

BUCKETS = 10_000
"""The most that one aggregation is asked for."""

FACETS = ((Field.WORD, Field.THEME), (Field.TREE, Field.BRANCH, Field.PLACE, Field.MONTH))
"""Two halves of about equal work, which the server counts at once and caches until the next write."""

_ORDER = [{"_score": "desc"}, {"taken": "desc"}, {"id": "asc"}]
_REVERSE = [{"_score": "desc"}, {"taken": "asc"}, {"id": "desc"}]


def hits_body(query: Query, limit: int, after: Hit | None, reverse: bool = False) -> Clause:
    """One more hit than `limit` tells whether there is another page."""
    order = _REVERSE if reverse else _ORDER
    body = {"query": ranked_pictures(query), "sort": order, "size": limit + 1, "track_total_hits": True}
    if after:
        body["search_after"] = [after.points, after.taken, after.id]
    return body | {"stored_fields": "_none_"}


def facet_bodies(query: Query, shard_size: int) -> list[Clause]:
    """Each shard gives its `shard_size` commonest values."""

    def terms(field: Field) -> Clause:
        sizes = {"size": FACET_VALUES, "shard_size": shard_size} if field in COMMONEST else {"size": BUCKETS}
        return {"terms": {"field": VALUES[field], **sizes}}

    body = {"query": matching(query), "size": 0, "track_total_hits": False}
    # Alone and over all documents, a field's counts are read from the index's own statistics.
    groups = [(field,) for field in chain(*FACETS)] if query == EVERYTHING else FACETS
    return [body | {"aggs": {field.value: terms(field) for field in group}} for group in groups]


def facet_counts(answers: Sequence[Any]) -> tuple[dict[Field, dict[str, int]], bool]:
    """And whether they are known to be exact."""
    found = {Field(name): each for answer in answers for name, each in answer["aggregations"].items()}
    counts = {
        field: {bucket["key"]: bucket["doc_count"] for bucket in each["buckets"]}
        for field, each in found.items()
    }
    return counts, not any(each["doc_count_error_upper_bound"] for each in found.values())
