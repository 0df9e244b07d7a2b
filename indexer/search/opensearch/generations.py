"""The numbered indexes behind a library's alias: the live one, and the next while it is being filled."""

from opensearchpy import OpenSearch

from annotator.errors import ThemetagError
from indexer.opensearch.connection import OpenSearchError
from indexer.search.opensearch.mapping import PROPERTIES


class Generations:
    """Rebuilds that overlap fill the same index, and the first to finish makes it live."""

    def __init__(self, client: OpenSearch, alias: str, library: str) -> None:
        self._client, self._library = client, library
        self.live, self.next = alias, f"{alias}-next"

    def behind(self, alias: str) -> str | None:
        """The index of an alias. Somebody else's is refused, since a rebuild would delete it."""
        found = self._client.indices.get_mapping(index=alias, ignore_unavailable=True)
        for name, index in found.items():
            if index["mappings"].get("_meta", {}).get("library") != self._library:
                raise ThemetagError(
                    f"the OpenSearch index {name} is not this library's, and was left alone: "
                    "give THEMETAG_OPENSEARCH_INDEX another name, or leave it out"
                )
        return next(iter(found), None)

    def is_filling(self) -> bool:
        return self._client.indices.exists_alias(name=self.next)

    def begin(self) -> str:
        """Shards and replicas are left to the cluster's index templates."""
        if filling := self.behind(self.next):
            return filling
        live = self.behind(self.live)
        name = f"{self.live}-{int(live.rpartition('-')[2]) + 1 if live else 1}"
        mappings = {"_meta": {"library": self._library}, "dynamic": "strict", "properties": PROPERTIES}
        try:
            self._client.indices.create(index=name, body={"mappings": mappings, "aliases": {self.next: {}}})
        except OpenSearchError:
            if name not in (self.behind(self.next), self.behind(self.live)):
                raise
        return name

    def finish(self, name: str) -> None:
        """One atomic step, so that every search and every write finds one index or the other."""
        live = self.behind(self.live)
        if self.behind(self.next) != name:
            return
        actions = [
            {"remove": {"index": name, "alias": self.next, "must_exist": True}},
            {"add": {"index": name, "alias": self.live}},
            *([{"remove_index": {"index": live}}] if live else []),
        ]
        try:
            self._client.indices.update_aliases(body={"actions": actions})
        except OpenSearchError:
            if self.behind(self.next) == name:
                raise
