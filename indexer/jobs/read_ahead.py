"""Keeping every core busy in `add`: one thread reads pictures while the caller's scans, loads and tags."""

import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import sqlalchemy as sa

from annotator.progress import Progress
from indexer.catalog import jobs
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.jobs.leases import reclaim
from indexer.jobs.runner import Runner
from indexer.models.versions import Models

AHEAD = 128
"""The scan waits while more pictures than this are hashed but not read."""

_READ = (Kind.READ,)
_OTHERS = tuple(kind for kind in Kind if kind not in _READ)


@contextmanager
def read_ahead(
    catalog: Catalog, models: Models, runner: Runner, progress: Progress
) -> Iterator[Callable[[], None]]:
    """Gives the function that the scan calls after each batch. Ends when the backfill is searchable."""

    def holds(condition: Callable[[sa.Connection], bool]) -> bool:
        with catalog.reading() as connection:
            return condition(connection)

    def help_while(condition: Callable[[sa.Connection], bool]) -> None:
        runner.work_until(
            lambda: reader.done() or not holds(condition), Priority.BACKFILL, _OTHERS, progress=progress
        )
        if reader.done():
            reader.result()

    models.encoder_in_use(progress)  # Opened here, so that a first download shows its progress.
    # A picture that may kill the process is tried with nothing beside it to share the blame.
    reclaim(catalog)
    runner.work_until(lambda: not holds(_has_suspects), Priority.BACKFILL, progress=progress)
    with in_background(runner, Priority.BACKFILL, _READ) as reader:
        yield lambda: help_while(lambda connection: jobs.more_than(connection, Kind.READ, AHEAD))
        help_while(lambda connection: jobs.any_left(connection, Priority.BACKFILL))


@contextmanager
def in_background(runner: Runner, up_to: int, kinds: Collection[Kind]) -> Iterator[Future[None]]:
    """A thread runs these jobs until the block ends. If it has failed, that is raised then."""
    stop = threading.Event()
    with ThreadPoolExecutor(1, "themetag-jobs") as pool:
        worker = pool.submit(runner.work_until, stop.is_set, up_to, kinds)
        try:
            yield worker
        finally:
            stop.set()
            runner.wake()
    worker.result()


def _has_suspects(connection: sa.Connection) -> bool:
    return any(
        job.attempts for job in jobs.next_batch(connection, Priority.BACKFILL, (Kind.READ, Kind.COMPARE))
    )
