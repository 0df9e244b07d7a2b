"""The files in people's folders, as the last scan saw them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.database import Catalog
from indexer.catalog.rows import ROWS_A_QUERY, select_in, update_each

table = schema.files

_COLUMNS = table.c.keys()
_IN_ORDER = sa.select(table).order_by(table.c.number)
_PATHS = sa.select(table.c.picture, table.c.path).where(~table.c.missing).order_by(table.c.number)


@dataclass(frozen=True, slots=True)
class File:
    path: str
    size: int
    mtime_ns: int
    sidecars: list[str]
    sidecar_mtime_ns: int
    content_hash: str | None = None
    """None until these bytes are hashed."""
    picture: int | None = None
    pending: bool = True
    """Seen to be new or changed, but not yet given to a picture."""
    missing: bool = False
    error: str | None = None
    """Why it could not even be hashed."""
    number: int = 0

    def is_unchanged(self) -> bool:
        """Whether it is there now as the scan saw it."""
        try:
            status = Path(self.path).stat()
        except OSError:
            return False
        return (self.size, self.mtime_ns) == (status.st_size, status.st_mtime_ns)

    def is_gone(self) -> bool:
        """A file in a folder that cannot be entered is not."""
        try:
            Path(self.path).stat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def is_deleted(self) -> bool:
        """Gone from a folder that is still there with other files: its drive is not just unplugged."""
        with suppress(OSError), os.scandir(Path(self.path).parent) as others:
            return self.is_gone() and any(others)
        return False


def insert(connection: sa.Connection, files: Iterable[File]) -> None:
    rows = [{name: value for name, value in _row(file).items() if name != "number"} for file in files]
    if rows:
        connection.execute(sa.insert(table), rows)


def update(connection: sa.Connection, files: Iterable[File]) -> None:
    update_each(connection, table, [_row(file) for file in files])


def delete(connection: sa.Connection, file: File) -> None:
    connection.execute(sa.delete(table).where(table.c.number == file.number))


def having(connection: sa.Connection, column: str, values: Iterable[Any]) -> list[File]:
    return [_file(row) for row in select_in(connection, _IN_ORDER, table.c[column], values)]


def of_pictures(connection: sa.Connection, pictures: Iterable[int]) -> dict[int, list[File]]:
    """The files that are there, oldest first, of those pictures that have any."""
    present: dict[int, list[File]] = {}
    for file in having(connection, "picture", pictures):
        if file.picture and not file.missing:
            present.setdefault(file.picture, []).append(file)
    return present


def paths_of(connection: sa.Connection, pictures: Iterable[int]) -> dict[int, list[str]]:
    """Only the paths of `of_pictures`, which are much quicker to read."""
    present: dict[int, list[str]] = {}
    for row in select_in(connection, _PATHS, table.c.picture, pictures):
        present.setdefault(row.picture, []).append(row.path)
    return present


def failed(connection: sa.Connection) -> list[File]:
    query = _IN_ORDER.where(table.c.error.is_not(None), ~table.c.missing)
    return [_file(row) for row in connection.execute(query)]


def first_and_last(connection: sa.Connection) -> list[str]:
    """What these two paths have in common, all the others have too."""
    present = sa.select(table.c.path).where(~table.c.missing).limit(1)
    orders = (table.c.path, table.c.path.desc())
    return [path for order in orders for path in connection.scalars(present.order_by(order))]


def under(catalog: Catalog, root: Path, also_missing: bool = False) -> Iterator[list[File]]:
    """Pages of the files that are there, at or beneath a path."""
    after, end = _bounds(root)
    present = sa.select(table).order_by(table.c.path).limit(ROWS_A_QUERY)
    present = present if also_missing else present.where(~table.c.missing)
    with catalog.reading() as connection:
        if row := connection.execute(present.where(table.c.path == str(root))).first():
            yield [_file(row)]
    while True:
        with catalog.reading() as connection:
            rows = connection.execute(present.where(table.c.path > after, table.c.path < end)).all()
        if not rows:
            return
        yield [_file(row) for row in rows]
        after = rows[-1].path


def count_under(connection: sa.Connection, folder: Path) -> int:
    after, end = _bounds(folder)
    beneath = (table.c.path > after, table.c.path < end, ~table.c.missing)
    return connection.execute(sa.select(sa.func.count()).where(*beneath)).scalar_one()


def _bounds(root: Path) -> tuple[str, str]:
    """All the paths in a folder sort between these."""
    folder = str(root).rstrip(os.sep)
    return folder + os.sep, folder + chr(ord(os.sep) + 1)


def _file(row: sa.Row[Any]) -> File:
    return File(**dict(zip(_COLUMNS, row, strict=True)))


def _row(file: File) -> dict[str, Any]:
    return {column.name: getattr(file, column.name) for column in fields(file)}
