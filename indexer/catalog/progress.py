"""The progress of long work, recorded so that every process can show it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from uuid import uuid4

import sqlalchemy as sa

from annotator.progress import Progress, silent
from indexer.catalog import schema
from indexer.catalog.database import Catalog, CatalogUnavailable
from indexer.records import Stage

table = schema.progress

WRITE_SECONDS = 1.0
"""Work that ends sooner writes nothing."""
SILENCE_SECONDS = 30.0
"""A record that is this old is that of a process that has died."""

_RECENT = sa.select(table).where(table.c.updated > sa.bindparam("since")).order_by(table.c.task)


def stages(connection: sa.Connection) -> list[Stage]:
    rows = connection.execute(_RECENT, {"since": time.time() - SILENCE_SECONDS})
    return [Stage(row.name, row.done, row.total) for row in rows]


@contextmanager
def recorded(catalog: Catalog, listener: Progress = silent) -> Iterator[Progress]:
    """Gives a listener that passes everything on. A thread writes, since the work may be in a transaction."""
    task, ended, starting = uuid4().hex, threading.Event(), threading.Lock()
    latest: Stage | None = None

    def listen(name: str, done: int, total: int | None) -> None:
        nonlocal latest
        with starting:
            is_first, latest = latest is None, Stage(name, done, total)
            if is_first and not ended.is_set():
                writer.start()
        listener(name, done, total)

    def write() -> None:
        if not ended.wait(WRITE_SECONDS):
            _replace(catalog, task, latest)
            while not ended.wait(WRITE_SECONDS):
                _replace(catalog, task, latest)
            _replace(catalog, task, None)

    writer = threading.Thread(target=write, daemon=True, name="themetag-progress")
    try:
        yield listen
    finally:
        with starting:
            ended.set()
        if writer.is_alive():
            writer.join()


def _replace(catalog: Catalog, task: str, stage: Stage | None) -> None:
    now = time.time()
    with suppress(CatalogUnavailable), catalog.writing(durable=False, claims=["progress"]) as connection:
        connection.execute(
            sa.delete(table).where((table.c.task == task) | (table.c.updated < now - SILENCE_SECONDS))
        )
        if stage:
            connection.execute(sa.insert(table).values(task=task, updated=now, **asdict(stage)))
