"""A site's listing: the pictures that share a ref."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sqlalchemy as sa

from annotator.errors import ThemetagError
from indexer.attributes import changed
from indexer.catalog import jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.corrections.erasing import Unneeded, erase
from indexer.corrections.forgetting import Choice, forget
from indexer.ingest.uploads import Upload, upload
from indexer.models.neighbours import neighbours
from indexer.models.versions import Models
from indexer.store.local import Store


def of_ref(catalog: Catalog, ref: str) -> list[Entry]:
    # PostgreSQL refuses text that no ref can be.
    with catalog.reading() as connection:
        return pictures.of_refs(connection, [ref] if " ".join(ref.split()).isprintable() else [])


def change_attributes(
    catalog: Catalog, entries: Sequence[Entry], changes: Mapping[str, object]
) -> list[Entry]:
    """For all the pictures, or for none."""

    def updated(entry: Entry) -> Entry:
        return entry if entry.forgotten else replace(entry, attributes=changed(entry.attributes, changes))

    with catalog.writing() as connection:
        after = {
            entry.number: entry for entry in pictures.edit(connection, (e.number for e in entries), updated)
        }
    return [after[entry.number] for entry in entries]


def replace_pictures(
    catalog: Catalog, store: Store, models: Models, uploads: Sequence[Upload]
) -> list[Entry | ThemetagError]:
    """Earlier uploads are erased in the commit that stores the new ones. Files are then forgotten."""
    files: list[Entry] = []
    unneeded: list[Unneeded] = []
    taught = [
        e for ref in {each.ref for each in uploads} for e in of_ref(catalog, ref or "") if e.people_labels
    ]
    near = neighbours(catalog, models, version, taught) if taught and (version := models.current()) else []

    def take_out(connection: sa.Connection, earlier: list[Entry]) -> None:
        files.extend(entry for entry in earlier if not entry.upload)
        unneeded.append(erase(connection, [entry.number for entry in earlier if entry.upload]))
        jobs.enqueue(connection, Kind.TAG, near if earlier else (), Priority.NEIGHBOURS)

    outcomes = upload(catalog, store, uploads, take_out)
    for each in unneeded:
        each.remove_from(store)
    if files:
        forget(catalog, store, models, Choice(files))
    return outcomes
