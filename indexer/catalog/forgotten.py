"""What people had said of the pictures that were forgotten, for as long as that can be undone."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import sqlalchemy as sa

from indexer.catalog import jobs, pictures, schema
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import NO_ANNOTATION, Entry
from indexer.catalog.rows import delete_in, select_in
from indexer.descriptions import NO_FACTS, Corrections, Description, Facts

table = schema.forgotten

KEPT_DAYS = 30
KEPT_SECONDS = KEPT_DAYS * 24 * 3600

_ALL = sa.select(table)


@dataclass(frozen=True, slots=True)
class Stash:
    picture: int
    since: float
    work: Mapping[str, Any] | None
    """None once it is erased."""
    folder: str | None = None
    """The folder with which the picture was forgotten, if it was not named itself."""
    was_gone: bool = False
    """It had left that folder by then."""

    def onto(self, entry: Entry) -> Entry:
        work = self.work or {}
        return replace(
            entry,
            attributes=work.get("attributes") or {},
            keywords=Description.from_json(work.get("keywords")),
            facts=Facts.from_json(work.get("facts")),
            labels=Description.from_json(work.get("labels")),
            corrections=Corrections.from_json(work.get("corrections")),
        )


def work_of(entry: Entry) -> dict[str, Any]:
    parts = {name: getattr(entry, name).to_json() for name in ("keywords", "facts", "labels", "corrections")}
    return {"attributes": dict(entry.attributes), **parts}


def tombstone(entry: Entry) -> Entry:
    """Only the ID, the ref, the paths, and enough to know the picture's bytes again."""
    return replace(
        entry,
        forgotten=True,
        upload=None,
        attributes={},
        error=None,
        keywords=Description(),
        facts=NO_FACTS,
        labels=Description(),
        corrections=Corrections(),
        annotation=NO_ANNOTATION,
        scores=None,
        encoded=None,
    )


def keep(connection: sa.Connection, stashes: Sequence[Stash]) -> None:
    drop(connection, (stash.picture for stash in stashes))
    if stashes:
        connection.execute(sa.insert(table), list(map(asdict, stashes)))


def drop(connection: sa.Connection, numbers: Iterable[int]) -> None:
    delete_in(connection, table.c.picture, numbers)


def load(connection: sa.Connection, numbers: Iterable[int]) -> dict[int, Stash]:
    return {
        row.picture: Stash(**row._asdict()) for row in select_in(connection, _ALL, table.c.picture, numbers)
    }


def numbers(connection: sa.Connection) -> set[int]:
    """Of the forgotten pictures that have or had a file."""
    return set(connection.scalars(sa.select(table.c.picture)))


def undoable(connection: sa.Connection, limit: int | None = None) -> list[Stash]:
    """Newest first."""
    query = _ALL.where(table.c.work.is_not(None)).order_by(table.c.since.desc(), table.c.picture).limit(limit)
    return [Stash(**row._asdict()) for row in connection.execute(query)]


def expired(connection: sa.Connection, limit: int) -> list[int]:
    old = (table.c.work.is_not(None), table.c.since < time.time() - KEPT_SECONDS)
    return list(connection.scalars(sa.select(table.c.picture).where(*old).limit(limit)))


def bring_back(connection: sa.Connection, numbers: Iterable[int]) -> list[Entry]:
    """Those of the pictures that are forgotten, with their work unless that has been erased."""
    numbers = [number for number, entry in pictures.load(connection, numbers).items() if entry.forgotten]
    stashes = load(connection, numbers)

    def revived(entry: Entry) -> Entry:
        entry = replace(entry, forgotten=False, status="queued")
        return stashes[entry.number].onto(entry) if entry.number in stashes else entry

    entries = pictures.edit(connection, numbers, revived)
    drop(connection, stashes)
    jobs.enqueue(
        connection, Kind.READ, (entry.number for entry in entries if entry.listed), Priority.BACKFILL
    )
    return entries
