"""Naming, hiding and merging themes. Each makes the theme the person's, which every training keeps."""

import unicodedata
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from annotator.annotation import Theme
from annotator.errors import ThemetagError
from annotator.words.matching import composed
from indexer.catalog import pictures, schema, theme_choices
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.rows import batched
from indexer.catalog.theme_choices import MOST_EXAMPLES, Choice
from indexer.lookup import no_theme
from indexer.models.versions import Models
from indexer.search.sync import SyncedIndex
from indexer.search.syntax import quote

MAX_THEME_NAME = 200


class Arranger:
    """Each method returns the ID under which the theme is shown afterwards."""

    def __init__(self, catalog: Catalog, models: Models, index: SyncedIndex) -> None:
        self._catalog, self._models, self._index = catalog, models, index

    def rename(self, id: str, name: str) -> str:
        name, arranged = _checked_name(name), self._arrangement()
        id = _found(arranged, id)
        self._decide(arranged, [], {id: {"name": name}})
        return id

    def hide(self, id: str, hidden: bool) -> str:
        """Other people's indexes leave a hidden theme out."""
        arranged = self._arrangement()
        id = _found(arranged, id)
        self._decide(arranged, [id], {id: {"hidden": hidden}})
        return id

    def merge(self, id: str, into: str) -> str:
        arranged = self._arrangement()
        guest, host = _found(arranged, id), _found(arranged, into)
        if guest == host:
            raise ThemetagError(f"{arranged.title(host)!r} cannot be merged with itself: name another theme")
        if guest in arranged.ancestors(host):
            inner, outer = arranged.title(host), arranged.title(guest)
            raise ThemetagError(f"{inner!r} lies within {outer!r}: merge them the other way round")
        self._decide(arranged, [guest, host], {guest: {"merged_into": host}, host: {}})
        return host

    def unmerge(self, id: str) -> str:
        """Take a theme out of the one that it was merged into; or else take all others out of it."""
        arranged = self._arrangement()
        host = _found(arranged, id)
        guests = [id] if id in arranged.guests(host) else arranged.guests(host)
        if not guests:
            raise ThemetagError(f"{arranged.title(host)!r} is not merged with another theme")
        self._decide(arranged, [host], {guest: {"merged_into": None} for guest in guests})
        return id if id in guests else host

    def _decide(self, arranged: Arrangement, themes: list[str], decisions: dict[str, dict[str, Any]]) -> None:
        """The pictures of `themes` get a new revision, so that search and other people's indexes follow."""
        self._index.sync()
        position = self._index.position()
        examples = {id: self._examples(arranged, id) for id in decisions}
        numbers = {number for id in themes for number in self._pictures(id)}
        with self._catalog.writing() as connection:
            for id, decided in decisions.items():
                _save(connection, arranged, id, decided, examples[id])
            theme_choices.drop_idle(connection)
            meanwhile = sa.select(schema.pictures.c.number).where(schema.pictures.c.revision > position)
            numbers.update(connection.scalars(meanwhile) if themes else ())
            for batch in batched(sorted(numbers)):
                pictures.edit(connection, batch)
        self._index.sync()

    def _examples(self, arranged: Arrangement, id: str) -> list[int]:
        """None where the theme's hits are not its own alone: it then keeps the examples that it has."""
        is_alone = arranged.host(id) == id and not arranged.guests(id)
        return self._pictures(id, MOST_EXAMPLES) if is_alone else []

    def _pictures(self, id: str, limit: int | None = None) -> list[int]:
        version = self._models.current()
        ids = list(self._index.search(version).ids(f"theme:{quote(id)}", limit)) if version else []
        with self._catalog.reading() as connection:
            return pictures.numbers_of(connection, ids)

    def _arrangement(self) -> Arrangement:
        with self._catalog.reading() as connection:
            return arrangement(connection)


def _found(arranged: Arrangement, id: str) -> str:
    if (found := arranged.find(id)) is None:
        raise no_theme(id)
    return found


def _save(
    connection: sa.Connection, arranged: Arrangement, id: str, decisions: dict[str, Any], examples: list[int]
) -> None:
    lineage: list[Theme] = []
    for theme in arranged.lineage(id):
        # The branches of an earlier release have no words, and a training keeps only people's.
        if theme.words or theme.id in (id, *arranged.choices):
            lineage.append(replace(theme, parent=lineage[-1].id if lineage else None))
    choice = arrangement(connection).choices.get(id, Choice(tuple(lineage)))
    theme_choices.save(connection, replace(choice, **decisions), examples)


def _checked_name(typed: str) -> str:
    """Emoji and several scripts need joiners and other characters that are not printable by themselves."""
    name = composed(typed)
    kinds = set(map(unicodedata.category, name))
    if len(name) > MAX_THEME_NAME or kinds & {"Cc", "Cs"}:
        raise ThemetagError(
            f"a theme's name must be text of {MAX_THEME_NAME} characters at most, with no control characters"
        )
    return name if kinds - {"Cf", "Zs"} else ""
