"""How many pictures all the workers together have tagged in the last minute."""

import time

import sqlalchemy as sa

from indexer.catalog import schema

table = schema.throughput

SECONDS = 60


def record(connection: sa.Connection, pictures: int) -> None:
    now = int(time.time())
    added = sa.update(table).where(table.c.second == now).values(pictures=table.c.pictures + pictures)
    if not connection.execute(added).rowcount:
        connection.execute(sa.insert(table).values(second=now, pictures=pictures))
        connection.execute(sa.delete(table).where(table.c.second <= now - SECONDS))


def last_minute(connection: sa.Connection) -> int:
    recent = table.c.second > int(time.time()) - SECONDS
    return connection.scalar(sa.select(sa.func.sum(table.c.pictures)).where(recent)) or 0
