"""Opens the embedded index, and takes its readers and writers to the latest commit."""

import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from annotator.arrays import Ints
from indexer.catalog.rows import batched
from indexer.search.documents import Deletion, Document, Field
from indexer.search.embedded.ledger import Ledger
from indexer.search.embedded.segment import Rows
from indexer.search.embedded.snapshot import Snapshot
from indexer.search.embedded.writing import Batch, replace_rows
from indexer.search.index import Located, Profile
from indexer.search.query import EVERYTHING, Query
from indexer.search.results import Hit, Page
from indexer.servers import Outage, Refusal

LEDGER = "ledger.sqlite"
CHANGES_A_COMMIT = 4096


class DamagedIndex(Refusal):
    def __init__(self, folder: Path, cause: Exception) -> None:
        super().__init__(
            f"the search index in {folder} cannot be read ({cause}). "
            "It is only a copy: `themetag reindex` makes it again"
        )


class EmbeddedIndex:
    """Any number of threads and processes may read and write. Readers never wait for a writer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._ledgers: dict[str, Ledger] = {}
        self._latest: dict[Ledger, Snapshot] = {}

    def write(self, changes: Iterable[Document | Deletion]) -> None:
        self._write(changes, before_epoch=0)

    def rebuild(self, changes: Iterable[Document | Deletion]) -> None:
        """Write every picture again in a new epoch, then drop those that nobody wrote in it."""
        if not self._is_sound():
            self.close()
            for path in self._folder.glob(f"{LEDGER}*"):
                path.unlink()
        with self._writing() as ledger:
            epoch = ledger.new_epoch()
        self._write(changes, epoch)
        with self._writing() as ledger:
            self._replace(ledger, ledger.drop_pictures(epoch), Batch(()).rows({}, ledger))
            # What a person has erased must be nowhere on the disk.
            snapshot = self._snapshot(ledger)
            for field in Field:
                ledger.blank_values(field, snapshot.numbers_in_use(field))
        ledger.truncate_log()

    def revision(self) -> int:
        with self._ledger("read") as ledger:
            return ledger.revision()

    def search(
        self, query: Query, limit: int, after: Hit | None = None, facets: bool = False, reverse: bool = False
    ) -> Page:
        with self._ledger("read") as ledger:
            return self._snapshot(ledger).search(query, limit, after, facets, reverse)

    def has_any(self, query: Query) -> bool:
        with self._ledger("read") as ledger:
            return self._snapshot(ledger).has_any(query)

    def totals(self, queries: Sequence[Query]) -> list[int]:
        with self._ledger("read") as ledger:
            return list(map(self._snapshot(ledger).total, queries))

    def counts(self, field: Field, among: Query = EVERYTHING) -> Mapping[str, int]:
        with self._ledger("read") as ledger:
            return self._snapshot(ledger).counts(field, among)

    def positions(self, query: Query) -> Ints:
        with self._ledger("read") as ledger:
            return self._snapshot(ledger).positions(query)

    def located(self, positions: Ints, words: Sequence[str], among: Query = EVERYTHING) -> Located:
        with self._ledger("read") as ledger:
            return self._snapshot(ledger).located(positions, words, among)

    def profiles(self, ids: Sequence[str]) -> Mapping[str, Profile]:
        with self._ledger("read") as ledger:
            return self._snapshot(ledger).profiles(ids)

    def close(self) -> None:
        with self._lock:
            for ledger in self._ledgers.values():
                ledger.close()
            self._ledgers.clear()
            self._latest.clear()

    def _write(self, changes: Iterable[Document | Deletion], before_epoch: int) -> None:
        for batch in map(Batch, batched(changes, CHANGES_A_COMMIT)):
            with self._writing() as ledger:
                if pictures := ledger.accept(batch.revisions, before_epoch):
                    self._replace(ledger, pictures.values(), batch.rows(pictures, ledger))

    def _replace(self, ledger: Ledger, pictures: Collection[int], rows: Rows) -> None:
        replace_rows(self._folder, ledger, self._snapshot(ledger), pictures, rows)

    def _snapshot(self, ledger: Ledger) -> Snapshot:
        while True:
            state, latest = ledger.segments(), self._latest.get(ledger)
            if latest is not None and latest.state == state:
                return latest
            try:
                latest = self._latest[ledger] = Snapshot(self._folder, ledger, state, latest)
                return latest
            except (FileNotFoundError, ValueError, KeyError) as error:
                # A writer may have merged the segment away since the ledger was read.
                if ledger.segments() == state:
                    raise DamagedIndex(self._folder, error) from error

    def _is_sound(self) -> bool:
        try:
            with self._ledger("read") as ledger:
                self._latest.clear()
                self._snapshot(ledger)
                return ledger.is_sound()
        except DamagedIndex:
            return False

    @contextmanager
    def _writing(self) -> Iterator[Ledger]:
        with self._ledger("write") as ledger, ledger.transaction():
            yield ledger

    @contextmanager
    def _ledger(self, purpose: Literal["read", "write"]) -> Iterator[Ledger]:
        """Readers have a connection of their own, which sees only what is committed."""
        try:
            with self._lock:
                if purpose not in self._ledgers:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    self._ledgers[purpose] = Ledger(self._folder / LEDGER)
                ledger = self._ledgers[purpose]
            yield ledger
        except Outage:
            raise
        except (sqlite3.OperationalError, OSError) as error:
            raise Outage(
                f"the search index in {self._folder} cannot be used ({error}): "
                "check that the disk has room and that the folder may be written to"
            ) from error
        except sqlite3.DatabaseError as error:
            raise DamagedIndex(self._folder, error) from error
