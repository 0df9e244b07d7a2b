"""The pictures whose tags a change to one picture may alter."""

from collections.abc import Iterable

from annotator.arrays import Ints
from indexer.catalog import features, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.versions import ModelVersion
from indexer.models.versions import Models

NEIGHBOURS = 200
"""Pictures that one correction retags. The next training reaches the rest."""


def neighbours(
    catalog: Catalog, models: Models, version: ModelVersion, entries: Iterable[Entry]
) -> list[int]:
    with catalog.reading() as connection:
        stored = features.load(connection, version.encoder, (entry.content_hash for entry in entries))

    def look_up(positions: Ints) -> list[int]:
        with catalog.reading() as connection:
            return pictures.numbers_at(connection, positions.tolist())

    scan = models.vectors(version).scan()
    found = (scan.pictures(vector, NEIGHBOURS, look_up)[:NEIGHBOURS] for vector in stored.values())
    return sorted(set().union(*found))
