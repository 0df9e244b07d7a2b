"""The numbered indexes behind a library's alias: the live one, and the next while it is being filled."""

from typing import Any

from opensearchpy import OpenSearch

from indexer.opensearch.connection import OpenSearchError
from indexer.search.opensearch.mapping import FORMAT, PROPERTIES
from indexer.servers import Refusal


class Generations:
    """Rebuilds that overlap fill the same index, and the first to finish makes it live."""

    def __init__(self, client: OpenSearch, alias: str, library: str) -> None:
        self._client, self._library = client, library
        self.live, self.next = alias, f"{alias}-next"

    def behind(self, alias: str) -> str | None:
        """The index of an alias. Somebody else's is refused, since a rebuild would take its place."""
        found = self._metas(alias)
        for name, meta in found.items():
            if meta.get("library") != self._library:
                raise Refusal(
                    f"the OpenSearch index {name} is not this library's, and was left alone: "
                    "give THEMETAG_OPENSEARCH_INDEX another name, or leave it out; "
                    "if this library is a copy of one that is gone, delete that index"
                )
            if meta["format"] > FORMAT:
                raise Refusal(
                    f"the OpenSearch index {name} was written by a newer themetag (format {meta['format']}); "
                    "nothing was changed; upgrade themetag to use it"
                )
        return next(iter(found), None)

    def is_current(self) -> bool:
        """Whether the live index is there, and has today's fields."""
        live = self.behind(self.live)
        return live is not None and self._metas(live).get(live, {}).get("format", FORMAT) == FORMAT

    def is_filling(self) -> bool:
        # To ask for an alias as such takes a permission on every index of the cluster.
        return self.behind(self.next) is not None

    def begin(self) -> str:
        """Shards and replicas are left to the cluster's index templates."""
        if filling := self.behind(self.next):
            if self._metas(filling).get(filling, {}).get("format", FORMAT) == FORMAT:
                return filling
            self._client.indices.delete(index=filling, ignore_unavailable=True)
        live = self.behind(self.live)
        name = f"{self.live}-{_number(live) + 1 if live else 1}"
        meta = {"library": self._library, "format": FORMAT}
        mappings = {"_meta": meta, "dynamic": "strict", "properties": PROPERTIES}
        try:
            self._client.indices.create(index=name, body={"mappings": mappings, "aliases": {self.next: {}}})
        except OpenSearchError:
            if name not in (self.behind(self.next), self.behind(self.live)):
                raise
        return name

    def finish(self, name: str) -> None:
        """The alias moves in one step, and the old index goes in another: in one, searches would fail."""
        live = self.behind(self.live)
        if self.behind(self.next) != name:
            return
        actions = [
            {"remove": {"index": name, "alias": self.next, "must_exist": True}},
            {"add": {"index": name, "alias": self.live}},
            *([{"remove": {"index": live, "alias": self.live}}] if live else []),
        ]
        try:
            self._client.indices.update_aliases(body={"actions": actions})
        except OpenSearchError:
            if self.behind(self.next) == name:
                raise
        for old, meta in self._metas(f"{self.live}-*").items():
            is_ours = meta.get("library") == self._library and old.rpartition("-")[0] == self.live
            if is_ours and _number(old) < _number(name):
                self._client.indices.delete(index=old, ignore_unavailable=True)

    def _metas(self, indexes: str) -> dict[str, dict[str, Any]]:
        found = self._client.indices.get_mapping(index=indexes, ignore_unavailable=True)
        return {name: index["mappings"].get("_meta", {}) for name, index in found.items()}


def _number(index: str) -> int:
    return int(index.rpartition("-")[2])
