"""Taking pictures out of the library and of what its model knows."""

import os
from collections.abc import Sequence
from dataclasses import replace

from annotator.pictures.names import absolute
from indexer.catalog import features, files, incidents, jobs, pictures, printed
from indexer.catalog.database import Catalog
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import NO_ANNOTATION, Entry
from indexer.descriptions import NO_FACTS, Corrections, Description
from indexer.lookup import Name, NotFound, find
from indexer.models.neighbours import neighbours
from indexer.models.versions import Models
from indexer.store import regions
from indexer.store.keys import thumbnail_key
from indexer.store.local import Store


def to_forget(catalog: Catalog, names: Sequence[Name]) -> list[Entry]:
    """A folder stands for the pictures that have no file elsewhere.

    Forgetting a folder of copies must not erase the corrections of their originals.
    """
    if not all(map(os.fspath, names)):
        raise NotFound("an empty name is no picture: give an ID, a path or a folder")
    entries: list[Entry] = []
    beneath: list[files.File] = []
    for name in names:
        try:
            entries.append(find(catalog, name))
        except NotFound:
            found = [file for page in files.under(catalog, absolute(name)) for file in page]
            if not (found or _is_unlistable(catalog, name)):
                raise
            if not any(file.picture for file in found):
                raise NotFound(
                    f"{name} never became a picture: delete or move it, and `add` its folder again"
                ) from None
            beneath += found
    named = {file.number for file in beneath}
    with catalog.reading() as connection:
        owners = pictures.load(connection, {file.picture for file in beneath if file.picture})
        present = files.of_pictures(connection, owners)
    for number, entry in owners.items():
        if not entry.upload and all(f.number in named or f.is_gone() for f in present.get(number, [])):
            entries.append(entry)
    return list({entry.number: entry for entry in entries if not entry.forgotten}.values())


def _is_unlistable(catalog: Catalog, name: Name) -> bool:
    with catalog.reading() as connection:
        return str(absolute(name)) in incidents.causes(connection, Incident.PATH)


def forget(catalog: Catalog, store: Store, models: Models, entries: Sequence[Entry]) -> None:
    """Only a tombstone stays: the ID, the paths, and enough to know the picture's bytes again."""
    version = models.current()
    near = (
        neighbours(catalog, models, version, (entry for entry in entries if entry.people_labels))
        if version
        else []
    )
    unneeded = []

    def erased(entry: Entry) -> Entry:
        unneeded.append(entry.upload)
        return _tombstone(entry)

    with catalog.writing() as connection:
        numbers = [entry.number for entry in pictures.edit(connection, (e.number for e in entries), erased)]
        jobs.enqueue(connection, Kind.TAG, near, Priority.NEIGHBOURS)
        printed.erase(connection, numbers)
        unshared = pictures.unshared(connection, pictures.contents_of(connection, numbers))
        for content_hash in unshared:
            features.erase(connection, content_hash)
            unneeded.append(thumbnail_key(content_hash))
    for key in filter(None, unneeded):
        store.remove(key)
    regions.erase(store, unshared)


def _tombstone(entry: Entry) -> Entry:
    return replace(
        entry,
        forgotten=True,
        upload=None,
        attributes={},
        error=None,
        keywords=Description(),
        facts=NO_FACTS,
        labels=Description(),
        corrections=Corrections(),
        annotation=NO_ANNOTATION,
        encoded=None,
    )
