"""A library's search index, and the one step that copies the catalog's revisions to it."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any

from annotator.progress import Progress, silent
from annotator.words.identity import WordIdentity
from indexer.catalog import pictures, schema, sync_shares, synced
from indexer.catalog.database import Catalog, State, read_state
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import ROWS_A_QUERY
from indexer.catalog.versions import ModelVersion
from indexer.latest import Latest
from indexer.models.versions import Models
from indexer.search.documents import Deletion, Document
from indexer.search.entries import changes_of, regions_of
from indexer.search.index import Index, MissingIndex, Refused
from indexer.search.themes import theme_query
from indexer.servers import needing_extra
from indexer.settings import Settings

if TYPE_CHECKING:
    from indexer.search.search import Search

logger = logging.getLogger(__name__)

LONG_REBUILD = 10_000
"""From this many pictures on, a rebuild that nobody asked for takes seconds, and is announced."""
SHARE_SECONDS = 5.0
"""How long another worker's share may hold up the index's position."""
AWAITED_SECONDS = 0.5

_EVER_TAGGED = schema.pictures.c.base.is_not(None)


class SyncedIndex:
    def __init__(self, catalog: Catalog, models: Models, settings: Settings) -> None:
        self._catalog, self._models, self._settings = catalog, models, settings
        self._backend: Latest[Index] = Latest()
        self._search: Latest[Search] = Latest()
        self._is_recovered = False
        self._seen_position, self._seen_since = -1, 0.0
        self._expected: Collection[Entry] = ()

    @property
    def name(self) -> str:
        """The index's alias on OpenSearch, or "embedded"."""
        if not self._settings.opensearch_url:
            return "embedded"
        return self._settings.opensearch_index or self._catalog.server_name

    @property
    def backend(self) -> Index:
        return self._backend.get(None, self._open)

    def position(self) -> int:
        """The index holds every revision up to this one."""
        with self._catalog.reading() as connection:
            return synced.position(connection, self.name)

    def search(self, version: ModelVersion, identity: WordIdentity | None = None) -> "Search":
        from indexer.search.search import Search

        # The last process may have been killed between a commit and its sync.
        if not self._is_recovered:
            self.sync()

        identity = identity or self._models.identity()

        def opened() -> Search:
            return Search(
                self.backend,
                self._models.vectors(version),
                words=self._models.words(version),
                identity=identity,
                encoder=lambda: self._models.encoder(version.encoder),
                synced=self.position,
                regions=lambda ids: regions_of(self._catalog, self._models, version, ids),
                theme=partial(theme_query, self._catalog),
            )

        return self._search.get((version.name, identity), opened)

    def expect(self, entries: Collection[Entry]) -> None:
        """Revisions that this process has just committed, which the next copy need not decode again."""
        self._expected = entries

    def sync(self) -> None:
        """Safe to repeat and to run twice at once: the index ignores a revision older than its own."""
        try:
            if not self._is_recovered:
                self._rebuild_if_lost()
            self._catch_up()
        except MissingIndex:
            self._announce_rebuild()
            self._rebuild()
        self._is_recovered = True

    def sync_share(self) -> None:
        """As one worker among many, copy the revisions that no other has taken."""
        if not (self._is_recovered and self._settings.has_workers):
            return self.sync()
        if not (share := sync_shares.take(self._catalog, self.name)):
            return None
        try:
            for page in self._changes_since(share[0] - 1, schema.pictures.c.revision <= share[-1]):
                with self._failing_the_refused():
                    self.backend.write(page)
        except MissingIndex:
            return self.sync()
        position = sync_shares.finish(self._catalog, self.name, share)
        if position != self._seen_position or position >= share[-1]:
            self._seen_position, self._seen_since = position, monotonic()
        # An earlier share's worker has died, or has met an outage.
        return self.sync() if monotonic() - self._seen_since > SHARE_SECONDS else None

    def await_shares(self) -> None:
        """As `sync`, but leaves the workers a moment to copy what they have taken, rather than race them."""
        revision, deadline = self._catalog.state().revision, monotonic() + AWAITED_SECONDS
        if self.position() < revision:
            self.sync_share()
        while self.position() < revision and monotonic() < deadline:
            sleep(AWAITED_SECONDS / 200)
        self.sync()

    def reindex(self, progress: Progress = silent) -> int:
        if version := self._models.current():
            self._models.vectors(version).rebuild(progress)
        return self._rebuild(progress)

    def unsynced(self) -> int:
        """The number of pictures that have changed since search last heard of them."""
        position = self.position()
        with self._catalog.reading() as connection:
            return pictures.count(connection, _EVER_TAGGED, schema.pictures.c.revision > position)

    def close(self) -> None:
        self._search.clear()
        if backend := self._backend.clear():
            backend.close()

    def _open(self) -> Index:
        if not self._settings.opensearch_url:
            from indexer.search.embedded import EmbeddedIndex

            return EmbeddedIndex(self._settings.library / "search")
        with needing_extra("THEMETAG_OPENSEARCH_URL"):
            from indexer.opensearch.connection import connect
            from indexer.search.opensearch import OpenSearchIndex

        return OpenSearchIndex(connect(self._settings), self.name, self._catalog.server_name)

    def _catch_up(self) -> None:
        start, state = self._positions()
        if start >= state.revision:
            return
        for page in self._changes_since(start):
            with self._failing_the_refused():
                self.backend.write(page)
            # A job may be revising pictures as fast as they are copied, and copies its own.
            if page[-1].revision >= state.revision:
                break
            if len(page) == ROWS_A_QUERY:
                self._mark_synced(start, page[-1].revision)
        self._mark_synced(start, state.revision)

    def _rebuild_if_lost(self) -> None:
        """The index may have been deleted, or the catalog put back from a backup that is older than it."""
        indexed, (position, state) = self.backend.revision(), self._positions()
        if indexed > state.revision or (indexed == 0 and state.done > 0 and position > 0):
            self._announce_rebuild()
            if self._catalog.is_read_only:
                self._rebuild()
                return
            # If the rebuilding is killed halfway, the next sync still copies everything.
            with self._catalog.writing() as connection:
                synced.move(connection, self.name, 0)
            self.reindex()

    def _announce_rebuild(self) -> None:
        if (count := self._catalog.state().done) >= LONG_REBUILD:
            logger.warning(
                "the search index is missing or outdated: indexing %s pictures first", f"{count:,}"
            )

    def _rebuild(self, progress: Progress = silent) -> int:
        state = self._catalog.state()

        def everything() -> Iterator[Document | Deletion]:
            done = 0
            for page in self._changes_since(0):
                yield from page
                done += sum(isinstance(change, Document) for change in page)
                progress("Indexing", done, max(done, state.done))

        with self._failing_the_refused():
            self.backend.rebuild(everything())
        self._mark_synced(0, state.revision)
        return state.done

    @contextmanager
    def _failing_the_refused(self) -> Iterator[None]:
        """One picture that the index will not take must not hold up the others. `retry` offers it again."""
        try:
            yield
        except Refused as refusal:
            causes = refusal.causes
            with self._catalog.writing() as connection:
                numbers = [e.number for e in pictures.having(connection, "id", causes) if e.searchable]
                pictures.edit(connection, numbers, lambda e: replace(e, status="failed", error=causes[e.id]))

    def _positions(self) -> tuple[int, State]:
        with self._catalog.reading() as connection:
            return synced.position(connection, self.name), read_state(connection)

    def _mark_synced(self, start: int, revision: int) -> None:
        """Unless another process has since gone further, or has set the position back."""
        if self._catalog.is_read_only and self.position() >= revision:
            return
        with self._catalog.writing(durable=False, claims=[self.name]) as connection:
            if start <= synced.position(connection, self.name) < revision:
                synced.move(connection, self.name, revision)

    def _changes_since(self, revision: int, *conditions: Any) -> Iterator[list[Document | Deletion]]:
        known, self._expected = self._expected, ()
        for page in pictures.pages(
            self._catalog, _EVER_TAGGED, *conditions, order="revision", after=revision, known=known
        ):
            with self._catalog.reading() as connection:
                changes = changes_of(connection, page)
            yield changes
