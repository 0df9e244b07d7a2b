"""A library's index on OpenSearch, which any number of processes may write and search at once."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from opensearchpy import OpenSearch

from annotator.arrays import Ints
from indexer.catalog.rows import batched
from indexer.opensearch.bulk import TOO_LARGE, send_bulk
from indexer.opensearch.connection import OpenSearchError
from indexer.opensearch.features import feature_name
from indexer.records import Facets
from indexer.search.documents import Deletion, Document, Field
from indexer.search.index import Located, MissingIndex, Profile, Refused
from indexer.search.opensearch import mapping
from indexer.search.opensearch.generations import Generations
from indexer.search.opensearch.mapping import VALUES
from indexer.search.opensearch.queries import Clause, live_pictures
from indexer.search.query import EVERYTHING, Query
from indexer.search.results import COMMONEST, FACET_VALUES, Hit, Page, facets_of
from indexer.servers import Outage

COUNTED_AFRESH = 100_000
"""Every search asks for the words' counts. Past this many tags they are kept for COUNTS_SECONDS."""
COUNTS_SECONDS = 30

_BUCKETS = 10_000
_SEARCHES = 4_096
_NO_INDEX = "index_not_found_exception"
_ORDER = [{"_score": "desc"}, {"taken": "desc"}, {"id": "asc"}]
_REVERSE = [{"_score": "desc"}, {"taken": "asc"}, {"id": "desc"}]
_LAST = {"last": {"max": {"field": "revision"}}}
_FACETS = {
    **{
        field.value: {"terms": {"field": VALUES[field], "size": FACET_VALUES, "shard_size": _BUCKETS}}
        for field in COMMONEST
    },
    Field.MONTH.value: {"terms": {"field": VALUES[Field.MONTH], "size": _BUCKETS}},
}


def search_body(
    query: Query, limit: int, after: Hit | None, facets: bool, reverse: bool = False
) -> dict[str, Any]:
    """One more hit than `limit` tells whether there is another page."""
    order = _REVERSE if reverse else _ORDER
    body = {"query": live_pictures(query), "sort": order, "size": limit + 1, "track_total_hits": True}
    if after:
        body["search_after"] = [after.points, after.taken, after.id]
    return body | {"stored_fields": "_none_", "aggs": _FACETS if facets else {}}


@dataclass(frozen=True, slots=True)
class _Kept:
    counts: dict[str, int]
    revision: int
    expires: float


class OpenSearchIndex:
    """Only `rebuild` creates the index: one that a write had made would pass for complete."""

    def __init__(self, client: OpenSearch, alias: str, library: str) -> None:
        self._client = client
        self._generations = Generations(client, alias, library)
        self._counts: dict[Field, _Kept] = {}

    def write(self, changes: Iterable[Document | Deletion]) -> None:
        refused: dict[str, str] = {}
        for batch in batched(changes):
            # The next index first: if it goes live in between, the second write reaches it too.
            if self._generations.is_filling():
                with suppress(MissingIndex):
                    refused |= self._send(self._generations.next, batch, refresh=True)
            refused |= self._send(self._generations.live, batch, refresh=True)
        if refused:
            raise Refused(refused)

    def rebuild(self, changes: Iterable[Document | Deletion]) -> None:
        name = self._generations.begin()
        refused: dict[str, str] = {}
        for batch in batched(changes):
            try:
                refused |= self._send(self._generations.next, batch, refresh=False)
            except MissingIndex:  # Another rebuild has finished this index, perhaps from an older catalog.
                refused |= self._send(self._generations.live, batch, refresh=False)
        self._client.indices.refresh(index=name, ignore_unavailable=True)
        self._generations.finish(name)
        if refused:
            raise Refused(refused)

    def revision(self) -> int:
        if not self._generations.is_current():
            raise self._missing()
        return int(self._ask({"size": 0, "aggs": _LAST})["aggregations"]["last"]["value"] or 0)

    def search(
        self, query: Query, limit: int, after: Hit | None = None, facets: bool = False, reverse: bool = False
    ) -> Page:
        # The whole library's facets cost most, and every visitor sees them. A refresh empties the cache.
        options = {"request_cache": True} if facets and query == EVERYTHING else {}
        answer = self._ask(search_body(query, limit, after, facets, reverse), **options)
        found = [hit["sort"] for hit in answer["hits"]["hits"]]
        hits = tuple(Hit(id, round(points), taken) for points, taken, id in found[:limit])
        counts = {
            Field(name): {bucket["key"]: bucket["doc_count"] for bucket in values["buckets"]}
            for name, values in answer.get("aggregations", {}).items()
        }
        cursor = hits[-1].cursor() if hits and len(found) > limit else None
        return Page(answer["hits"]["total"]["value"], hits, facets_of(counts) if counts else Facets(), cursor)

    def totals(self, queries: Sequence[Query]) -> list[int]:
        bodies = [{"query": live_pictures(query), "size": 0, "track_total_hits": True} for query in queries]
        answers = (answer for some in batched(bodies, _SEARCHES) for answer in self._ask_each(some))
        return [answer["hits"]["total"]["value"] for answer in answers]

    def positions(self, query: Query) -> Ints:
        bits = {"bits": {"sum": {"field": "position_bit"}}}
        pages = self._groups("position_block", live_pictures(query), inner=bits)
        found = [(each["key"]["value"], int(each["bits"]["value"])) for page, _ in pages for each in page]
        blocks, sums = np.array(found, np.int64).reshape(-1, 2).T
        rows, places = np.nonzero(sums[:, None] >> np.arange(mapping.BLOCK) & 1)
        return blocks[rows] * mapping.BLOCK + places

    def located(self, positions: Ints, words: Sequence[str]) -> Located:
        field, names = mapping.POINTS[Field.WORD], list(map(feature_name, words))
        found: dict[int, Any] = {}
        for some in batched(positions.tolist(), _BUCKETS):
            body = {
                "query": {"terms": {"position": some}},
                "size": len(some),
                "docvalue_fields": ["position"],
            }
            hits = self._ask(body | {"_source": [field] if words else False})["hits"]["hits"]
            found |= {hit["fields"]["position"][0]: hit for hit in hits}
        held = [position for position in positions.tolist() if position in found]
        table = [[found[each]["_source"].get(field, {}).get(name, 0) for name in names] for each in held]
        points = np.array(table, np.int32).reshape(len(held), len(words))
        return Located(np.array(held, np.int64), points)

    def counts(self, field: Field, among: Query = EVERYTHING) -> Mapping[str, int]:
        """All of a large index is counted only now and then, but a value that is new shows at once."""
        if among != EVERYTHING:
            return self._count(field, live_pictures(among))[0]
        kept = self._counts.get(field)
        if kept is None or kept.expires < time.monotonic():
            counts, revision = self._count(field, _written_after(0))
            if sum(counts.values()) > COUNTED_AFRESH:
                self._counts[field] = _Kept(counts, revision, time.monotonic() + COUNTS_SECONDS)
            return counts
        return self._count(field, _written_after(kept.revision))[0] | kept.counts

    def profiles(self, ids: Sequence[str]) -> Mapping[str, Profile]:
        body = {"query": {"ids": {"values": list(ids)}}, "size": len(ids), "_source": mapping.PROFILE_FIELDS}
        found = {hit["_id"]: hit["_source"] for hit in self._ask(body)["hits"]["hits"]}
        return {id: mapping.profile(stored) for id, stored in found.items() if not stored["deleted"]}

    def close(self) -> None:
        self._client.close()

    def _send(self, alias: str, batch: list[Document | Deletion], refresh: bool) -> dict[str, str]:
        """Returns why each document was refused that is itself at fault."""
        items = [
            (
                {"index": {"_id": c.id, "version": c.revision, "version_type": "external_gte"}},
                mapping.source(c),
            )
            for c in batch
        ]
        outcomes = send_bulk(self._client, items, index=alias, require_alias=True, refresh=refresh)
        refused = {}
        for change, outcome in zip(batch, outcomes, strict=True):
            if outcome.kind == _NO_INDEX:
                raise self._missing()
            if outcome.status in (400, TOO_LARGE) and outcome.kind != "index_closed_exception":
                refused[change.id] = f"OpenSearch refused it: {outcome.reason}"
            elif outcome.kind not in ("", "version_conflict_engine_exception"):
                raise Outage(f"the OpenSearch index {alias} takes no writes: {outcome.reason}")
        return refused

    def _count(self, field: Field, among: Clause) -> tuple[dict[str, int], int]:
        """The counts, and the highest revision that was counted."""
        pages = list(self._groups(VALUES[field], among))
        counts = {bucket["key"]["value"]: bucket["doc_count"] for page, _ in pages for bucket in page}
        return counts, pages[-1][1]

    def _groups(self, field: str, among: Clause, inner: Clause | None = None) -> Iterator[tuple[Any, int]]:
        """Pages of a bucket for each value of a field, each page with the pictures' highest revision."""
        page = {"size": _BUCKETS, "sources": [{"value": {"terms": {"field": field}}}]}
        while True:
            aggregations = {"values": {"composite": page, "aggs": inner or {}}, **_LAST}
            answer = self._ask({"size": 0, "query": among, "aggs": aggregations})["aggregations"]
            yield answer["values"]["buckets"], int(answer["last"]["value"] or 0)
            if len(answer["values"]["buckets"]) < _BUCKETS:
                return
            page["after"] = answer["values"]["after_key"]

    def _ask(self, body: Mapping[str, Any], **options: bool) -> Any:
        def ask() -> Any:
            alias = self._generations.live
            return self._client.search(index=alias, body=body, allow_partial_search_results=False, **options)

        # The index that a search has begun on is deleted when a rebuild ends.
        with suppress(OpenSearchError, Outage):
            return ask()
        try:
            return ask()
        except OpenSearchError as error:
            raise self._missing() if error.kind == _NO_INDEX else error from None

    def _ask_each(self, bodies: Sequence[Mapping[str, Any]]) -> Iterator[Any]:
        """In one request. A search that fails in it is sent again alone, which raises its error."""
        lines = [line for body in bodies for line in ({}, body)]
        answers = self._client.msearch(index=self._generations.live, body=lines)["responses"]
        for body, answer in zip(bodies, answers, strict=True):
            is_whole = "error" not in answer and not answer["timed_out"] and not answer["_shards"]["failed"]
            yield answer if is_whole else self._ask(body)

    def _missing(self) -> MissingIndex:
        return MissingIndex(f"OpenSearch has no index {self._generations.live}: `themetag reindex` makes it")


def _written_after(revision: int) -> Clause:
    return {"range": {"revision": {"gt": revision}}}
