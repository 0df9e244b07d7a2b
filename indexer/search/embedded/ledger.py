"""The index's SQLite file: which segments count, each picture's revision, and a number for each value.

Its transactions are what makes the index safe against crashes and against other writers.
"""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.catalog.rows import batched
from indexer.search.documents import Field
from indexer.search.query import folder_key

FORMAT = 2
WAIT_SECONDS = 600
"""How long a writer waits for the others."""

_VALUES_A_STATEMENT = 10_000
_FIELD_TABLE = "CREATE TABLE IF NOT EXISTS {} (number INTEGER PRIMARY KEY, value TEXT UNIQUE);"
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS segment (name TEXT PRIMARY KEY, live BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS picture (
        number INTEGER PRIMARY KEY AUTOINCREMENT, value TEXT UNIQUE, revision INTEGER, epoch INTEGER);
    CREATE INDEX IF NOT EXISTS picture_revision ON picture (revision);
    CREATE TABLE IF NOT EXISTS epoch (number INTEGER PRIMARY KEY);
    INSERT OR IGNORE INTO epoch VALUES (0);
    {"".join(map(_FIELD_TABLE.format, Field))}
    DELETE FROM segment;
    DELETE FROM picture;
    CREATE TABLE IF NOT EXISTS folder_key (number INTEGER PRIMARY KEY, key TEXT NOT NULL);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class Ledger:
    """One connection, which threads share. Numbers are never reused, so reading them needs no transaction."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._values: dict[str, dict[int, str]] = defaultdict(dict)
        self._database = sqlite3.connect(path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(path)
        except BaseException:
            self.close()
            raise

    def _prepare(self, path: Path) -> None:
        [(version,)] = self._run("PRAGMA user_version")
        if version < FORMAT:
            self._create(path)
        elif version != FORMAT:
            raise sqlite3.DatabaseError(f"it has format {version}, and this version reads format {FORMAT}")
        # Segment files are deleted once a commit stops naming them, so a power cut must not undo a commit.
        self._run("PRAGMA synchronous = FULL")
        self._run("PRAGMA secure_delete = ON")

    def _create(self, path: Path) -> None:
        """An index of an older format is emptied, so the library takes it for lost and fills it again."""
        from filelock import FileLock

        # SQLite fails at once, rather than wait, when two connections change the journal mode together.
        with FileLock(path.with_suffix(".lock")):
            self._run("PRAGMA journal_mode = WAL")
            if self._run("PRAGMA user_version") < [(FORMAT,)]:
                self._database.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Shut out every other writer, and commit at the end."""
        with self._lock, self._database:
            self._run("BEGIN IMMEDIATE")
            yield

    def is_sound(self) -> bool:
        return self._run("PRAGMA quick_check") == [("ok",)]

    def segments(self) -> dict[str, bytes]:
        """Each segment's file name, and a bit for each of its rows that is still live."""
        return dict(self._run("SELECT name, live FROM segment"))

    def put_segment(self, name: str, live: bytes) -> None:
        self._run("REPLACE INTO segment VALUES (?, ?)", name, live)

    def drop_segment(self, name: str) -> None:
        self._run("DELETE FROM segment WHERE name = ?", name)

    def revision(self) -> int:
        return self._run("SELECT max(revision) FROM picture")[0][0] or 0

    def accept(self, revisions: Mapping[str, int], before_epoch: int) -> dict[str, int]:
        """Record the revisions that are not stale, and give those pictures' numbers.

        What was recorded before `before_epoch` gives way to any revision.
        """
        statement = """
            INSERT INTO picture (value, revision, epoch) VALUES (?, ?, (SELECT max(number) FROM epoch))
            ON CONFLICT (value) DO UPDATE SET revision = excluded.revision, epoch = excluded.epoch
            WHERE excluded.revision >= revision OR epoch < ? RETURNING value, number"""
        return dict(
            row for change in revisions.items() for row in self._run(statement, *change, before_epoch)
        )

    def new_epoch(self) -> int:
        return self._run("INSERT INTO epoch DEFAULT VALUES RETURNING number")[0][0]

    def drop_pictures(self, before_epoch: int) -> list[int]:
        rows = self._run("DELETE FROM picture WHERE epoch < ? RETURNING number", before_epoch)
        return [number for (number,) in rows]

    def blank_values(self, field: Field, kept: Collection[int]) -> None:
        """Forget the text of all other values. Their numbers stay taken, since readers remember them."""
        named = self._run(f"SELECT number FROM {field} WHERE value IS NOT NULL")
        gone = [row for row in named if row[0] not in kept]
        self._database.executemany(f"UPDATE {field} SET value = NULL WHERE number = ?", gone)
        if field == Field.FOLDER:
            self._database.executemany("DELETE FROM folder_key WHERE number = ?", gone)

    def truncate_log(self) -> None:
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")

    def enter(self, field: Field, values: Collection[str]) -> dict[str, int]:
        """Give each value its number, a new one if it has none."""
        numbers = self.numbers(field, values)
        for value in [value for value in values if value not in numbers]:
            [(numbers[value],)] = self._run(f"INSERT INTO {field} (value) VALUES (?) RETURNING number", value)
            if field == Field.FOLDER:
                self._run("INSERT INTO folder_key VALUES (?, ?)", numbers[value], folder_key(value))
        return numbers

    def numbers(self, column: str, values: Iterable[str]) -> dict[str, int]:
        return dict(self._among(f"SELECT value, number FROM {column} WHERE value", values))

    def values(self, column: str, numbers: Collection[int]) -> dict[int, str]:
        """They are kept, since thousands of folders may tie in a facet. Not for use within a write."""
        known = self._values[column]
        unknown = [number for number in numbers if number not in known]
        select = f"SELECT number, coalesce(value, '') FROM {column} WHERE number"
        known.update(list(self._among(select, unknown)))
        return {number: known[number] for number in numbers}

    def folders_under(self, key: str) -> list[int]:
        return [number for (number,) in self._run("SELECT number FROM folder_key WHERE instr(key, ?)", key)]

    def _among(self, select: str, wanted: Iterable[object]) -> Iterator[Any]:
        for some in batched(wanted, _VALUES_A_STATEMENT):
            yield from self._run(f"{select} IN ({','.join('?' * len(some))})", *some)

    def _run(self, statement: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, parameters).fetchall()
