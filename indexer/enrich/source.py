"""Reading somebody else's index. Every write in a shard takes the next sequence number, so the documents
past a number are exactly those that are new or rewritten since: no scroll, and no timestamp field.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from opensearchpy import OpenSearch

from annotator.errors import ThemetagError
from indexer.enrich.paths import Json, is_mapped, values_at
from indexer.enrich.tag_object import NAMESPACE
from indexer.enrich.task import Task
from indexer.opensearch.connection import OpenSearchError, reason
from indexer.servers import Outage

SAMPLE = 100
NOT_FOUND = "index_not_found_exception"

_MOST_HITS = 10_000
_OLDEST_FIRST = {"_seq_no": {"order": "asc", "unmapped_type": "long"}}


@dataclass(frozen=True, slots=True)
class Shard:
    index: str
    uuid: str
    """Tells an index from an earlier one of the same name."""
    number: int
    checkpoint: int
    """Every write up to this sequence number is complete, on all copies."""


@dataclass(frozen=True, slots=True)
class Document:
    index: str
    id: str
    """Its key: see `indexer.enrich.twins`."""
    routing: str | None
    seq_no: int
    version: int
    fields: Json
    """Only those that were asked for."""
    shared_id: str | None = None

    @property
    def own_id(self) -> str:
        return self.shared_id or self.id


class Address(Protocol):
    @property
    def index(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def shared_id(self) -> str | None: ...
    @property
    def routing(self) -> str | None: ...


class Source:
    def __init__(self, client: OpenSearch, task: Task) -> None:
        self._client, self._task, self._clause = client, task, task.clause()
        self.name = task.index
        self._fields = [task.image_field, *filter(None, [task.keyword_field]), NAMESPACE]

    def indexes(self) -> dict[str, Json]:
        """The mappings and the flat settings of each index that the name stands for."""
        name = self._task.index
        found = self._client.indices.get(index=name, ignore_unavailable=True, flat_settings=True)
        if not found:
            raise missing(name)
        for index, described in found.items():
            if not described["mappings"].get("_source", {}).get("enabled", True):
                raise ThemetagError(
                    f"{index} has _source disabled, so its documents can be neither read nor updated: "
                    "send your pictures to `POST /api/tag`, and index the object that it gives"
                )
        return found

    def sample(self, indexes: dict[str, Json]) -> list[Document]:
        """The oldest documents. A mistyped field is refused here, or it would tag nothing in silence."""
        found = self._search(self._clause, SAMPLE, [*self._task.fields, NAMESPACE])
        for field in self._task.fields:
            mapped = any(is_mapped(index["mappings"], field) for index in indexes.values())
            if found and not mapped and not any(list(values_at(hit.fields, field)) for hit in found):
                raise ThemetagError(
                    f"{self._task.index} has no field {field!r} in its mapping or its first documents: "
                    "give its dotted path in _source"
                )
        for value in (value for hit in found for value in values_at(hit.fields, self._task.image_field)):
            if isinstance(value, dict) and value:
                raise ThemetagError(
                    f"{self._task.image_field} holds objects, not links: give the whole path, such as "
                    f"{self._task.image_field}.{next(iter(value))}"
                )
        return found

    def shards(self, indexes: dict[str, Json]) -> list[Shard]:
        stats = self._client.indices.stats(index=self._task.index, metric="docs", level="shards")["indices"]
        shards = []
        for name, index in sorted(indexes.items()):
            for number in range(int(index["settings"]["index.number_of_shards"])):
                copies = stats.get(name, {}).get("shards", {}).get(str(number), ())
                primaries = [copy for copy in copies if copy["routing"]["primary"] and "seq_no" in copy]
                if not primaries:
                    raise Outage(f"shard {number} of {name} has no primary now")
                checkpoint = primaries[0]["seq_no"]["global_checkpoint"]
                shards.append(Shard(name, index["settings"]["index.uuid"], number, checkpoint))
        return shards

    def refresh(self, indexes: Iterable[str]) -> None:
        """Search then sees every write up to the checkpoints that were read before."""
        for index in indexes:
            _check_whole(self._client.indices.refresh(index=index))

    def changes(self, shard: Shard, after: int, size: int) -> list[Document]:
        query = self._between(shard, after, shard.checkpoint)
        return self._search(query, size, self._fields, preference=_only(shard))

    def count(self, shard: Shard, after: int, last: int) -> int:
        """The matching documents whose latest write is in this span."""
        body = {"query": self._between(shard, after, last)}
        answer = self._client.count(index=self._task.index, body=body, preference=_only(shard))
        return _check_whole(answer)["count"]

    def matching(self, addresses: Sequence[Address]) -> set[str]:
        """The keys of those that match the query."""
        keys = {(each.index, each.shared_id or each.id, each.routing): each.id for each in addresses}
        query = {"bool": {"filter": [{"ids": {"values": [id for _, id, _ in keys]}}, self._clause]}}
        found = self._search(query, _MOST_HITS, [NAMESPACE], preference="_primary")
        return {keys[address] for d in found if (address := (d.index, d.id, d.routing)) in keys}

    def current(self, addresses: Iterable[Address], whole: bool = False) -> dict[str, Document]:
        return get(self._client, addresses, () if whole else self._fields)

    def _between(self, shard: Shard, after: int, last: int) -> Json:
        span = {"range": {"_seq_no": {"gt": after, "lte": last}}}
        return {"bool": {"filter": [{"term": {"_index": shard.index}}, span, self._clause]}}

    def _search(self, query: Json, size: int, fields: list[str], **options: str) -> list[Document]:
        """By the name that was given, since an alias may have a filter."""
        body = {"query": query, "size": size, "_source": fields, "sort": _OLDEST_FIRST}
        body |= {"version": True, "seq_no_primary_term": True, "track_total_hits": False}
        answer = self._client.search(index=self._task.index, body=body, **options)
        return list(map(_document, _check_whole(answer)["hits"]["hits"]))


def missing(index: str) -> OpenSearchError:
    """A mistake at the start. Later, its owner may be rebuilding it."""
    return OpenSearchError(f"OpenSearch has no open index or alias {index!r}: check the name", 404, NOT_FOUND)


def get(client: OpenSearch, addresses: Iterable[Address], fields: Sequence[str]) -> dict[str, Document]:
    """Those that exist, by key, as they are this moment, refreshed or not. With no `fields`, as written."""
    if not (wanted := list(addresses)):
        return {}
    answers = client.mget(body={"docs": [address_of(each) | {"_source": fields or True} for each in wanted]})[
        "docs"
    ]
    for error in (answer["error"] for answer in answers if "error" in answer):
        if error["type"] == "routing_missing_exception":
            raise OpenSearchError(f"OpenSearch refused to read a document: {reason(error)}")
        if error["type"] != NOT_FOUND:
            raise Outage(f"OpenSearch cannot read a document now: {reason(error)}")
    return {
        address.id: replace(_document(answer), id=address.id, shared_id=address.shared_id)
        for address, answer in zip(wanted, answers, strict=True)
        if answer.get("found")
    }


def address_of(document: Address) -> dict[str, Any]:
    routing = {"routing": document.routing} if document.routing else {}
    return {"_index": document.index, "_id": document.shared_id or document.id, **routing}


def _only(shard: Shard) -> str:
    return f"_shards:{shard.number}|_primary"


def _check_whole(answer: Json) -> Json:
    """A partial answer would pass for documents that are not there."""
    if answer["_shards"]["failed"] or answer.get("timed_out"):
        cause = next((reason(f["reason"]) for f in answer["_shards"].get("failures", ())), "it timed out")
        raise Outage(f"OpenSearch answered only in part: {cause}")
    return answer


def _document(hit: Json) -> Document:
    numbers = (hit["_seq_no"], hit["_version"])
    return Document(hit["_index"], hit["_id"], hit.get("_routing"), *numbers, hit.get("_source", {}))
