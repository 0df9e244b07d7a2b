"""When the UPKEEP job is due, and the erasures that it has still to follow through."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from indexer.catalog import jobs, schema
from indexer.catalog.database import State, read_state
from indexer.catalog.forgotten import KEPT_SECONDS
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.rows import batched, delete_in, select_in

table, _erasures, _forgotten = schema.upkeep, schema.erasures, schema.forgotten.c

SMALL = 2000
"""A library of up to this many pictures does its upkeep at once: it takes a moment."""

_PAUSE_SECONDS, _SECONDS_A_PICTURE = 600, 0.01
_DAY = 24 * 3600
_ERASURES = sa.select(_erasures)
_NOW = sa.select(
    table,
    sa.exists().select_from(_erasures).label("erased"),
    sa.select(sa.func.min(_forgotten.since))
    .where(_forgotten.work.is_not(None))
    .scalar_subquery()
    .label("oldest"),
)


@dataclass(frozen=True, slots=True)
class Erasure:
    picture: int
    words: list[str]
    is_asked_for: bool
    log: int
    """A model that was trained up to this position no longer holds the picture."""
    has_asked: bool
    """A training without it has been queued."""


def priority_due(connection: sa.Connection, state: State) -> Priority | None:
    row, now = connection.execute(_NOW).one(), time.time()
    has_expired = row.oldest is not None and row.oldest < now - KEPT_SECONDS
    if now < row.due or not (row.erased or has_expired or row.revision != state.revision):
        return None
    # It waits for the training that it has asked for, and for the retagging after it.
    if row.erased and any(not job.error for job in jobs.of_kind(connection, Kind.LEARN)):
        return None
    return Priority.OVERDUE if 0 < row.due < now - _DAY and not row.erased else Priority.UPKEEP


def wants_snapshot(connection: sa.Connection) -> bool:
    """For a process that has changed something and is about to end."""
    return _size(read_state(connection)) <= SMALL or time.time() >= connection.execute(_NOW).one().due


def last_snapshot(connection: sa.Connection) -> tuple[int, str]:
    """The catalog's revision then, and a digest of what it said of the library as a whole."""
    revision, digest = connection.execute(sa.select(table.c.revision, table.c.digest)).one()
    return revision, digest


def note_snapshot(connection: sa.Connection, state: State, digest: str) -> None:
    connection.execute(sa.update(table).values(revision=state.revision, digest=digest))
    pause(connection)


def pause(connection: sa.Connection) -> None:
    """It grows with the library, so that upkeep takes about a hundredth of the time."""
    due = time.time() + _PAUSE_SECONDS + _SECONDS_A_PICTURE * _size(read_state(connection))
    is_urgent = sa.and_(table.c.due == 0, sa.exists().select_from(_erasures))
    connection.execute(sa.update(table).where(~is_urgent).values(due=due))


def is_check_due(connection: sa.Connection) -> bool:
    return connection.execute(sa.select(table.c.checked)).scalar_one() < time.time() - _DAY


def note_check(connection: sa.Connection) -> None:
    connection.execute(sa.update(table).values(checked=time.time()))


def note_erasures(connection: sa.Connection, words: Mapping[int, Sequence[str]], is_asked_for: bool) -> None:
    if not words:
        return
    state = read_state(connection)
    same = {"is_asked_for": is_asked_for, "log": state.log, "has_asked": False}
    earlier = {row.picture: row.words for row in select_in(connection, _ERASURES, _erasures.c.picture, words)}
    drop_erasures(connection, earlier)
    rows = [{"picture": n, "words": [*earlier.get(n, ()), *each], **same} for n, each in words.items()]
    connection.execute(sa.insert(_erasures), rows)
    if is_asked_for or _size(state) <= SMALL:
        connection.execute(sa.update(table).values(due=0))


def erasures(connection: sa.Connection) -> list[Erasure]:
    return [Erasure(**row._asdict()) for row in connection.execute(_ERASURES)]


def note_training(connection: sa.Connection, pictures: Iterable[int]) -> None:
    for batch in batched(pictures):
        connection.execute(sa.update(_erasures).where(_erasures.c.picture.in_(batch)).values(has_asked=True))


def drop_erasures(connection: sa.Connection, pictures: Iterable[int]) -> None:
    delete_in(connection, _erasures.c.picture, pictures)


def _size(state: State) -> int:
    return state.done + state.queued + state.failed
