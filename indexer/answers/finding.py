"""Search, related pictures and themes: the index gives IDs, and the catalog the pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from annotator.annotation import Theme
from annotator.errors import ThemetagError
from indexer.catalog import bases
from indexer.catalog.bases import Base
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.lookup import NotFound, as_pictures, by_ids
from indexer.parts import Parts
from indexer.records import Picture, Results, Surroundings
from indexer.search.results import Count, Facets
from indexer.sync import sync

if TYPE_CHECKING:
    from indexer.search.search import Search

MAX_THEME_NAME = 200
NEIGHBOURS = 8


class Finder:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def search(
        self, query: str, limit: int, cursor: str | None, facets: bool, example: Path | BinaryIO | None
    ) -> Results:
        if (base := self._parts.base()) is None:
            return Results(0, (), Facets(), None)
        features = None
        if example is not None:
            from annotator.pictures.decode import read_picture

            encoder = self._parts.encoder(base.encoder)
            features = encoder.encode([read_picture(example, encoder.side).image])[0]
        page = self._search(base).find(query, limit, cursor, facets, features)
        hits = as_pictures(self._parts, self._searchable([hit.id for hit in page.hits]))
        return Results(page.total, tuple(hits), page.facets, page.next)

    def pages(self, query: str, limit: int | None = None) -> Iterator[list[Entry]]:
        if base := self._parts.base():
            yield from map(self._searchable, batched(self._search(base).ids(query, limit)))

    def related(self, entry: Entry, limit: int, query: str, theme: str | None) -> list[Picture]:
        if entry.error:
            raise ThemetagError(f"{entry.path} has no related pictures, since it failed: {entry.error}")
        if (base := self._parts.base()) is None:
            return []
        found = {related.id: related for related in self._search(base).related(entry.id, limit, query, theme)}

        def linked(picture: Picture) -> Picture:
            link = next((theme for theme in picture.themes if theme.id == found[picture.id].theme), None)
            return replace(picture, score=round(found[picture.id].score, 4), theme=link)

        return list(map(linked, as_pictures(self._parts, self._searchable(list(found)))))

    def unsure(self, word: str, limit: int, query: str) -> list[Picture]:
        from indexer.answers.questions import unsure

        base = self._parts.base()
        return unsure(self._parts, self._search(base), word, limit, query) if base else []

    def words(self, prefix: str, limit: int) -> list[Count]:
        return self._search(base).complete(prefix, limit) if (base := self._parts.base()) else []

    def themes(self) -> list[Theme]:
        if (base := self._parts.base()) is None:
            return []
        sizes = self._search(base).theme_sizes()
        with self._parts.catalog.reading() as connection:
            names = bases.theme_names(connection)
        themes = (
            replace(theme, label=names.get(id, theme.label), size=sizes[id])
            for id, theme in self._parts.themes(base).items()
            if sizes.get(id)
        )
        return sorted(themes, key=lambda theme: -theme.size)

    def theme(self, id: str) -> Theme:
        base = self._parts.base()
        if base is None or (theme := self._parts.themes(base).get(id)) is None:
            raise NotFound(f"there is no theme {id!r}: `themetag themes` lists them")
        with self._parts.catalog.reading() as connection:
            label = bases.theme_names(connection).get(id, theme.label)
        return replace(theme, label=label, size=self._search(base).find(f"theme:{id}", 0).total)

    def around_theme(self, id: str) -> Surroundings:
        themes = {theme.id: theme for theme in self.themes()}

        def above(theme: Theme) -> tuple[Theme, ...]:
            parent = themes.get(theme.parent or "")
            return (*above(parent), parent) if parent else ()

        centre = self.theme(id)
        counts = self.search(f"theme:{id}", 0, None, True, None).facets.themes
        sharing = (themes[count.value] for count in counts if count.value in themes)
        outside = (other for other in sharing if all(each.id != id for each in (*above(other), other)))
        children = tuple(theme for theme in themes.values() if theme.parent == id)
        return Surroundings(above(centre), children, tuple(islice(outside, NEIGHBOURS)))

    def rename_theme(self, id: str, name: str) -> Theme:
        name = " ".join(name.split())
        if len(name) > MAX_THEME_NAME or not name.isprintable():
            raise ThemetagError(
                f"a theme's name must be printable text of {MAX_THEME_NAME} characters at most"
            )
        self.theme(id)
        with self._parts.catalog.writing() as connection:
            bases.name_theme(connection, id, name)
        return self.theme(id)

    def _search(self, base: Base) -> "Search":
        # The last process may have been killed between a commit and its sync.
        if not self._parts.recovered:
            sync(self._parts)
        return self._parts.search(base)

    def _searchable(self, ids: Sequence[str]) -> list[Entry]:
        return [entry for entry in by_ids(self._parts, ids) if entry.searchable]
