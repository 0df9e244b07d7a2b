"""Incidents: failures of no one picture, file or job, recorded so that every process can report them."""

from collections.abc import Collection, Iterable, Mapping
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
    UPLOAD = "upload"
    """A file was refused. The subject is the name that it came with."""
    METADATA = "metadata"
    """A picture's sidecar or its own metadata cannot be read. The subject is its ID."""
    FOLDER = "folder"
    """A folder that holds pictures is not there, or is empty like the mount point of an absent drive."""


MAX_OF_A_KIND = 1000
"""`settle` notes no more until some are cleared, since `status` reads them all."""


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


def settle(connection: sa.Connection, kind: Incident, outcomes: Mapping[str, str]) -> None:
    """Note the subjects that have a cause, and clear those whose cause is empty."""
    clear(connection, kind, outcomes)
    if caused := [(subject, cause) for subject, cause in outcomes.items() if cause]:
        note(connection, kind, dict(caused[: MAX_OF_A_KIND - count(connection, [kind])]))


def count(connection: sa.Connection, kinds: Collection[Incident]) -> int:
    wanted = table.c.kind.in_([kind.value for kind in kinds])
    return connection.execute(sa.select(sa.func.count()).where(wanted)).scalar_one()


def clear_all(connection: sa.Connection, kinds: Collection[Incident]) -> None:
    connection.execute(sa.delete(table).where(table.c.kind.in_([kind.value for kind in kinds])))
