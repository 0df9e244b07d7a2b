"""Writing the object into somebody else's documents, where their index shows that to be safe.

A document is read whole and written back under the version that it has. An update would raise that version,
which may be its owner's own, and would respell its numbers. A write or a deletion by the owner in between
raises the version, and so wins.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from time import monotonic

from opensearchpy import OpenSearch

from annotator.errors import ThemetagError
from indexer.enrich.paths import Json
from indexer.enrich.source import Document, address_of, missing
from indexer.enrich.tag_object import NAMESPACE, PROPERTIES, TagObject
from indexer.opensearch.bulk import Item, Outcome, send_bulk
from indexer.opensearch.connection import TIMEOUT_SECONDS, OpenSearchError
from indexer.servers import Outage

FRESH_SECONDS = 15
"""OpenSearch forgets a deleted document's version after a minute, and a later write would bring it back."""

_SECONDS = {"nanos": 1e-9, "micros": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_BLOCKS = ("blocks.write", "blocks.read_only", "blocks.read_only_allow_delete", "append_only.enabled")


class InPlace:
    def __init__(self, client: OpenSearch, name: str) -> None:
        self._client, self._name = client, name
        self._sees_all_fields = False

    def prepare(self, indexes: Mapping[str, Json], sample: Sequence[Document], dry_run: bool) -> str:
        """Refuses, or adds the object's mapping. Returns what tells this target from others."""
        if len(indexes) > 1 or any("data_stream" in index for index in indexes.values()):
            raise self._refusal("it is a data stream, or stands for several indexes")
        ((name, index),) = indexes.items()
        if danger := next(_dangers(index), None):
            raise self._refusal(danger)
        self._check(sample)
        if not dry_run and NAMESPACE not in index["mappings"].get("properties", {}):
            self._client.indices.put_mapping(
                index=name, body={"properties": {NAMESPACE: {"properties": PROPERTIES}}}
            )
        return "in place"

    def writes(self, objects: Sequence[tuple[Document, TagObject | None]]) -> dict[str, Item]:
        """By key, for those of these whole documents that do not hold their object yet."""
        self._check([document for document, _ in objects])
        return {
            document.id: _rewrite(document, tags)
            for document, tags in objects
            if document.fields.get(NAMESPACE) != tags
        }

    def send(self, items: Sequence[Item], read_at: float) -> list[Outcome]:
        if not self._sees_all_fields:
            self._check_role(items[0][0]["index"])
        if monotonic() - read_at > FRESH_SECONDS:
            raise Outage(
                f"OpenSearch took over {FRESH_SECONDS} s to read documents, so they were not written"
            )
        # With no `request_timeout`, the client would take `timeout` for its own.
        return send_bulk(self._client, items, timeout=f"{FRESH_SECONDS}s", request_timeout=TIMEOUT_SECONDS)

    def removals(self, ids: Sequence[str]) -> list[Item]:
        return []

    def check_exists(self, index: str) -> None:
        """Even a write that fails creates the index that it names."""
        if not self._client.indices.exists(index=index):
            raise missing(index)

    def _check(self, documents: Sequence[Document]) -> None:
        for document in documents:
            held = document.fields.get(NAMESPACE)
            if held is not None and not (isinstance(held, dict) and held.keys() <= PROPERTIES.keys()):
                raise self._refusal(f"the document {document.id!r} has a field {NAMESPACE!r} of its own")

    def _check_role(self, address: Json) -> None:
        """The security plug-in refuses any update, even an empty one, to a role that sees only a part."""
        try:
            self._client.update(
                index=address["_index"], id=address["_id"], routing=address.get("routing"), body={"doc": {}}
            )
        except (Outage, OpenSearchError) as error:
            if "FLS" in str(error):
                raise self._refusal(
                    "your role sees only part of it, and a write would drop the rest"
                ) from None
            if getattr(error, "kind", "") != "document_missing_exception":
                raise
        self._sees_all_fields = True

    def _refusal(self, danger: str) -> ThemetagError:
        return ThemetagError(
            f"{self._name} is not safe to update: {danger}; leave out --in-place to write a companion index, "
            "or write the objects of `--dry-run --json` yourself"
        )


def _dangers(index: Json) -> Iterator[str]:
    mappings, settings = index["mappings"], index["settings"]
    for key in ("excludes", "includes"):
        if fields := mappings.get("_source", {}).get(key):
            yield (
                f"its mapping has _source.{key} ({', '.join(fields)}), and an update would drop from search "
                "every field that _source does not keep"
            )
    for key in ("default_pipeline", "final_pipeline"):
        if (pipeline := settings.get(f"index.{key}", "_none")) != "_none":
            yield f"its {key} {pipeline!r} might run again on each document and change your fields"
    if settings.get("index.derived_source.enabled") == "true":
        yield "it has a derived source, which cannot hold the object's rank_features"
    if _seconds(settings.get("index.gc_deletes", "60s")) < 4 * FRESH_SECONDS:
        yield "its index.gc_deletes is under a minute, so a write could bring back a document that you delete"
    for key in _BLOCKS:
        if settings.get(f"index.{key}") == "true":
            yield f"index.{key} forbids updates"
    if (held := mappings.get("properties", {}).get(NAMESPACE)) and not _is_ours(held):
        yield f"its mapping has a field {NAMESPACE!r} that is not mapped as themetag's manual gives it"


def _is_ours(mapping: Json) -> bool:
    types = {name: field.get("type") for name, field in mapping.get("properties", {}).items()}
    return "type" not in mapping and types == {name: field["type"] for name, field in PROPERTIES.items()}


def _seconds(time: str) -> float:
    """Of a time as OpenSearch's settings give it. Those with no unit are 0 and -1."""
    parts = re.fullmatch(r"(\d+)\s*([a-z]+)", time.strip().lower())
    return int(parts[1]) * _SECONDS[parts[2]] if parts else 0


def _rewrite(document: Document, tags: TagObject | None) -> Item:
    theirs = {name: value for name, value in document.fields.items() if name != NAMESPACE}
    guard = {"version": document.version, "version_type": "external_gte"}
    return {"index": address_of(document) | guard}, theirs | ({NAMESPACE: tags} if tags else {})
