"""The library's name on shared servers, which a copy of its catalog must not use.

The catalog records where it lives. Found elsewhere, and not merely renamed, it takes a new name.
"""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from secrets import token_hex
from socket import gethostname

import sqlalchemy as sa

from indexer.catalog import schema

table = schema.home


@dataclass(frozen=True, slots=True)
class Home:
    name: str
    host: str
    """Or the identifier of the PostgreSQL cluster, which its standbys share."""
    place: str
    """The library's folder, or the database's name."""
    number: str
    """The folder's inode or the database's OID. A rename keeps it."""


def recorded(connection: sa.Connection) -> Home | None:
    row = connection.execute(sa.select(table)).first()
    return Home(*row) if row else None


def actual(connection: sa.Connection, folder: Path) -> Home:
    is_file = connection.dialect.name == "sqlite"
    name = f"themetag-{connection.scalar(sa.select(schema.state.c.id))}"
    now = _of_folder(name, folder) if is_file else _of_database(name, connection)
    if (before := recorded(connection)) is None:
        return now
    is_same = (
        _is_same_folder(before, now) if is_file else (before.host, before.number) == (now.host, now.number)
    )
    return replace(now, name=before.name if is_same else f"themetag-{token_hex(6)}")


def record(connection: sa.Connection, folder: Path) -> Home:
    home = actual(connection, folder)
    connection.execute(sa.delete(table))
    connection.execute(sa.insert(table).values(asdict(home)))
    return home


def _of_folder(name: str, folder: Path) -> Home:
    return Home(name, gethostname(), str(folder.resolve()), str(folder.stat().st_ino))


def _of_database(name: str, connection: sa.Connection) -> Home:
    cluster = ""
    if connection.scalar(sa.text("SELECT has_function_privilege('pg_control_system()', 'execute')")):
        cluster = str(connection.scalar(sa.text("SELECT system_identifier FROM pg_control_system()")))
    ours = sa.text("SELECT datname, oid FROM pg_database WHERE datname = current_database()")
    database, oid = connection.execute(ours).one()
    return Home(name, cluster, database, str(oid))


def _is_same_folder(before: Home, now: Home) -> bool:
    """A folder that was restored has a new inode, and one in a new container a new host."""
    if before.place == now.place:
        return before.host == now.host or before.number == now.number
    former = Path(before.place)
    return before.number == now.number and not (former.is_dir() and not former.samefile(now.place))
