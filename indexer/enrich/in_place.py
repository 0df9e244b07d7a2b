"""Writing the object into somebody else's documents, where their index shows that to be safe."""

from collections.abc import Iterator, Mapping, Sequence

from opensearchpy import OpenSearch

from annotator.errors import ThemetagError
from indexer.enrich.numbers import damaged_numbers
from indexer.enrich.paths import Json
from indexer.enrich.source import Document, address_of, get, missing
from indexer.enrich.tag_object import NAMESPACE, PROPERTIES, TagObject
from indexer.opensearch.bulk import Item

# A partial `doc` update would merge the maps, and old words would survive in them.
_REPLACE = (
    f"if (params.tags == null) {{ ctx._source.remove('{NAMESPACE}') }} "
    f"else {{ ctx._source.{NAMESPACE} = params.tags }}"
)
_BLOCKS = ("blocks.write", "blocks.read_only", "blocks.read_only_allow_delete", "append_only.enabled")


class InPlace:
    def __init__(self, client: OpenSearch, name: str) -> None:
        self._client, self._name = client, name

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
        """By ID, for the documents that do not hold their object yet."""
        self._check([document for document, _ in objects])
        return {
            document.id: _update(document, tags)
            for document, tags in objects
            if document.fields.get(NAMESPACE) != tags
        }

    def objections(self, documents: Sequence[Document]) -> dict[str, str]:
        """By ID, why some of these documents must be left as they are."""
        if not (whole := get(self._client, documents, ())):
            return {}
        index = documents[0].index
        mapping = self._client.indices.get_mapping(index=index)[index]["mappings"]
        numbers = {id: next(damaged_numbers(whole[id].fields, mapping), None) for id in whole}
        return {
            id: f"it was left alone, since an update would alter its number {number:.200}: "
            "write that as a string, or leave out --in-place"
            for id, number in numbers.items()
            if number
        }

    def removals(self, ids: Sequence[str]) -> list[Item]:
        return []

    def check_exists(self, index: str) -> None:
        """Even an update that fails creates the index that it names."""
        if not self._client.indices.exists(index=index):
            raise missing(index)

    def _check(self, documents: Sequence[Document]) -> None:
        for document in documents:
            # OpenSearch's own version counts a document's writes, and the sequence number its shard's.
            if document.version > document.seq_no + 1:
                raise self._refusal(
                    f"the document {document.id!r} has an external version ({document.version}), which an "
                    "update would raise, so that your next write of it could be refused with 409"
                )
            held = document.fields.get(NAMESPACE)
            if held is not None and not (isinstance(held, dict) and held.keys() <= PROPERTIES.keys()):
                raise self._refusal(f"the document {document.id!r} has a field {NAMESPACE!r} of its own")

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
    for key in _BLOCKS:
        if settings.get(f"index.{key}") == "true":
            yield f"index.{key} forbids updates"
    if (held := mappings.get("properties", {}).get(NAMESPACE)) and not _is_ours(held):
        yield f"its mapping has a field {NAMESPACE!r} that is not mapped as themetag's manual gives it"


def _is_ours(mapping: Json) -> bool:
    types = {name: field.get("type") for name, field in mapping.get("properties", {}).items()}
    return "type" not in mapping and types == {name: field["type"] for name, field in PROPERTIES.items()}


def _update(document: Document, tags: TagObject | None) -> Item:
    """It holds only if the owner has not written or deleted the document since it was read."""
    guard = {"if_seq_no": document.seq_no, "if_primary_term": document.primary_term}
    return {"update": address_of(document) | guard}, {
        "script": {"source": _REPLACE, "params": {"tags": tags}}
    }
