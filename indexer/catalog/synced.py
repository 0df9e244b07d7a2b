"""How far each search index has followed the catalog. A library may use one today and another tomorrow."""

import sqlalchemy as sa

from indexer.catalog import schema

table = schema.synced

_POSITION = sa.select(table.c.revision).where(table.c.place == sa.bindparam("name"))
_MOVE = sa.update(table).where(table.c.place == sa.bindparam("name"))


def position(connection: sa.Connection, place: str) -> int:
    """The index holds every revision up to this one."""
    return connection.scalar(_POSITION, {"name": place}) or 0


def move(connection: sa.Connection, place: str, revision: int) -> None:
    if not connection.execute(_MOVE, {"name": place, "revision": revision}).rowcount:
        connection.execute(sa.insert(table).values(place=place, revision=revision))
