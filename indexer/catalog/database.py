"""Opening the catalog, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from annotator.errors import ThemetagError
from indexer.catalog import condition, home, schema
from indexer.catalog.claims import Claims, can_share, sharing_turn, take_whole_turn
from indexer.catalog.condition import DamagedCatalog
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

_STATE = sa.select(*(column for column in schema.state.c if column.name != "turns"))
_START = "check the name after --library, or make one with `themetag add`"
_CHECKED_AT_ONCE = 100_000_000
"""Bytes of a catalog that `status` verifies. The UPKEEP job verifies a larger one daily."""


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
    def __init__(self, library: Path, url: str | None = None, create: bool = True) -> None:
        """Creates or upgrades the tables. A catalog that is damaged, or newer than this code, is refused."""
        self.folder, self._file = library, None if url else library / FILE_NAME
        self._is_verified = False
        self.has_changed = False
        """Whether this process has made a durable change."""
        self.scratch: TemporaryDirectory[str] | None = None
        """For a library that is only read: where search keeps what it must write."""
        self._engine = _server_engine(url) if url else self._embedded_engine(library / FILE_NAME)
        self.name = self._engine.url.set(query={}).render_as_string() if url else str(library / FILE_NAME)
        self._turn = threading.Lock()
        try:
            self._make_current(create)
        except BaseException:
            self.close()
            raise

    @property
    def is_read_only(self) -> bool:
        return self.scratch is not None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Never waits for a writer. Each statement sees what was committed before it."""
        with self._explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, durable: bool = True, claims: Claims | None = None) -> Iterator[sa.Connection]:
        """Writers take turns, so a transaction may read, decide and write, and revisions commit in order.

        A power cut may undo a last commit that is not `durable`: that is for those whose loss repeats work.
        On PostgreSQL, writers whose `claims` do not overlap share the turn: see `indexer.catalog.claims`.
        """
        if durable:
            self._refuse_changes()
            self.has_changed = True
        is_shared = claims is not None and can_share(self._engine, claims)
        # Threads queue here because SQLite's own wait is a poll, with sleeps of up to 100 ms.
        with (
            nullcontext() if is_shared else self._turn,
            self._explained(),
            self._engine.begin() as connection,
        ):
            if claims is not None and is_shared:
                with sharing_turn(connection, _server_settings(durable), claims):
                    yield connection
                return
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            else:
                take_whole_turn(connection, _server_settings(durable))
            advance(connection, turns=1)
            if durable:  # `move` may have had the turn before this one.
                self._refuse_changes()
            yield connection

    def state(self) -> State:
        with self.reading() as connection:
            return read_state(connection)

    @cached_property
    def server_name(self) -> str:
        """The library's name on servers that others may share. A copy of the library has another."""
        with self.reading() as connection:
            if (found := home.actual(connection, self.folder)) == home.recorded(
                connection
            ) or self.is_read_only:
                return found.name
        with self.writing() as connection:
            return home.record(connection, self.folder).name

    def damage(self) -> str | None:
        """What any process has found wrong with it."""
        if self._file and not self._is_verified and self._file.stat().st_size <= _CHECKED_AT_ONCE:
            return self.verify()
        return condition.read_note(self.folder, condition.DAMAGED) if self._file else None

    def verify(self) -> str | None:
        if self._file and (cause := condition.damage_in(self._file)):
            condition.note_damage(self.folder, cause)
            return cause
        self._is_verified = True
        condition.note_damage(self.folder, None)
        return None

    def empty_log(self) -> None:
        """SQLite's log holds earlier versions of pages, with what has since been erased."""
        if self._file:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()
        if self.scratch:
            self.scratch.cleanup()

    def _embedded_engine(self, path: Path) -> sa.Engine:
        if not _has_bytes(path) and _was_used(self.folder):
            raise DamagedCatalog(str(path), "it is missing or empty, though the library was used")
        is_moved = condition.read_note(self.folder, condition.MOVED)
        if not _has_bytes(path) or (condition.is_writable(path) and not is_moved):
            condition.refuse_network(self.folder)
            return _file_engine(str(path))
        self.scratch = TemporaryDirectory(prefix="themetag-", ignore_cleanup_errors=True)
        if condition.has_current_index(path):
            return _file_engine(condition.read_only_uri(path), uri="true")
        try:
            condition.copy(path, Path(self.scratch.name, FILE_NAME))
        except sqlite3.DatabaseError as error:
            raise DamagedCatalog(str(path), error) from error
        return _file_engine(str(Path(self.scratch.name, FILE_NAME)))

    def _refuse_changes(self) -> None:
        if self._file and (note := condition.read_note(self.folder, condition.MOVED)):
            raise ThemetagError(f"{self.folder} can only be read now, so nothing was changed. {note}")
        if self.is_read_only:
            raise ThemetagError(
                f"{self.folder} is read-only, so nothing was changed: copy it to a folder of your own"
            )

    def _make_current(self, create: bool) -> None:
        with self.reading() as connection:
            tables = sa.inspect(connection).get_table_names()
            version = None
            if "alembic_version" in tables:
                version = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if version is None and tables:
            raise ThemetagError(
                f"{self.name} holds tables that are not a themetag catalog; nothing was changed; "
                "restore it from a backup, or name a new folder with --library"
            )
        if version is None and not create:
            raise ThemetagError(f"{self.name} holds no library yet: {_START}")
        if version != schema.VERSION:
            from indexer.catalog.upgrade import upgrade

            with self.reading() as connection:
                upgrade(connection, self.name, version, None if self.is_read_only else self.folder)
            with self.writing(durable=not self.is_read_only) as connection:
                home.record(connection, self.folder)
        elif lost := sorted(set(schema.metadata.tables) - set(tables)):
            raise DamagedCatalog(self.name, f"it has no table {lost[0]}")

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
            if self._file:
                condition.note_damage(self.folder, str(error.orig))
            raise DamagedCatalog(self.name, error.orig) from error


def require_library(folder: Path) -> None:
    """For an embedded one, before anything is made on disk."""
    if not (_has_bytes(folder / FILE_NAME) or _was_used(folder)):
        raise ThemetagError(f"there is no library in {folder}: {_START}")


def _was_used(folder: Path) -> bool:
    return (folder / "models").exists()


def _has_bytes(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _file_engine(database: str, **query: str) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ThemetagError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and a library needs 3.35 or later: "
            "use a Python from uv, conda or python.org"
        )
    url = sa.URL.create("sqlite", database=database, query=query)
    engine = sa.create_engine(url, max_overflow=-1, connect_args={"timeout": LOCK_WAIT_SECONDS})
    # Otherwise what is erased can still be read in the file's free space.
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA secure_delete = ON"))
    return engine


def _server_settings(durable: bool) -> str:
    silence = f"SET LOCAL idle_in_transaction_session_timeout = {round(1000 * SILENCE_SECONDS)}"
    return silence if durable else f"{silence}; SET LOCAL synchronous_commit = off"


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
