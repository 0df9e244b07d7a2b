"""A library's themes as they are listed: with their sizes, covers and neighbours."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from annotator.words.identity import WordIdentity
from annotator.words.matching import unaccented
from annotator.words.vocabulary import built_in_vocabulary
from indexer.catalog import pictures
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.lookup import as_pictures, by_ids, no_theme
from indexer.models.versions import Models
from indexer.records import Facets, ListedTheme, MergedTheme, Picture, Surroundings
from indexer.search.query import AllOf, Blend, Pictures, narrowed
from indexer.search.sync import SyncedIndex
from indexer.search.syntax import MAX_CHARACTERS, quote
from indexer.search.themes import theme_query

if TYPE_CHECKING:
    from indexer.search.search import Search

NEIGHBOURS = 8
COVER = 3


class Themes:
    """With a `filter`, a theme that has no picture inside it is not there at all."""

    def __init__(self, catalog: Catalog, models: Models, index: SyncedIndex) -> None:
        self._catalog, self._models, self._index = catalog, models, index

    def all(self, match: str = "", hidden: bool = False, filter: str = "") -> list[ListedTheme]:
        arranged = self._arrangement()
        themes = (t for t in self._listed(arranged, filter).values() if hidden or not t.hidden)
        if match.strip():
            identity = self._models.identity()
            themes = (
                theme for theme in themes if _matches(match[:MAX_CHARACTERS], theme, arranged, identity)
            )
        return list(themes)

    def one(self, id: str, filter: str = "") -> ListedTheme:
        arranged, search = self._arrangement(), self._search()
        if (found := arranged.find(id)) is None:
            raise no_theme(id)
        size = search.find(f"theme:{quote(found)}", 0, filter=filter).total if search else 0
        if filter and not size:
            raise no_theme(id)
        return _listed_theme(arranged, found, size, filter)

    def around(self, id: str, filter: str = "") -> Surroundings:
        centre, arranged, search = self.one(id, filter), self._arrangement(), self._search()
        themes = {id: t for id, t in self._listed(arranged, filter).items() if centre.hidden or not t.hidden}
        line = (*arranged.ancestors(centre.id), centre.id)
        facets = (
            search.find(f"theme:{quote(centre.id)}", 0, facets=True, filter=filter).facets
            if search
            else Facets()
        )

        def neighbours() -> Iterator[str]:
            """Siblings follow, and then the largest themes, so that no theme is a dead end."""
            sharing = [count.value for count in facets.themes]
            # "Dogs in the snow" says more about Snow than "Dogs" does.
            yield from (
                id for id in sharing if not any(arranged.parents.get(other) == id for other in sharing)
            )
            yield from (theme.id for theme in themes.values() if theme.parent == centre.parent)
            yield from (theme.id for theme in themes.values() if theme.parent is None)

        outside = (
            themes[id]
            for id in dict.fromkeys(neighbours())
            if id in themes and id not in line and centre.id not in arranged.ancestors(id)
        )
        return Surroundings(
            tuple(themes[id] for id in line[:-1] if id in themes),
            tuple(theme for theme in themes.values() if theme.parent == centre.id),
            tuple(islice(outside, NEIGHBOURS)),
        )

    def cover(self, id: str, filter: str = "") -> list[Picture]:
        """The model's choice, as far as those pictures are still in the theme; then its best hits."""
        arranged, search = self._arrangement(), self._search()
        if (found := arranged.find(id)) is None or search is None:
            raise no_theme(id)
        covers = (arranged.themes[each].cover for each in (found, *arranged.guests(found)))
        # A merged theme shows each of its parts.
        keys = [key for _, key in sorted(chain.from_iterable(map(enumerate, covers)), key=lambda p: p[0])]
        with self._catalog.reading() as connection:
            chosen = {e.id: len(keys) - keys.index(e.key) for e in pictures.having(connection, "key", keys)}
        query = narrowed(theme_query(self._catalog, found), search.within(filter))
        ranked = AllOf((Blend(((Pictures(chosen), 1000), (query, 1))), query))
        hits = self._index.backend.search(ranked, COVER).hits
        if filter and not hits:
            raise no_theme(id)
        return as_pictures(
            self._catalog, (e for e in by_ids(self._catalog, [h.id for h in hits]) if e.searchable)
        )

    def _listed(self, arranged: Arrangement, filter: str) -> Mapping[str, ListedTheme]:
        """Largest first. A person's theme is listed even while it is empty."""
        search = self._search()
        sizes = search.theme_sizes(filter) if search else {}
        if search:
            sizes |= {
                id: search.find(f"theme:{quote(id)}", 0, filter=filter).total for id in arranged.awaited
            }
        kept = {above for id in arranged.choices for above in (*arranged.ancestors(id), id) if not filter}
        ids = (id for id in arranged.parents if sizes.get(id) or id in kept)
        order = sorted(ids, key=lambda id: -sizes.get(id, 0))
        return {id: _listed_theme(arranged, id, sizes.get(id, 0), filter) for id in order}

    def _search(self) -> "Search | None":
        return self._index.search(version) if (version := self._models.current()) else None

    def _arrangement(self) -> Arrangement:
        with self._catalog.reading() as connection:
            return arrangement(connection)


def without_hidden(arranged: Arrangement, facets: Facets) -> Facets:
    return replace(facets, themes=tuple(t for t in facets.themes if not arranged.is_hidden(t.value)))


def _listed_theme(arranged: Arrangement, id: str, size: int, filter: str) -> ListedTheme:
    return ListedTheme(
        id,
        arranged.label(id),
        size,
        arranged.parents[id],
        arranged.title(id),
        named=bool(arranged.name(id)),
        hidden=arranged.is_hidden(id),
        merged=tuple(MergedTheme(each, arranged.title(each)) for each in arranged.guests(id) if not filter),
    )


def _matches(typed: str, theme: ListedTheme, arranged: Arrangement, identity: WordIdentity) -> bool:
    """Each typed word must be one of the theme's, in any spelling or by a synonym, or broader than one, or
    the beginning of one."""
    sources = [arranged.themes[id] for id in (theme.id, *(each.id for each in theme.merged))]
    text = " ".join((theme.title, *(each.title for each in theme.merged), *(each.title for each in sources)))
    defining = [word for source in sources for word in source.words]
    built_in = [above for word in defining for above in built_in_vocabulary().broader(word)]
    words = [*re.findall(r"\w+", text), *defining, *identity.above(defining), *built_in]
    spellings, plain = identity.among(words), unaccented(text)

    def finds(part: str) -> bool:
        # Chinese and Japanese have no spaces, and an emoji is no word.
        start = r"(?<![a-z0-9])" if part.isascii() else ""
        return bool(spellings.find(part) or re.search(start + re.escape(unaccented(part)), plain))

    return bool(spellings.find(typed)) or all(map(finds, typed.split()))
