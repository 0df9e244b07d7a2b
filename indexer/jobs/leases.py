"""Holding jobs while they run, and taking them back from a worker that has died."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from indexer.catalog import jobs
from indexer.catalog.database import Catalog, CatalogUnavailable
from indexer.catalog.jobs import LEASE_SECONDS, LONG, Job, Kind

logger = logging.getLogger(__name__)

RETRY_SECONDS = 0.5


class Lease:
    """A death elsewhere shows when the lease runs out; on this machine, at once, by a freed lock."""

    def __init__(self, catalog: Catalog) -> None:
        from filelock import FileLock  # A search imports this module, and takes no lease.

        self.name = uuid4().hex
        self._catalog = catalog
        self._lock = FileLock(_lock_file(catalog, self.name), thread_local=False)
        self._ended = threading.Event()
        self._batch: list[Job] = []

    def take(self, up_to: int, kinds: Collection[Kind]) -> list[Job]:
        self._lock.acquire()
        # Two workers must not both find that no long job is running.
        claims = ["long jobs"] if set(kinds).intersection(LONG) else []
        with self._catalog.writing(durable=False, claims=claims) as connection:
            self._batch = jobs.next_batch(connection, up_to, kinds, lock=True)
            if self._batch:
                jobs.lease(connection, self._batch, self.name)
        threading.Thread(target=self._keep_alive, daemon=True).start()
        return self._batch

    def close(self) -> None:
        self._ended.set()
        if self._is_settled():
            self._unlock()
        else:
            # For the next process, if this one ends first. An empty file fits even on a full disk.
            with suppress(OSError):
                _excuse(self._catalog, self.name).touch()
            threading.Thread(target=self._give_back, daemon=True).start()

    def _is_settled(self) -> bool:
        with suppress(CatalogUnavailable), self._catalog.reading() as connection:
            return self.name not in jobs.leases(connection)
        return False

    def _give_back(self) -> None:
        """The catalog failed before it heard how the jobs ended, which must not cost them an attempt."""
        while True:
            with suppress(CatalogUnavailable):
                with self._catalog.writing() as connection:
                    jobs.give_back(connection, self._batch, self.name)
                return self._unlock()
            time.sleep(RETRY_SECONDS)

    def _unlock(self) -> None:
        self._lock.release()
        _remove_files(self._catalog, self.name)

    def _keep_alive(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 4):
            try:
                with self._catalog.writing(claims=()) as connection:
                    jobs.renew(connection, self.name)
            except CatalogUnavailable as error:
                logger.warning("a lease was not renewed: %s", error)


def reclaim(catalog: Catalog) -> None:
    """Put back the jobs of dead workers, each with one attempt spent unless the catalog was at fault."""
    with catalog.reading() as connection:
        leases = jobs.leases(connection)
    for name, expires in leases.items():
        lock_file = _lock_file(catalog, name)
        if _is_free(lock_file) if lock_file.exists() else expires < time.time():
            with catalog.writing() as connection:
                jobs.release(connection, name, blameless=_excuse(catalog, name).exists())
            _remove_files(catalog, name)


def _lock_file(catalog: Catalog, name: str) -> Path:
    return catalog.folder / "leases" / name


def _excuse(catalog: Catalog, name: str) -> Path:
    return _lock_file(catalog, name).with_suffix(".blameless")


def _remove_files(catalog: Catalog, name: str) -> None:
    for path in (_lock_file(catalog, name), _excuse(catalog, name)):
        path.unlink(missing_ok=True)


def _is_free(lock_file: Path) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(lock_file, blocking=False):
            return True
    except Timeout:
        return False
