"""Opening the catalog, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import sqlalchemy as sa

from annotator.errors import ThemetagError
from indexer.catalog import home, schema
from indexer.servers import Refusal, checked_url, needing_extra

FILE_NAME = "catalog.sqlite"
LOCK_WAIT_SECONDS = 120
SILENCE_SECONDS = 120.0
"""PostgreSQL takes the turn to write away from a process that has been silent for so long."""

# Left to the system, a connection to a machine that has vanished takes over two hours to fail.
_PATIENCE = {"connect_timeout": "10", "keepalives_idle": "30", "keepalives_interval": "10"}
_OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
_NO_PRIVILEGE = "42501"

_STATE = sa.select(schema.state)
_RESTORE = "nothing was changed; restore it from a backup, or name a new folder with --library"


class CatalogUnavailable(ThemetagError):
    """The database is down, locked or full. The same work may succeed later."""


@dataclass(frozen=True, slots=True)
class State:
    """The catalog's counters, which make `status` and every "is it due?" a read of one row."""

    id: str
    """Keeps this library's index and queue apart from others on the same servers."""
    revision: int
    encoded: int
    """Rises whenever a picture gets features."""
    log: int
    requests: int
    queued: int
    done: int
    failed: int


def read_state(connection: sa.Connection) -> State:
    return State(**connection.execute(_STATE).mappings().one())


def advance(connection: sa.Connection, **steps: int) -> None:
    """Add to counters of the State."""
    connection.execute(_advancing(*steps), {f"{name}_step": step for name, step in steps.items()})


@cache
def _advancing(*names: str) -> sa.Update:
    counters = schema.state.c
    return sa.update(schema.state).values({n: counters[n] + sa.bindparam(f"{n}_step") for n in names})


class Catalog:
    def __init__(self, library: Path, url: str | None = None) -> None:
        """Creates or upgrades the tables. A catalog that is damaged, or newer than this code, is refused."""
        self.folder = library
        self._engine = _server_engine(url) if url else _file_engine(library / FILE_NAME)
        self.name = self._engine.url.set(query={}).render_as_string() if url else str(library / FILE_NAME)
        self._turn = threading.Lock()
        if url is None and not _has_bytes(library / FILE_NAME) and (library / "models").exists():
            raise ThemetagError(f"{self.name} is missing or empty, though the library was used; {_RESTORE}")
        try:
            self._make_current()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Never waits for a writer. Each statement sees what was committed before it."""
        with self._explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[sa.Connection]:
        """Writers take turns, so a transaction may read, decide and write, and revisions commit in order.

        A power cut may undo a last commit that is not `durable`: that is for those whose loss repeats work.
        """
        # Threads queue here because SQLite's own wait is a poll, with sleeps of up to 100 ms.
        with self._turn, self._explained(), self._engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            else:
                limit = round(1000 * SILENCE_SECONDS)
                connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {limit}")
            advance(connection, revision=0)
            yield connection

    def state(self) -> State:
        with self.reading() as connection:
            return read_state(connection)

    @cached_property
    def server_name(self) -> str:
        """The library's name on servers that others may share. A copy of the library has another."""
        with self.reading() as connection:
            if (found := home.actual(connection, self.folder)) == home.recorded(connection):
                return found.name
        with self.writing() as connection:
            return home.record(connection, self.folder).name

    def close(self) -> None:
        self._engine.dispose()

    def _make_current(self) -> None:
        with self.reading() as connection:
            tables = sa.inspect(connection).get_table_names()
            version = None
            if "alembic_version" in tables:
                version = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if version is None and tables:
            raise ThemetagError(f"{self.name} holds tables that are not a themetag catalog; {_RESTORE}")
        if version != schema.VERSION:
            from indexer.catalog.upgrade import upgrade

            with self.reading() as connection:
                upgrade(connection, self.name, version)
            with self.writing() as connection:
                home.record(connection, self.folder)
        elif lost := sorted(set(schema.metadata.tables) - set(tables)):
            raise ThemetagError(f"{self.name} is damaged: it has no table {lost[0]}; {_RESTORE}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        # To psycopg, a read-only standby and a transaction that was ended for its silence are "internal".
        except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError) as error:
            cause = " ".join(str(error.orig).split())
            way_out = "; check that its disk has room" if "disk" in cause else ""
            raise CatalogUnavailable(
                f"{self.name} cannot be used now: {cause}; nothing is lost{way_out}"
            ) from error
        except sa.exc.DatabaseError as error:
            if getattr(error.orig, "sqlstate", None) == _NO_PRIVILEGE:
                cause = str(error.orig).partition("\n")[0]
                raise Refusal(f"{self.name}: {cause}; make its user the owner of the database") from error
            # Its subclasses are mistakes in a statement; sqlite3 raises the class itself for a corrupt file.
            if type(error) is not sa.exc.DatabaseError:
                raise
            raise ThemetagError(f"{self.name} is damaged: {error.orig}; {_RESTORE}") from error


def _has_bytes(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _file_engine(path: Path) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ThemetagError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and a library needs 3.35 or later: "
            "use a Python from uv, conda or python.org"
        )
    url = sa.URL.create("sqlite", database=str(path))
    return sa.create_engine(url, max_overflow=-1, connect_args={"timeout": LOCK_WAIT_SECONDS})


def _server_engine(url: str) -> sa.Engine:
    checked_url(
        url, "THEMETAG_DATABASE_URL", ("postgresql", "postgres", "postgresql+psycopg", "postgresql+psycopg2")
    )
    # SQLAlchemy ends a password at its first "@", where other readers of URLs take the last.
    login, at, place = url.partition("://")[2].rpartition("@")
    given = sa.make_url(f"postgresql+psycopg://{login.replace('@', '%40')}{at}{place}")
    timed = given.set(query={**_PATIENCE, **given.query})
    with needing_extra("THEMETAG_DATABASE_URL"):
        # A pooler such as PgBouncer gives each transaction to another session, which has prepared nothing.
        return sa.create_engine(
            timed, pool_pre_ping=True, max_overflow=-1, connect_args={"prepare_threshold": None}
        )
