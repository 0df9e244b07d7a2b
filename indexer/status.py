"""How a library is doing, what has failed in it, and trying that again."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from indexer.catalog import files, incidents, jobs, pictures, throughput, versions
from indexer.catalog.database import Catalog, read_state
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import Kind, Priority
from indexer.records import Failure, Status
from indexer.search.sync import SyncedIndex

_FAILED = (pictures.table.c.error.is_not(None), pictures.table.c.listed)


def status(catalog: Catalog, index: SyncedIndex) -> Status:
    with catalog.reading() as connection:
        state, version, backlog = (
            read_state(connection),
            versions.current(connection),
            jobs.backlog(connection),
        )
        failed = state.failed + len(files.failed(connection))
        paths, work = (incidents.causes(connection, kind) for kind in (Incident.PATH, Incident.WORK))
        rate = throughput.last_minute(connection)
    counts = Status(
        library=str(catalog.folder),
        pictures=state.done + state.queued + failed,
        done=state.done,
        queued=state.queued,
        failed=failed + len(paths),
        jobs=backlog,
        rate=rate,
        index=index.name,
        unsynced=index.unsynced(),
        held_up=next((work[kind] for kind in work if kind in backlog), None),
    )
    if version is None:
        return counts
    changes = state.log - version.log_seen
    return replace(
        counts, method=version.method, encoder=version.encoder, examples=version.examples, changes=changes
    )


def uploads_waiting(catalog: Catalog) -> int:
    with catalog.reading() as connection:
        return jobs.count_waiting(connection, Kind.READ, Priority.FRESH)


def failures(catalog: Catalog) -> list[Failure]:
    entries = [entry for page in pictures.pages(catalog, *_FAILED) for entry in page]
    with catalog.reading() as connection:
        present = files.of_pictures(connection, (entry.number for entry in entries))
        unread = _unread(connection)
        set_aside = [Failure(f"the {job.kind} job", str(job.error)) for job in jobs.failed(connection)]
    unreadable = [
        Failure(path, str(entry.error), entry.id)
        for entry in entries
        for path in [file.path for file in present.get(entry.number, []) if not file.error] or [entry.path]
    ]
    return unreadable + unread + set_aside


def failures_under(catalog: Catalog, roots: Collection[Path]) -> tuple[Failure, ...]:
    wanted = set(roots)
    return tuple(f for f in failures(catalog) if wanted.intersection((Path(f.path), *Path(f.path).parents)))


def retry(catalog: Catalog) -> int:
    """Queue again all that has failed, and return how much that is."""
    from indexer.ingest.folders import scan

    count = 0
    for page in pictures.pages(catalog, *_FAILED):
        numbers = [entry.number for entry in page]
        with catalog.writing() as connection:
            pictures.edit(connection, numbers, lambda entry: replace(entry, status="queued", error=None))
            jobs.enqueue(connection, Kind.READ, numbers, Priority.BACKFILL)
        count += len(page)
    with catalog.writing() as connection:
        revived = jobs.revive(connection)
        unread = [Path(failure.path) for failure in _unread(connection)]
    scan(catalog, unread)
    return count + revived + len(unread)


def _unread(connection: sa.Connection) -> list[Failure]:
    unseen = [Failure(path, cause) for path, cause in incidents.causes(connection, Incident.PATH).items()]
    return unseen + [Failure(file.path, str(file.error)) for file in files.failed(connection)]
