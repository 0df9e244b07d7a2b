"""Finding pictures, and what is known of each."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from annotator.annotation import SEARCHABLE, Annotation
from annotator.pictures.names import absolute
from annotator.words.locating import Location
from indexer import lookup
from indexer.library.base import LibraryBase
from indexer.lookup import Name, as_pictures, one_or_many
from indexer.queries.changes import Changes, changes
from indexer.records import (
    Count,
    Picture,
    Results,
    Sort,
    Strip,
)

PREVIEW_SIDE = 1600


class SearchMethods(LibraryBase):
    def tag(self, picture: Path | BinaryIO, least: float = SEARCHABLE) -> Annotation:
        """What the library's model says of a picture, down to the score `least`. Nothing is stored."""
        from indexer.queries.unstored import tag

        return tag(self._catalog, self._models, self._runner, picture, least)

    def search(
        self,
        query: str = "",
        limit: int = 50,
        cursor: str | None = None,
        facets: bool = False,
        example: Path | BinaryIO | None = None,
        closest: bool = False,
        filter: str = "",
        sort: Sort = "best",
    ) -> Results:
        """One page of up to 1,000 hits. With `example`, of pictures that look like that one.

        `closest` goes on past the matches with the nearest others. `filter` is a query that always holds.
        """
        return self._finder.search(query, limit, cursor, facets, example, closest, filter, sort)

    def pictures(
        self,
        query: str = "",
        limit: int | None = None,
        closest: bool = False,
        filter: str = "",
        sort: Sort = "best",
    ) -> Iterator[Picture]:
        """As `search`, for any number of hits."""
        return self._finder.pictures(query, limit, closest, filter, sort)

    def pictures_under(self, paths: Name | Iterable[Name]) -> Iterator[Picture]:
        """The pictures with a file at or beneath these paths, searchable yet or not."""
        from indexer.ingest.folders import pictures_under

        for page in pictures_under(self._catalog, map(absolute, one_or_many(paths))):
            yield from as_pictures(self._catalog, page)

    def pictures_of(self, ref: str) -> list[Picture]:
        """Those that have this ref, searchable yet or not, oldest first."""
        from indexer.corrections.listings import of_ref

        return as_pictures(self._catalog, of_ref(self._catalog, ref))

    def related(
        self, picture: Name, limit: int = 20, query: str = "", theme: str | None = None, filter: str = ""
    ) -> list[Picture]:
        """Among the hits of `query` and the pictures of `theme`, if those are given."""
        return self._finder.related(lookup.find(self._catalog, picture), limit, query, theme, filter)

    def strips(self, picture: Name, limit: int = 20, filter: str = "") -> list[Strip]:
        """Related pictures by occasion, by theme and by likeness. No picture is in two strips."""
        from indexer.queries.strips import strips

        entry = lookup.find(self._catalog, picture)
        return strips(self._catalog, self._finder, self._occasions, entry, limit, filter)

    def picture(self, id: str) -> Picture:
        """By ID alone, where the other methods also take a path. Raises `indexer.lookup.NotFound`."""
        return as_pictures(self._catalog, [lookup.by_id(self._catalog, id)])[0]

    def pictures_by_id(self, ids: Sequence[str]) -> list[Picture]:
        """In their order, without those that are unknown."""
        return as_pictures(self._catalog, lookup.by_ids(self._catalog, ids))

    def show(self, picture: Name, evidence: bool = True, filter: str = "") -> Picture:
        """With its copies and suggestions, and with the evidence for its tags, which loads the model."""
        from indexer.queries.details import show
        from indexer.queries.evidence import held_to

        return held_to(
            self._models,
            self._index,
            show(self._catalog, self._models, lookup.find(self._catalog, picture), evidence),
            filter,
        )

    def where(self, picture: Name, word: str) -> Location:
        """The part of a picture that fits a word best, from its stored regions. This loads the model."""
        from indexer.queries.where import where

        return where(self._catalog, self._models, lookup.find(self._catalog, picture), word)

    def thumbnail(self, picture: Name) -> bytes:
        """A JPEG with no metadata, also of a training picture in evidence."""
        from indexer.ingest.pixels import stored_thumbnail

        return stored_thumbnail(self._catalog, self._store, lookup.find(self._catalog, picture))

    def thumbnail_by_id(self, id: str, also_missing: bool = True) -> bytes:
        """By ID alone, as `picture`."""
        from indexer.ingest.pixels import stored_thumbnail

        if not ((entry := lookup.by_id(self._catalog, id)).listed or also_missing):
            raise lookup.no_picture(id)
        return stored_thumbnail(self._catalog, self._store, entry)

    def preview(self, picture: Name, side: int = PREVIEW_SIDE) -> bytes:
        """A JPEG with no metadata that fits `side`: from the thumbnail if the original is away."""
        from indexer.ingest.pixels import preview

        return preview(self._catalog, self._store, lookup.find(self._catalog, picture), side)

    def original(self, picture: Name) -> BinaryIO:
        """The file itself, open for reading. The caller closes it."""
        from indexer.queries.originals import open_original

        return open_original(self._catalog, self._store, lookup.find(self._catalog, picture))

    def changes(self, cursor: str | None = None, limit: int = 200, wait: float = 0) -> Changes:
        """The pictures tagged, changed or deleted since `cursor`. Waits up to `wait` seconds for one."""
        return changes(self._catalog, self._index, cursor, limit, wait)

    def words(
        self, prefix: str = "", limit: int = 10, filter: str = "", places: bool = False, people: bool = False
    ) -> list[Count]:
        """Completion of a word and, if asked for, of the name of a place or a person."""
        return self._finder.words(prefix, limit, filter, places, people)
