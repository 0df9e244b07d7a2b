"""How far each shard has been read. A feed is one shard under one set of options: others start anew."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from indexer.catalog import documents, synced
from indexer.catalog.database import Catalog
from indexer.enrich.source import Shard
from indexer.enrich.task import Task

_records, _places = documents.table.c, synced.table.c


@dataclass(frozen=True)
class Feeds:
    catalog: Catalog
    task: Task
    target: str
    """What tells the index that is written to from any other."""

    def name(self, shard: Shard) -> str:
        task = self.task
        options = [
            task.index,
            task.image_field,
            task.keyword_field,
            task.copy_fields,
            task.roots,
            task.clause(),
        ]
        text = json.dumps([shard.uuid, shard.number, self.target, options], sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def keep_only(self, shards: Iterable[Shard]) -> bool:
        """Stop following all other feeds of the source. Returns whether there were any."""
        names = set(map(self.name, shards))
        with self.catalog.reading() as connection:
            query = sa.select(_places.place).where(_places.place.startswith(self._place(""), autoescape=True))
            known = {place.removeprefix(self._place("")) for place in connection.scalars(query)}
        if known != names:
            with self.catalog.writing() as connection:
                self._replace(connection, known - names, names - known)
        return bool(known - names)

    def position(self, shard: Shard) -> int:
        """The last sequence number read, or -1. A restored shard may have fallen behind it."""
        with self.catalog.reading() as connection:
            position = synced.position(connection, self._place(self.name(shard)))
        return position if position <= shard.checkpoint else -1

    def move(self, shard: Shard, position: int) -> None:
        with self.catalog.writing() as connection:
            synced.move(connection, self._place(self.name(shard)), position)

    def _replace(self, connection: sa.Connection, old: Iterable[str], new: Iterable[str]) -> None:
        for name in old:
            connection.execute(sa.update(documents.table).where(_records.feed == name).values(feed=""))
            connection.execute(sa.delete(synced.table).where(_places.place == self._place(name)))
        for name in new:
            synced.move(connection, self._place(name), -1)

    def _place(self, name: str) -> str:
        # No index has a space in its name.
        return f"feed {self.task.index} {name}"
