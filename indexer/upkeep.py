"""How a library is doing, what has failed in it, and trying that again."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from indexer.catalog import bases, files, jobs, pace, pictures, troubles
from indexer.catalog.database import read_state
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.troubles import Trouble
from indexer.parts import Parts
from indexer.records import Failure, Status
from indexer.sync import unsynced

_FAILED = (pictures.table.c.error.is_not(None), pictures.table.c.listed)


def status(parts: Parts) -> Status:
    with parts.catalog.reading() as connection:
        state, base, backlog = read_state(connection), bases.current(connection), jobs.backlog(connection)
        failed = state.failed + len(files.failed(connection))
        paths, work = (troubles.causes(connection, kind) for kind in (Trouble.PATH, Trouble.WORK))
        rate = pace.last_minute(connection)
    counts = Status(
        library=str(parts.folder),
        pictures=state.done + state.queued + failed,
        done=state.done,
        queued=state.queued,
        failed=failed + len(paths),
        jobs=backlog,
        rate=rate,
        index=parts.index_name,
        unsynced=unsynced(parts),
        held_up=next((work[kind] for kind in work if kind in backlog), None),
    )
    if base is None:
        return counts
    changes = state.log - base.log_seen
    return replace(counts, method=base.method, encoder=base.encoder, examples=base.examples, changes=changes)


def uploads_waiting(parts: Parts) -> int:
    with parts.catalog.reading() as connection:
        return jobs.count_waiting(connection, Kind.READ, Priority.FRESH)


def failures(parts: Parts) -> list[Failure]:
    entries = [entry for page in pictures.pages(parts.catalog, *_FAILED) for entry in page]
    with parts.catalog.reading() as connection:
        present = files.of_pictures(connection, (entry.number for entry in entries))
        unread = _unread(connection)
        set_aside = [Failure(f"the {job.kind} job", str(job.error)) for job in jobs.failed(connection)]
    unreadable = [
        Failure(path, str(entry.error), entry.id)
        for entry in entries
        for path in [file.path for file in present.get(entry.number, []) if not file.error] or [entry.path]
    ]
    return unreadable + unread + set_aside


def failures_under(parts: Parts, roots: Collection[Path]) -> tuple[Failure, ...]:
    wanted = set(roots)
    return tuple(f for f in failures(parts) if wanted.intersection((Path(f.path), *Path(f.path).parents)))


def retry(parts: Parts) -> int:
    """Queue again all that has failed, and return how much that is."""
    from indexer.intake.folders import scan

    count = 0
    for page in pictures.pages(parts.catalog, *_FAILED):
        numbers = [entry.number for entry in page]
        with parts.catalog.writing() as connection:
            pictures.edit(connection, numbers, lambda entry: replace(entry, status="queued", error=None))
            jobs.enqueue(connection, Kind.READ, numbers, Priority.BACKFILL)
        count += len(page)
    with parts.catalog.writing() as connection:
        revived = jobs.revive(connection)
        unread = [Path(failure.path) for failure in _unread(connection)]
    scan(parts, unread)
    return count + revived + len(unread)


def _unread(connection: sa.Connection) -> list[Failure]:
    unseen = [Failure(path, cause) for path, cause in troubles.causes(connection, Trouble.PATH).items()]
    return unseen + [Failure(file.path, str(file.error)) for file in files.failed(connection)]
