"""The job table: the only record of work that is still to do."""

import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum, auto
from functools import cache
from typing import Any

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.rows import batched, select_in

table = schema.jobs

LEASE_SECONDS = 60.0


class Kind(StrEnum):
    COMPARE = "compare"
    """Decide whether a rewritten file still shows its picture."""
    READ = "read"
    """Take a picture's keywords from its files, and its features and thumbnail if its bytes are new."""
    REREAD = "reread"
    """After an upgrade, queue the reading of a block of pictures, as far as their files are within reach."""
    REGIONS = "regions"
    """Encode the regions of a picture that has features without them, and tag it again."""
    OCR = "ocr"
    """Read the text in a picture."""
    OCR_SURVEY = "ocr_survey"
    """After an upgrade, queue OCR for those of a block of pictures that are worth it."""
    TAG = "tag"
    SPREAD = "spread"
    """Queue the neighbours of a picture of which people have said something new, or tag them at once."""
    CORRECT = "correct"
    """Apply or undo a correction of many pictures."""
    REWORD = "reword"
    """Carry a change of the word list to a block of pictures."""
    RETAG = "retag"
    """Bring a block of pictures up to the current version."""
    LEARN = "learn"
    """Train a new model version."""
    VECTORS = "vectors"
    """Rebuild the vector file."""
    UPKEEP = "upkeep"
    """Take a snapshot of people's work, and remove the last traces of pictures that were erased."""


class Subject(Enum):
    """What the number in a job's `subject` counts."""

    PICTURE = auto()
    FILE = auto()
    BLOCK = auto()
    """A run of pictures, by the first number in it."""
    CORRECTION = auto()
    REQUEST = auto()
    """A person's request, or AUTOMATIC."""


SUBJECTS = {
    Kind.COMPARE: Subject.FILE,
    Kind.READ: Subject.PICTURE,
    Kind.REREAD: Subject.BLOCK,
    Kind.REGIONS: Subject.PICTURE,
    Kind.OCR: Subject.PICTURE,
    Kind.OCR_SURVEY: Subject.BLOCK,
    Kind.TAG: Subject.PICTURE,
    Kind.SPREAD: Subject.PICTURE,
    Kind.CORRECT: Subject.CORRECTION,
    Kind.REWORD: Subject.BLOCK,
    Kind.RETAG: Subject.BLOCK,
    Kind.LEARN: Subject.REQUEST,
    Kind.VECTORS: Subject.REQUEST,
    Kind.UPKEEP: Subject.REQUEST,
}
AUTOMATIC = 0
"""The request of a job that the library has queued by itself."""


class Priority(IntEnum):
    """Lower goes first. A job's follow-up may have a priority next to these: see the functions below."""

    FRESH = 10
    """An upload or a correction, which somebody is waiting for."""
    CORRECT = 15
    NEIGHBOURS = 20
    INTERACTIVE = 29
    """A bound: all that a person who has made a correction waits for."""
    OVERDUE = 30
    """Upkeep that must not wait for the end of a long import."""
    REWORD = 35
    COMPARE = 39
    """Ahead of the reading of the same files."""
    BACKFILL = 40
    LEARN = 50
    """After the backfill, so that an import ends with one training and one round of retagging."""
    RETAG = 60
    UPKEEP = 65
    OCR = 70
    ANY = 100
    """A bound: all that a command waits for."""
    BACKGROUND = 110
    """Catching up, which is left to `serve`, the workers and `learn`."""


def just_before(priority: int) -> int:
    """For a follow-up that goes ahead of the remaining jobs of this priority."""
    return priority - 1


def just_after(priority: int) -> int:
    """For a follow-up that waits for the remaining jobs of this priority."""
    return priority + 1


def more_urgent_than(priority: int) -> int:
    """A bound that leaves out this priority and its follow-ups."""
    return just_before(just_before(priority))


def spread_priority(is_awaited: bool) -> Priority:
    return Priority.NEIGHBOURS if is_awaited else Priority.RETAG


LONG = (Kind.LEARN, Kind.VECTORS, Kind.UPKEEP)
"""Of these only one runs at a time, in all the workers together."""

_WAITING = sa.and_(table.c.lease.is_(None), table.c.error.is_(None))
_LEASED = sa.select(table).where(table.c.lease.is_not(None))
_LEASES = (
    sa.select(table.c.lease, sa.func.min(table.c.expires))
    .where(table.c.lease.is_not(None))
    .group_by(table.c.lease)
)
_LONG_AT_WORK = sa.select(table.c.kind).where(
    table.c.lease.is_not(None), table.c.kind.in_([kind.value for kind in LONG])
)
_OF_KIND = sa.select(table).where(table.c.kind == sa.bindparam("kind"))


@dataclass(frozen=True, slots=True)
class Job:
    number: int
    kind: str
    subject: int
    priority: int
    request: dict[str, Any] | None
    attempts: int
    """Earlier tries that ended in a crash."""
    again: bool
    """It was queued once more while it ran, so its result is out of date."""
    lease: str | None
    expires: float | None
    error: str | None
    """Why it was set aside."""

    @property
    def subject_type(self) -> Subject:
        return SUBJECTS[Kind(self.kind)]


def enqueue(
    connection: sa.Connection,
    kind: Kind,
    subjects: Iterable[int],
    priority: int,
    request: dict[str, Any] | None = None,
) -> None:
    """There is one job of a kind for a subject: queuing it again can only make it sooner."""
    fresh = {"kind": kind.value, "priority": int(priority), "request": request, "attempts": 0, "again": False}
    for batch in batched(dict.fromkeys(subjects)):
        these = sa.and_(table.c.kind == kind.value, table.c.subject.in_(batch))
        connection.execute(sa.delete(table).where(these, table.c.error.is_not(None)))
        sooner = sa.case((table.c.priority > int(priority), int(priority)), else_=table.c.priority)
        again = sa.update(table).where(these).values(priority=sooner, again=table.c.lease.is_not(None))
        queued = set(connection.scalars(again.returning(table.c.subject)))
        if rows := [fresh | {"subject": subject} for subject in batch if subject not in queued]:
            connection.execute(sa.insert(table), rows)


def next_batch(
    connection: sa.Connection, up_to: int, kinds: Collection[Kind], lock: bool = False
) -> list[Job]:
    """The most urgent job, and others like it. One that was in a crash goes alone, to find the culprit.

    With `lock`, they are held to the end of the transaction, and those that another holds are passed over.
    """
    busy = set(connection.scalars(_LONG_AT_WORK))
    waiting = _jobs(connection, _most_urgent(int(up_to), lock, *(kind for kind in kinds if kind not in busy)))
    if not waiting or waiting[0].attempts:
        return waiting[:1]
    first = waiting[0]
    alike = [
        job for job in waiting if (job.kind, job.priority, job.attempts) == (first.kind, first.priority, 0)
    ]
    return alike[: _batch_sizes().get(Kind(first.kind), 1)]


@cache
def _most_urgent(up_to: int, lock: bool, *kinds: Kind) -> sa.Select[Any]:
    # A million READ jobs may be waiting. Whoever takes those walks the index of waiting jobs and stops
    # early; anybody else goes by kind. An expression keeps SQLite from choosing the other index.
    kind: sa.ColumnElement[str] = table.c.kind
    priority: sa.ColumnElement[int] = table.c.priority
    if Kind.READ in kinds:
        kind += ""
    else:
        priority += 0
    query = sa.select(table).where(_WAITING, priority <= up_to, kind.in_([each.value for each in kinds]))
    query = query.with_for_update(skip_locked=True) if lock else query
    return query.order_by(priority, table.c.number).limit(max(_batch_sizes().values()))


@cache
def _batch_sizes() -> dict[Kind, int]:
    from joblib import cpu_count

    # A fresh upload waits for one batch, and each batch ends with some cores idle.
    decoded = min(128, max(32, 8 * cpu_count()))
    return {Kind.COMPARE: decoded, Kind.READ: decoded, Kind.TAG: 256, Kind.SPREAD: 16, Kind.REGIONS: 8}


def lease(connection: sa.Connection, batch: Iterable[Job], name: str) -> None:
    """The attempt is counted now, because a job that kills its worker cannot be counted afterwards."""
    these = sa.update(table).where(table.c.number.in_([job.number for job in batch]))
    expires = time.time() + LEASE_SECONDS
    connection.execute(these.values(lease=name, expires=expires, again=False, attempts=table.c.attempts + 1))


def renew(connection: sa.Connection, name: str) -> None:
    connection.execute(
        sa.update(table).where(table.c.lease == name).values(expires=time.time() + LEASE_SECONDS)
    )


def finish(connection: sa.Connection, name: str) -> None:
    connection.execute(sa.delete(table).where(table.c.lease == name, ~table.c.again))
    connection.execute(sa.update(table).where(table.c.lease == name).values(lease=None, attempts=0))


def release(connection: sa.Connection, name: str, blameless: bool) -> None:
    """Put leased jobs back. An outage or an interruption is not their fault, and costs them no attempt."""
    attempts = table.c.attempts - int(blameless)
    connection.execute(sa.update(table).where(table.c.lease == name).values(lease=None, attempts=attempts))


def give_back(connection: sa.Connection, batch: Iterable[Job], name: str) -> None:
    """A blameless release that comes late, when another machine may have taken the worker for dead."""
    release(connection, name, blameless=False)
    for job in batch:
        blamed = (table.c.number == job.number, table.c.lease.is_(None), table.c.attempts == job.attempts + 1)
        connection.execute(sa.update(table).where(*blamed).values(attempts=job.attempts))


def set_aside(connection: sa.Connection, name: str, error: str) -> None:
    connection.execute(sa.update(table).where(table.c.lease == name).values(lease=None, error=error))


def revive(connection: sa.Connection) -> int:
    revived = sa.update(table).where(table.c.error.is_not(None)).values(error=None, attempts=0)
    return connection.execute(revived).rowcount


def cancel(connection: sa.Connection, kind: Kind, subject: int) -> None:
    """Unless it is running."""
    it = (table.c.kind == kind.value, table.c.subject == subject, table.c.lease.is_(None))
    connection.execute(sa.delete(table).where(*it))


def drop(connection: sa.Connection, kind: Kind, subjects: Iterable[int]) -> None:
    connection.execute(
        sa.delete(table).where(table.c.kind == kind.value, table.c.subject.in_(list(subjects)))
    )


def cancel_waiting(connection: sa.Connection, kind: Kind, priority: int) -> None:
    connection.execute(
        sa.delete(table).where(table.c.kind == kind.value, table.c.priority == int(priority), _WAITING)
    )


def of_kind(connection: sa.Connection, kind: Kind) -> list[Job]:
    return _jobs(connection, _OF_KIND, kind=kind.value)


def queued_among(connection: sa.Connection, kind: Kind, subjects: Iterable[int]) -> set[int]:
    query = sa.select(table.c.subject).where(table.c.kind == kind.value)
    return {row.subject for row in select_in(connection, query, table.c.subject, subjects)}


def leased(connection: sa.Connection) -> list[Job]:
    return _jobs(connection, _LEASED)


def leases(connection: sa.Connection) -> dict[str, float]:
    """When each runs out."""
    return {row[0]: row[1] for row in connection.execute(_LEASES)}


def failed(connection: sa.Connection) -> list[Job]:
    return _jobs(connection, sa.select(table).where(table.c.error.is_not(None)))


def any_left(connection: sa.Connection, up_to: int) -> bool:
    waiting = sa.select(table.c.number).where(_WAITING, table.c.priority <= int(up_to)).limit(1)
    return any(job.priority <= up_to for job in leased(connection)) or connection.scalar(waiting) is not None


def more_than(connection: sa.Connection, kind: Kind, count: int) -> bool:
    query = sa.select(table.c.subject).where(
        table.c.kind == kind.value, table.c.priority <= int(Priority.BACKFILL)
    )
    return connection.scalar(query.offset(count).limit(1)) is not None


def count_waiting(connection: sa.Connection, kind: Kind, up_to: int) -> int:
    # The kind is an expression for the same reason as in `_most_urgent`.
    wanted = (_WAITING, table.c.priority <= int(up_to), table.c.kind + "" == kind.value)
    return connection.execute(sa.select(sa.func.count()).where(*wanted)).scalar_one()


def backlog(connection: sa.Connection) -> dict[str, int]:
    # With no condition the index alone answers, which matters with a million jobs waiting.
    every = connection.execute(sa.select(table.c.kind, sa.func.count()).group_by(table.c.kind))
    counts = Counter({kind: count for kind, count in every})  # noqa: C416
    return dict(counts - Counter(job.kind for job in failed(connection)))


def _jobs(connection: sa.Connection, query: sa.Select[Any], **parameters: str) -> list[Job]:
    return [Job(**row._asdict()) for row in connection.execute(query, parameters)]
