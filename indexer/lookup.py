"""From the IDs and paths that people give to the catalog's entries, and from entries to pictures."""

import os
from collections.abc import Iterable, Sequence

from annotator.errors import ThemetagError
from annotator.pictures.names import absolute
from indexer.catalog import files, pictures
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.records import Picture

Name = str | os.PathLike[str]
"""A picture's ID or path."""


class NotFound(ThemetagError):
    """The library has no such picture or theme."""


def one_or_many(names: Name | Iterable[Name]) -> list[Name]:
    return [names] if isinstance(names, str | os.PathLike) else list(names)


def by_id(catalog: Catalog, id: str) -> Entry:
    if found := by_ids(catalog, [id]):
        return found[0]
    raise no_picture(id)


def no_picture(id: str) -> NotFound:
    return NotFound(f"there is no picture {id!r} in the library")


def no_theme(id: str) -> NotFound:
    return NotFound(f"there is no theme {id!r}: `themetag themes` lists them")


def by_ids(catalog: Catalog, ids: Sequence[str], also_forgotten: bool = False) -> list[Entry]:
    """In the order given, without those that are unknown or forgotten."""
    with catalog.reading() as connection:
        found = {e.id: e for e in pictures.having(connection, "id", (id for id in ids if id.isprintable()))}
    return [found[id] for id in ids if id in found and (also_forgotten or not found[id].forgotten)]


def find(catalog: Catalog, name: Name, also_forgotten: bool = False) -> Entry:
    text = os.fspath(name)
    if found := by_ids(catalog, [text], also_forgotten):
        return found[0]
    with catalog.reading() as connection:
        for path in (str(absolute(text)), os.path.realpath(text)) if "\0" not in text else ():
            owners = [file.picture for file in files.having(connection, "path", [path]) if file.picture]
            for entry in pictures.load(connection, owners).values():
                if also_forgotten or not entry.forgotten:
                    return entry
    raise NotFound(f"{text} is not in the library: give a picture's ID or path, or `themetag add` it first")


def as_pictures(catalog: Catalog, entries: Iterable[Entry]) -> list[Picture]:
    with catalog.reading() as connection:
        arranged = arrangement(connection)
    return [_picture(entry, arranged) for entry in entries]


def _picture(entry: Entry, arranged: Arrangement) -> Picture:
    return Picture(
        entry.id,
        entry.path,
        entry.status,
        entry.shown_tags,
        arranged.shown(entry.annotation.themes),
        entry.taken,
        entry.error,
        entry.width,
        entry.height,
        entry.reference,
        entry.attributes,
        entry.description.captions,
        entry.corrections.removed,
        missing=not entry.listed,
        titles=entry.facts.titles or None,
        people=entry.facts.people or None,
        place=entry.facts.place_names or None,
    )
