"""What `enrich` knows of the documents of other people's indexes, which is what lets it resume."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.rows import batched, select_in

table = schema.documents


class Stage(StrEnum):
    WAITING = "waiting"
    """Its object is still to be compared with the index's, and written."""
    SHOWN = "shown"
    """By a dry run. It waits again in the next run."""
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Photo:
    link: str
    picture: int | None = None
    stamp: Mapping[str, str] = field(default_factory=dict)
    error: str | None = None
    """Of the last fetch. A picture from an earlier one stays."""


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    """Its key: the document's ID, unless another document of the source had that first."""
    source: str
    """The index or alias, as it was named."""
    index: str
    routing: str | None
    feed: str
    """The shard and the options under which it is followed, or "" if it no longer is."""
    seq_no: int
    photos: tuple[Photo, ...]
    checked: float
    """When its links were last fetched."""
    failures: int = 0
    """Times in a row that a link or the write has failed."""
    stage: str = Stage.WAITING
    revision: int = 0
    """Its pictures' highest, when its object was made."""
    shared_id: str | None = None
    """The document's ID, where that is not its key."""

    @property
    def own_id(self) -> str:
        return self.shared_id or self.id

    @property
    def pictures(self) -> list[int]:
        return [photo.picture for photo in self.photos if photo.picture]


def followed(source: str) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.source == source, table.c.feed != "")


def save(connection: sa.Connection, records: Collection[Record]) -> None:
    if records:
        remove(connection, records)
        connection.execute(sa.insert(table), list(map(asdict, records)))


def remove(connection: sa.Connection, records: Collection[Record]) -> None:
    for source in {record.source for record in records}:
        for ids in batched(record.id for record in records if record.source == source):
            connection.execute(sa.delete(table).where(table.c.source == source, table.c.id.in_(ids)))


def with_ids(connection: sa.Connection, ids: Iterable[str], *conditions: Any) -> list[Record]:
    return list(map(_record, select_in(connection, sa.select(table).where(*conditions), table.c.id, ids)))


def with_own_ids(connection: sa.Connection, ids: Iterable[str], *conditions: Any) -> list[Record]:
    """Of the documents that have these IDs, whatever their keys."""
    ids = list(ids)
    twins = select_in(connection, sa.select(table).where(*conditions), table.c.shared_id, ids)
    return with_ids(connection, ids, table.c.shared_id.is_(None), *conditions) + list(map(_record, twins))


def where(connection: sa.Connection, *conditions: Any, order: str, limit: int) -> list[Record]:
    query = sa.select(table).where(*conditions).order_by(table.c[order]).limit(limit)
    return list(map(_record, connection.execute(query)))


def count(connection: sa.Connection, *conditions: Any) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table).where(*conditions)).scalar_one()


def _record(row: sa.Row[Any]) -> Record:
    return replace(Record(**row._asdict()), photos=tuple(Photo(**photo) for photo in row.photos))
