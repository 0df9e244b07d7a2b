"""A library's index on OpenSearch, which any number of processes may write and search at once."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from opensearchpy import OpenSearch

from annotator.arrays import Ints
from indexer.catalog.rows import batched
from indexer.opensearch.bulk import TOO_LARGE, send_bulk
from indexer.opensearch.connection import OpenSearchError
from indexer.records import Facets
from indexer.search.documents import Deletion, Document, Field
from indexer.search.index import Located, MissingIndex, Profile, Refused
from indexer.search.opensearch import mapping
from indexer.search.opensearch.generations import Generations
from indexer.search.opensearch.mapping import VALUES
from indexer.search.opensearch.pages import BUCKETS, facet_bodies, facet_counts, hits_body
from indexer.search.opensearch.queries import Clause, live_pictures, tag_points
from indexer.search.query import EVERYTHING, Has, Query
from indexer.search.results import FACET_VALUES, Hit, Page, facets_of
from indexer.servers import Outage

COUNTED_AFRESH = 100_000
"""Every search asks for the words' counts. Past this many tags they are kept for COUNTS_SECONDS."""
COUNTS_SECONDS = 30

_SEARCHES = 4_096
_NO_INDEX = "index_not_found_exception"
_LAST = {"last": {"max": {"field": "revision"}}}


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
        self._shard_size = FACET_VALUES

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
        shard_size = self._shard_size
        bodies = [
            hits_body(query, limit, after, reverse),
            *(facet_bodies(query, shard_size) if facets else ()),
        ]
        answer, *counted = self._ask_each(bodies)
        found = [hit["sort"] for hit in answer["hits"]["hits"]]
        hits = tuple(Hit(id, round(points), taken) for points, taken, id in found[:limit])
        cursor = hits[-1].cursor() if hits and len(found) > limit else None
        shown = self._facets(query, counted, shard_size) if facets else Facets()
        return Page(answer["hits"]["total"]["value"], hits, shown, cursor)

    def has_any(self, query: Query) -> bool:
        body = {"query": live_pictures(query), "size": 0, "terminate_after": 1}
        return self._ask(body)["hits"]["total"]["value"] > 0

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

    def located(self, positions: Ints, words: Sequence[str], among: Query = EVERYTHING) -> Located:
        """The points are the scores of named queries, which spares reading each picture's source."""
        named = [tag_points(Has(Field.WORD, word), _name=str(n)) for n, word in enumerate(words)]
        found: dict[int, Mapping[str, float]] = {}
        for some in batched(positions.tolist(), BUCKETS):
            query = {"filter": [{"terms": {"position": some}}, live_pictures(among)], "should": named}
            body = {
                "query": {"bool": query},
                "size": len(some),
                "sort": "position",
                "stored_fields": "_none_",
            }
            hits = self._ask(body, params={"include_named_queries_score": "true"})["hits"]["hits"]
            found |= {hit["sort"][0]: hit.get("matched_queries", {}) for hit in hits}
        held = [position for position in positions.tolist() if position in found]
        points = np.zeros((len(held), len(words)), np.int32)
        for row, position in enumerate(held):
            for name, score in found[position].items():
                points[row, int(name)] = round(score)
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

    def _facets(self, query: Query, answers: Sequence[Any], shard_size: int) -> Facets:
        counts, is_exact = facet_counts(answers)
        if not is_exact and shard_size < BUCKETS:
            # The index is searched in parts, and a value may be common overall without being so in each.
            self._shard_size = BUCKETS
            counts, _ = facet_counts(list(self._ask_each(facet_bodies(query, BUCKETS))))
        return facets_of(counts)

    def _count(self, field: Field, among: Clause) -> tuple[dict[str, int], int]:
        """The counts, and the highest revision that was counted."""
        pages = list(self._groups(VALUES[field], among))
        counts = {bucket["key"]["value"]: bucket["doc_count"] for page, _ in pages for bucket in page}
        return counts, pages[-1][1]

    def _groups(self, field: str, among: Clause, inner: Clause | None = None) -> Iterator[tuple[Any, int]]:
        """Pages of a bucket for each value of a field, each page with the pictures' highest revision."""
        page = {"size": BUCKETS, "sources": [{"value": {"terms": {"field": field}}}]}
        while True:
            aggregations = {"values": {"composite": page, "aggs": inner or {}}, **_LAST}
            answer = self._ask({"size": 0, "query": among, "aggs": aggregations})["aggregations"]
            yield answer["values"]["buckets"], int(answer["last"]["value"] or 0)
            if len(answer["values"]["buckets"]) < BUCKETS:
                return
            page["after"] = answer["values"]["after_key"]

    def _ask(self, body: Mapping[str, Any], **options: Any) -> Any:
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
        answers = []
        if len(bodies) > 1:
            lines = [line for body in bodies for line in ({}, body)]
            answers = self._client.msearch(index=self._generations.live, body=lines)["responses"]
        for body, answer in zip_longest(bodies, answers):
            yield answer if answer and _is_whole(answer) else self._ask(body)

    def _missing(self) -> MissingIndex:
        return MissingIndex(f"OpenSearch has no index {self._generations.live}: `themetag reindex` makes it")


def _is_whole(answer: Any) -> bool:
    return "error" not in answer and not answer["timed_out"] and not answer["_shards"]["failed"]


def _written_after(revision: int) -> Clause:
    return {"range": {"revision": {"gt": revision}}}
