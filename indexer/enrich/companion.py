"""An index of our own beside somebody else's: the same IDs, the object, and copies of some fields."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from opensearchpy import OpenSearch

from annotator.errors import ThemetagError
from indexer.enrich.paths import Json, mapping_of, only
from indexer.enrich.source import Document, get, missing
from indexer.enrich.tag_object import NAMESPACE, PROPERTIES, TagObject
from indexer.enrich.task import Task
from indexer.opensearch.bulk import Item, Outcome, send_bulk

# What the mappings of the copied fields may refer to.
_COPIED_SETTINGS = ("index.analysis.", "index.similarity.", "index.max_ngram_diff", "index.max_shingle_diff")


class Companion:
    def __init__(self, client: OpenSearch, task: Task) -> None:
        self._client, self._name, self._copied = client, task.target, list(task.copy_fields)
        self._mark = {NAMESPACE: {"companion_of": task.index}}

    def prepare(self, indexes: Mapping[str, Json], sample: Sequence[Document], dry_run: bool) -> str:
        """Makes the index, or maps the fields that it lacks. Returns what tells this target from others."""
        if set(self._name) & set("*,") or self._name in indexes:
            raise ThemetagError(
                f"{self._name} cannot be the companion: give --companion a name that --index does not match"
            )
        found = self._found()
        if not dry_run:
            # Of several indexes, the last by name is most often the newest.
            model = indexes[max(indexes)]
            copied = mapping_of(model["mappings"], self._copied).get("properties", {})
            properties = copied | {NAMESPACE: {"properties": PROPERTIES}}
            if found is None:
                self._create(properties, model["settings"])
            elif mapping_of(found["mappings"], [*self._copied, NAMESPACE]).get("properties") != properties:
                self._client.indices.put_mapping(index=self._name, body={"properties": properties})
            found = found or self._found()
        return found["settings"]["index.uuid"] if found else ""

    def writes(self, objects: Sequence[tuple[Document, TagObject | None]]) -> dict[str, Item]:
        """By key, for the documents whose copy is not as it should be."""
        documents = [document for document, _ in objects]
        copies = (replace(d, index=self._name, routing=None, shared_id=None) for d in documents)
        held = get(self._client, copies, ())
        items: dict[str, Item] = {}
        for document, tags in objects:
            id = document.id
            body = {**only(document.fields, self._copied), NAMESPACE: tags} if tags else None
            if body != (held[id].fields if id in held else None):
                items[id] = {"index" if body else "delete": {"_index": self._name, "_id": id}}, body
        return items

    def send(self, items: Sequence[Item], read_at: float) -> list[Outcome]:
        return send_bulk(self._client, items)

    def removals(self, ids: Sequence[str]) -> list[Item]:
        return [({"delete": {"_index": self._name, "_id": id}}, None) for id in ids]

    def check_exists(self, index: str) -> None:
        """A write would create it again, without its mapping."""
        if not self._client.indices.exists(index=self._name):
            raise missing(self._name)

    def _found(self) -> Json | None:
        found = self._client.indices.get(index=self._name, ignore_unavailable=True, flat_settings=True)
        if any(index["mappings"].get("_meta") != self._mark for index in found.values()):
            raise ThemetagError(
                f"the index {self._name} exists, is not this index's companion, and was left alone: "
                "give --companion another name"
            )
        return next(iter(found.values()), None)

    def _create(self, properties: Json, theirs: Json) -> None:
        settings = {name: value for name, value in theirs.items() if name.startswith(_COPIED_SETTINGS)}
        mappings = {"_meta": self._mark, "dynamic": False, "properties": properties}
        self._client.indices.create(index=self._name, body={"settings": settings, "mappings": mappings})
