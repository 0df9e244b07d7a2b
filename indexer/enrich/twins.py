"""Twins: documents with equal IDs, in several indexes or under several routings.

The first keeps its ID as its key, in the catalog and in the companion. A later one's key is `INDEX/ID`.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import sqlalchemy as sa

from indexer.catalog import documents
from indexer.catalog.database import Catalog
from indexer.catalog.documents import Record, Stage
from indexer.enrich.source import Document, Source

_records = documents.table.c


def with_keys(
    catalog: Catalog, source: Source, indexes: Collection[str], found: Sequence[Document]
) -> list[Document]:
    """Documents of one shard, each with its key as its `id`. One that has only moved keeps its record."""
    with catalog.reading() as connection:
        known = documents.with_own_ids(connection, (d.id for d in found), _records.source == source.name)
    keys = {(record.index, record.own_id, record.routing): record.id for record in known}
    keyed = {d.id: keys[address] for d in found if (address := (d.index, d.id, d.routing)) in keys}
    tried = {d.id: d for d in found if d.id not in keyed}
    while tried:
        with catalog.reading() as connection:
            holders = documents.with_ids(connection, tried, _records.source == source.name)
        held = source.current(record for record in holders if record.index in indexes)
        taken = {key for key, other in held.items() if _address(other) != _address(tried[key])}
        keyed |= {document.id: key for key, document in tried.items() if key not in taken}
        tried = {f"{tried[key].index}/{key}": tried[key] for key in taken}
    return [replace(d, id=keyed[d.id], shared_id=None if keyed[d.id] == d.id else d.id) for d in found]


def heirs(connection: sa.Connection, deleted: Sequence[Record]) -> list[Record]:
    """For each plain key that these records give up, a twin that takes it over."""
    freed, gone = {record.id for record in deleted if not record.shared_id}, {record.id for record in deleted}
    ours = documents.followed(deleted[0].source) if deleted else sa.false()
    twins = documents.with_own_ids(connection, freed, ours)
    return list({twin.own_id: twin for twin in twins if twin.id not in gone}.values())


def promote(connection: sa.Connection, twins: Sequence[Record]) -> None:
    documents.remove(connection, twins)
    documents.save(connection, [replace(t, id=t.own_id, shared_id=None, stage=Stage.WAITING) for t in twins])


def _address(document: Document) -> tuple[str, str, str | None]:
    return document.index, document.own_id, document.routing
