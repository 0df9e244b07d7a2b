"""A library's themes, with their sizes in its search index and the names that people gave them."""

from dataclasses import replace
from itertools import islice

from annotator.annotation import Theme
from annotator.errors import ThemetagError
from indexer.catalog import versions
from indexer.catalog.database import Catalog
from indexer.lookup import NotFound
from indexer.models.versions import Models
from indexer.records import Surroundings
from indexer.search.sync import SyncedIndex

MAX_THEME_NAME = 200
NEIGHBOURS = 8


class Themes:
    def __init__(self, catalog: Catalog, models: Models, index: SyncedIndex) -> None:
        self._catalog, self._models, self._index = catalog, models, index

    def all(self) -> list[Theme]:
        if (version := self._models.current()) is None:
            return []
        sizes = self._index.search(version).theme_sizes()
        with self._catalog.reading() as connection:
            names = versions.theme_names(connection)
        themes = (
            replace(theme, label=names.get(id, theme.label), size=sizes[id])
            for id, theme in self._models.themes(version).items()
            if sizes.get(id)
        )
        return sorted(themes, key=lambda theme: -theme.size)

    def one(self, id: str) -> Theme:
        version = self._models.current()
        if version is None or (theme := self._models.themes(version).get(id)) is None:
            raise NotFound(f"there is no theme {id!r}: `themetag themes` lists them")
        with self._catalog.reading() as connection:
            label = versions.theme_names(connection).get(id, theme.label)
        return replace(theme, label=label, size=self._index.search(version).find(f"theme:{id}", 0).total)

    def around(self, id: str) -> Surroundings:
        themes = {theme.id: theme for theme in self.all()}

        def above(theme: Theme) -> tuple[Theme, ...]:
            parent = themes.get(theme.parent or "")
            return (*above(parent), parent) if parent else ()

        centre = self.one(id)
        version = self._models.current()
        counts = (
            self._index.search(version).find(f"theme:{id}", 0, facets=True).facets.themes if version else ()
        )
        sharing = (themes[count.value] for count in counts if count.value in themes)
        outside = (other for other in sharing if all(each.id != id for each in (*above(other), other)))
        children = tuple(theme for theme in themes.values() if theme.parent == id)
        return Surroundings(above(centre), children, tuple(islice(outside, NEIGHBOURS)))

    def rename(self, id: str, name: str) -> Theme:
        name = " ".join(name.split())
        if len(name) > MAX_THEME_NAME or not name.isprintable():
            raise ThemetagError(
                f"a theme's name must be printable text of {MAX_THEME_NAME} characters at most"
            )
        self.one(id)
        with self._catalog.writing() as connection:
            versions.name_theme(connection, id, name)
        return self.one(id)
