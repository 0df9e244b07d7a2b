"""Incidents: failures of no one picture, file or job, recorded so that every process can report them."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.rows import batched

table = schema.incidents

_OF_KIND = sa.select(table).where(table.c.kind == sa.bindparam("kind")).order_by(table.c.subject)
_CLEAR = sa.delete(table).where(
    table.c.kind == sa.bindparam("kind"), table.c.subject.in_(sa.bindparam("subjects"))
)


class Incident(StrEnum):
    PATH = "path"
    """A scan could not look at it: a folder that may not be read, or a link to nothing."""
    WORK = "work"
    """Jobs are held up, and will be tried again. The subject is their kind."""


def causes(connection: sa.Connection, kind: Incident) -> dict[str, str]:
    """By subject."""
    return {row.subject: row.cause for row in connection.execute(_OF_KIND, {"kind": kind.value})}


def note(connection: sa.Connection, kind: Incident, causes: Mapping[str, str]) -> None:
    clear(connection, kind, causes)
    if rows := [{"kind": kind.value, "subject": subject, "cause": causes[subject]} for subject in causes]:
        connection.execute(sa.insert(table), rows)


def clear(connection: sa.Connection, kind: Incident, subjects: Iterable[str]) -> None:
    for batch in batched(subjects):
        connection.execute(_CLEAR, {"kind": kind.value, "subjects": batch})
