"""The catalog's entries as the search index is told of them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import PurePath

import sqlalchemy as sa

from annotator.arrays import Ints
from indexer.attributes import as_text
from indexer.catalog import files, printed, roots, schema
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import select_in
from indexer.catalog.versions import ModelVersion
from indexer.models.versions import Models
from indexer.search.documents import Deletion, Document
from indexer.search.themes import indexed_themes

_HASHES = sa.select(schema.pictures.c.encoded, schema.pictures.c.content_hash)


def changes_of(connection: sa.Connection, entries: Sequence[Entry]) -> list[Document | Deletion]:
    present = files.paths_of(connection, (entry.number for entry in entries))
    paths = {number: list(map(os.path.split, some)) for number, some in present.items()}
    lineages = roots.lineages(connection, {folder for some in paths.values() for folder, _ in some})
    arranged = arrangement(connection)
    texts = printed.load(connection, entries)
    return [
        _document(entry, paths.get(entry.number, []), lineages, texts.get(entry.number, ()), arranged)
        if entry.searchable
        else Deletion(entry.id, entry.revision)
        for entry in entries
    ]


def regions_of(
    catalog: Catalog, models: Models, version: ModelVersion, positions: Sequence[int]
) -> dict[int, Ints]:
    with catalog.reading() as connection:
        hashes = dict(map(tuple, select_in(connection, _HASHES, schema.pictures.c.encoded, positions)))
    found = models.regions(version, set(hashes.values()))
    return {place: found[content_hash] for place, content_hash in hashes.items() if content_hash in found}


def _document(
    entry: Entry,
    paths: Sequence[tuple[str, str]],
    lineages: Mapping[str, Sequence[str]],
    lines: tuple[str, ...],
    arranged: Arrangement,
) -> Document:
    themes, branches = indexed_themes(arranged, entry.annotation.themes)
    people_labels = entry.people_labels
    lineage = {above for folder, _ in paths for above in lineages[folder]}
    return Document(
        entry.id,
        entry.revision,
        entry.taken,
        entry.tags,
        people_labels.ancestors,
        themes,
        branches,
        folders=tuple({folder.replace(os.sep, "/") for folder, _ in paths}),
        ref=entry.reference,
        attributes={name: as_text(value) for name, value in entry.attributes.items()},
        position=entry.encoded or 0,
        parents=tuple(folder.replace(os.sep, "/") for folder in lineage),
        names=tuple(name for _, name in paths) or (PurePath(entry.path).name,),
        keywords=people_labels.keywords,
        removed=people_labels.removed,
        captions=(*entry.description.captions, *entry.facts.titles),
        people=entry.facts.people,
        places=entry.facts.place_names,
        is_south=entry.facts.position is not None and entry.facts.position[0] < 0,
        # A sentence goes on from one line to the next.
        printed=" ".join(lines),
        folder_names=tuple(map(os.path.basename, lineage)),
    )
