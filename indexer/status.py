"""How a library is doing, what has failed in it, and trying that again."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from indexer.catalog import asides, files, history, incidents, jobs, pictures, progress, throughput, versions
from indexer.catalog.database import Catalog, read_state
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.rows import ROWS_A_QUERY, select_in
from indexer.lookup import Name
from indexer.models.retagging import BLOCK
from indexer.records import Failure, Notice, Stage, Status
from indexer.search.documents import plain
from indexer.search.sync import SyncedIndex

_FAILED = (pictures.table.c.error.is_not(None), pictures.table.c.listed)
_READABLE = sa.select(pictures.table.c.id, pictures.table.c.path).where(~_FAILED[0], _FAILED[1])
_NOTICED = (Incident.FOLDER, Incident.METADATA, Incident.UPLOAD)
_AWAY = "the folder is not there, or is empty: plug in its drive. Its pictures stay meanwhile"
_LONGEST_NAME = 255
_SWEEPS = {Kind.REWORD: ("Carrying changed words to search", ROWS_A_QUERY), Kind.RETAG: ("Retagging", BLOCK)}
"""The jobs that go through the whole library, each with its pictures to a job."""


def status(catalog: Catalog, index: SyncedIndex) -> Status:
    damage = catalog.damage()
    with catalog.reading() as connection:
        state, version, backlog = (
            read_state(connection),
            versions.current(connection),
            jobs.backlog(connection),
        )
        failed = state.failed + len(files.failed(connection))
        paths, work = (incidents.causes(connection, kind) for kind in (Incident.PATH, Incident.WORK))
        rate = throughput.last_minute(connection)
        stages = [*progress.stages(connection), *_stages_of_jobs(connection, backlog)]
        noticed = len(_notices(connection))
        kept_aside = asides.count_doubtful(connection)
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
        progress=tuple(stages),
        incidents=noticed,
        revision=state.revision,
        damage=damage,
        kept_aside=kept_aside,
    )
    if version is None:
        return counts
    changes = state.log - version.log_seen
    return replace(
        counts, method=version.method, encoder=version.encoder, examples=version.examples, changes=changes
    )


def _stages_of_jobs(connection: sa.Connection, backlog: Mapping[str, int]) -> Iterator[Stage]:
    for each in history.running(connection) if Kind.CORRECT in backlog else ():
        yield Stage("Undoing" if each.undone else "Correcting", each.pictures - each.remaining, each.pictures)
    for kind, (name, block) in _SWEEPS.items():
        if kind in backlog:
            total = pictures.last_number(connection)
            yield Stage(name, max(0, total - block * backlog[kind]), total)


def notices(catalog: Catalog) -> list[Notice]:
    with catalog.reading() as connection:
        return _notices(connection)


def _notices(connection: sa.Connection) -> list[Notice]:
    if not incidents.count(connection, _NOTICED):
        return []
    folders, metadata, uploads = (incidents.causes(connection, kind) for kind in _NOTICED)
    # A picture that cannot be read at all is among the failures.
    readable = select_in(connection, _READABLE, pictures.table.c.id, metadata)
    damaged = {row.path: metadata[row.id] for row in readable}
    return [
        Notice(kind.value, path, cause)
        for kind, causes in zip(_NOTICED, (folders, damaged, uploads), strict=True)
        for path, cause in causes.items()
    ]


def dismiss_notices(catalog: Catalog) -> None:
    with catalog.writing() as connection:
        incidents.clear_all(connection, _NOTICED)


def note_refused_upload(catalog: Catalog, name: str, cause: str) -> None:
    with catalog.writing(durable=False) as connection:
        incidents.settle(connection, Incident.UPLOAD, {plain(name[:_LONGEST_NAME]): plain(cause)})


def note_folders(catalog: Catalog, scanned: Iterable[Path], away: Iterable[Name]) -> None:
    """After a scan. A folder that never held a picture is not missed."""
    missed = {str(folder): _AWAY for folder in away if next(iter(files.under(catalog, Path(folder))), None)}
    with catalog.reading() as connection:
        known = incidents.causes(connection, Incident.FOLDER)
    back = {folder: "" for root in scanned for folder in known if Path(folder).is_relative_to(root)}
    if any(known.get(folder, "") != cause for folder, cause in (back | missed).items()):
        with catalog.writing() as connection:
            incidents.settle(connection, Incident.FOLDER, back | missed)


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
