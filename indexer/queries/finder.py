"""Search and related pictures: the index gives IDs, and the catalog the pictures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from annotator.errors import ThemetagError
from indexer.catalog import pictures
from indexer.catalog.arrangement import arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.lookup import as_pictures, by_ids
from indexer.models.versions import Models
from indexer.queries.recent import Recent
from indexer.queries.themes import without_hidden
from indexer.records import Count, Facets, Picture, Results, Sort
from indexer.search.results import Hit
from indexer.search.sync import SyncedIndex

_EVERY_STEP = "a red umbrela"
"""A short phrase with a colour and a mistake, which takes every step that a query can."""


class Finder:
    def __init__(self, catalog: Catalog, models: Models, index: SyncedIndex) -> None:
        self._catalog, self._models, self._index = catalog, models, index
        self._recent = Recent(catalog)

    def search(
        self,
        query: str,
        limit: int,
        cursor: str | None,
        facets: bool,
        example: Path | BinaryIO | None,
        closest: bool,
        filter: str,
        sort: Sort,
    ) -> Results:
        if (version := (view := self._recent.view()).version) is None:
            return Results(0, (), Facets(), None)
        features = None
        if example is not None:
            from annotator.pictures.decode import read_picture

            encoder = self._models.encoder(version.encoder)
            features = encoder.encode([read_picture(example, encoder.side).image])[0]
        search = self._index.search(version, view.rules.identity)
        page = search.find(query, limit, cursor, facets, features, closest, filter, sort)
        hits = tuple(self._pictures(page.hits))
        facets_shown = without_hidden(view.arrangement, page.facets)
        return Results(
            page.total, hits, facets_shown, page.next, page.reading, page.problems, page.suggestion
        )

    def warm_up(self) -> None:
        for query in ("", _EVERY_STEP):
            self.search(query, 1, None, True, None, closest=True, filter="", sort="best")

    def pictures(
        self, query: str, limit: int | None, closest: bool, filter: str, sort: Sort
    ) -> Iterator[Picture]:
        if version := self._models.current():
            for hits in batched(self._index.search(version).hits(query, limit, closest, filter, sort)):
                self._recent.view()
                yield from self._pictures(hits)

    def pages(self, query: str, limit: int | None = None, filter: str = "") -> Iterator[list[Entry]]:
        if version := self._models.current():
            yield from map(self._searchable, batched(self._index.search(version).ids(query, limit, filter)))

    def numbers(self, query: str, excluding: Iterable[str]) -> list[int]:
        """Of every match, without loading the pictures."""
        version, unwanted = self._models.current(), set(excluding)
        ids = [id for id in self._index.search(version).ids(query) if id not in unwanted] if version else []
        with self._catalog.reading() as connection:
            return pictures.numbers_of(connection, ids)

    def related(self, entry: Entry, limit: int, query: str, theme: str | None, filter: str) -> list[Picture]:
        if entry.error:
            raise ThemetagError(f"{entry.path} has no related pictures, since it failed: {entry.error}")
        if (version := self._models.current()) is None:
            return []
        with self._catalog.reading() as connection:
            arranged = arrangement(connection)
        theme, own = theme and (arranged.find(theme) or theme), arranged.shown(entry.annotation.themes)
        found = {
            related.id: related
            for related in self._index.search(version).related(entry.id, limit, query, theme, filter)
        }

        def linked(picture: Picture) -> Picture:
            link = arranged.link(own, picture.themes, theme)
            return replace(picture, score=round(found[picture.id].score, 4), theme=link)

        return list(map(linked, as_pictures(self._catalog, self._searchable(list(found)))))

    def unsure(self, word: str, limit: int, query: str) -> list[Picture]:
        from indexer.queries.active_learning import unsure

        version = self._models.current()
        return (
            unsure(self._catalog, self._index, self._index.search(version), word, limit, query)
            if version
            else []
        )

    def words(self, prefix: str, limit: int, filter: str, places: bool, people: bool) -> list[Count]:
        version = self._models.current()
        return self._index.search(version).complete(prefix, limit, filter, places, people) if version else []

    def _pictures(self, hits: Sequence[Hit]) -> list[Picture]:
        close = {hit.id for hit in hits if hit.close}
        found = self._recent.pictures([hit.id for hit in hits])
        return [replace(picture, close=True) if picture.id in close else picture for picture in found]

    def _searchable(self, ids: Sequence[str]) -> list[Entry]:
        return [entry for entry in by_ids(self._catalog, ids) if entry.searchable]
