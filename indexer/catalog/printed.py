"""The text in pictures, as OCR read it. It is as private as the picture, and goes with its thumbnail."""

from collections.abc import Collection, Iterable, Sequence

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched, select_in

table = schema.printed

_ALL = sa.select(table)


def load(connection: sa.Connection, entries: Collection[Entry]) -> dict[int, tuple[str, ...]]:
    """By picture number, for those whose present bytes have been read, even if they have no text."""
    hashes = {entry.number: entry.content_hash for entry in entries}
    rows = select_in(connection, _ALL, table.c.picture, hashes)
    return {row.picture: tuple(row.lines) for row in rows if row.content_hash == hashes[row.picture]}


def save(connection: sa.Connection, entry: Entry, lines: Sequence[str]) -> None:
    erase(connection, [entry.number])
    connection.execute(
        sa.insert(table).values(picture=entry.number, content_hash=entry.content_hash, lines=lines)
    )


def erase(connection: sa.Connection, numbers: Iterable[int]) -> None:
    for batch in batched(numbers):
        connection.execute(sa.delete(table).where(table.c.picture.in_(batch)))
