"""What a search needs from the catalog, kept between searches and checked with one small query."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import sqlalchemy as sa

from indexer.catalog import schema, versions
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.versions import ModelVersion
from indexer.catalog.word_lists import Rules, rules
from indexer.lookup import as_pictures, by_ids
from indexer.records import Picture

KEPT = 10_000
"""Pictures, of about 3 kB each. When more than this have changed, all are dropped."""

_STAMP = sa.select(schema.state.c.turns, schema.state.c.revision)
_CHANGED = sa.select(schema.pictures.c.id).where(schema.pictures.c.revision > sa.bindparam("since"))


@dataclass(frozen=True, slots=True)
class View:
    """Only a writer with the whole turn can change these."""

    version: ModelVersion | None
    rules: Rules
    arrangement: Arrangement


class Recent:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._lock = threading.Lock()
        self._stamp, self._view = (-1, -1), View(None, Rules(), Arrangement((), ()))
        self._pictures: dict[str, Picture] = {}

    def view(self) -> View:
        """Catches up with every process's commits. Call it before `pictures`."""
        with self._catalog.reading() as connection:
            if tuple(connection.execute(_STAMP).one()) != self._stamp:
                with self._lock:
                    self._catch_up(connection)
        return self._view

    def pictures(self, ids: Sequence[str]) -> list[Picture]:
        """Those that are searchable, in their order."""
        with self._lock:
            stamp, found = self._stamp, {id: self._pictures.pop(id) for id in ids if id in self._pictures}
            self._pictures |= found
        if missing := [id for id in ids if id not in found]:
            entries = [entry for entry in by_ids(self._catalog, missing) if entry.searchable]
            loaded = {picture.id: picture for picture in as_pictures(self._catalog, entries)}
            found |= loaded
            self._keep(loaded, stamp)
        return [found[id] for id in ids if id in found]

    def _keep(self, pictures: dict[str, Picture], stamp: tuple[int, int]) -> None:
        with self._lock:
            # Otherwise a change to one of them may have been seen already, and would never drop it.
            if stamp == self._stamp:
                self._pictures |= pictures
                for id in list(islice(self._pictures, max(0, len(self._pictures) - KEPT))):
                    del self._pictures[id]

    def _catch_up(self, connection: sa.Connection) -> None:
        (turns, revision), (turns_seen, revision_seen) = connection.execute(_STAMP).one(), self._stamp
        before = self._view
        if turns != turns_seen:
            self._view = View(versions.current(connection), rules(connection), arrangement(connection))
        is_shown_alike = (before.rules, before.arrangement) == (self._view.rules, self._view.arrangement)
        if not (is_shown_alike and 0 <= revision - revision_seen <= KEPT):
            self._pictures.clear()
        elif revision != revision_seen:
            for id in connection.scalars(_CHANGED, {"since": revision_seen}):
                self._pictures.pop(id, None)
        self._stamp = turns, revision
