"""The history of corrections: what each one asked for, and what it changed on each picture."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.rows import batched, select_in
from indexer.descriptions import Corrections

KEPT_SECONDS = 30 * 24 * 3600

_requests, _steps = schema.corrections, schema.correction_steps
_APPLIED = sa.select(_steps).where(_steps.c.applied).order_by(_steps.c.correction)
_ONE_STEP = (_steps.c.correction == sa.bindparam("of"), _steps.c.picture == sa.bindparam("on"))


@dataclass(frozen=True, slots=True)
class Recorded:
    """One correction. Its pictures are its steps."""

    number: int
    made: float
    request: dict[str, Any]
    pictures: int
    changed: int
    remaining: int
    """Pictures that its job has still to correct or, once it is undone, to put back."""
    undone: bool


@dataclass(frozen=True, slots=True)
class Step:
    """A picture's decisions on the words that one correction touched."""

    correction: int
    picture: int
    before: Corrections
    after: Corrections


def begin(connection: sa.Connection, request: dict[str, Any]) -> int:
    row = {"made": time.time(), "request": request, "pictures": 0, "changed": 0, "remaining": 0}
    inserted = sa.insert(_requests).values(**row, undone=False).returning(_requests.c.number)
    return connection.execute(inserted).scalar_one()


def update(connection: sa.Connection, number: int, **values: int) -> None:
    connection.execute(sa.update(_requests).where(_requests.c.number == number).values(values))


def find(connection: sa.Connection, number: int) -> Recorded | None:
    row = connection.execute(sa.select(_requests).where(_requests.c.number == number)).first()
    return Recorded(**row._asdict()) if row else None


def last_number(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(_requests.c.number))) or 0


def latest(connection: sa.Connection, limit: int) -> list[Recorded]:
    """Newest first, without those that have changed nothing and never will."""
    query = sa.select(_requests).where(_requests.c.changed + _requests.c.remaining > 0)
    rows = connection.execute(query.order_by(_requests.c.number.desc()).limit(limit))
    return [Recorded(**row._asdict()) for row in rows]


def last_not_undone(connection: sa.Connection) -> int | None:
    return connection.scalar(sa.select(sa.func.max(_requests.c.number)).where(~_requests.c.undone))


def running(connection: sa.Connection) -> list[Recorded]:
    rows = connection.execute(
        sa.select(_requests).where(_requests.c.remaining > 0).order_by(_requests.c.number)
    )
    return [Recorded(**row._asdict()) for row in rows]


def plan(connection: sa.Connection, number: int, pictures: Sequence[int]) -> None:
    """Steps that the correction's job will apply."""
    if rows := [{"correction": number, "picture": picture, "applied": False} for picture in pictures]:
        connection.execute(sa.insert(_steps), rows)


def pictures_of(connection: sa.Connection, number: int, applied: bool, limit: int) -> list[int]:
    query = sa.select(_steps.c.picture).where(_steps.c.correction == number, _steps.c.applied == applied)
    return list(connection.scalars(query.order_by(_steps.c.picture).limit(limit)))


def count_applied(connection: sa.Connection, number: int) -> int:
    counted = sa.select(sa.func.count()).where(_steps.c.correction == number, _steps.c.applied)
    return connection.execute(counted).scalar_one()


def steps_on(connection: sa.Connection, pictures: Iterable[int]) -> dict[int, list[Step]]:
    """Each picture's applied steps, oldest first."""
    found: dict[int, list[Step]] = {}
    for row in select_in(connection, _APPLIED, _steps.c.picture, pictures):
        before, after = map(Corrections.from_json, (row.before, row.after))
        found.setdefault(row.picture, []).append(Step(row.correction, row.picture, before, after))
    return found


def write(connection: sa.Connection, steps: Sequence[Step]) -> None:
    """In the place of what was recorded or planned for the same correction and picture."""
    if steps:
        keys = [{"of": step.correction, "on": step.picture} for step in steps]
        connection.execute(sa.delete(_steps).where(*_ONE_STEP), keys)
        connection.execute(sa.insert(_steps), list(map(_row, steps)))


def drop(connection: sa.Connection, number: int, pictures: Iterable[int]) -> None:
    if keys := [{"of": number, "on": picture} for picture in pictures]:
        connection.execute(sa.delete(_steps).where(*_ONE_STEP), keys)


def drop_planned(connection: sa.Connection, number: int) -> None:
    connection.execute(sa.delete(_steps).where(_steps.c.correction == number, ~_steps.c.applied))


def prune(connection: sa.Connection) -> None:
    """Remove the corrections that are too old to undo."""
    old = (_requests.c.made < time.time() - KEPT_SECONDS, _requests.c.remaining == 0)
    if numbers := list(connection.scalars(sa.select(_requests.c.number).where(*old).limit(10))):
        connection.execute(sa.delete(_steps).where(_steps.c.correction.in_(numbers)))
        connection.execute(sa.delete(_requests).where(_requests.c.number.in_(numbers)))


def erase(connection: sa.Connection, pictures: Iterable[int]) -> None:
    """Remove these pictures' words from the history, and the corrections that were only about them."""
    has_steps = sa.exists().where(_steps.c.correction == _requests.c.number)
    for batch in batched(pictures):
        erased = sa.delete(_steps).where(_steps.c.picture.in_(batch)).returning(_steps.c.correction)
        for numbers in batched(set(connection.scalars(erased))):
            connection.execute(sa.delete(_requests).where(_requests.c.number.in_(numbers), ~has_steps))


def _row(step: Step) -> dict[str, Any]:
    decisions = {"before": step.before.to_json(), "after": step.after.to_json()}
    return {"correction": step.correction, "picture": step.picture, "applied": True, **decisions}
