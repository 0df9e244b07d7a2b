"""Moving an embedded library to the servers. Its folder stays, to be read but no longer changed."""

import logging
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import sqlalchemy as sa

from annotator.encoders.parallel import in_parallel
from annotator.errors import ThemetagError
from annotator.progress import Progress, silent
from indexer.backends import Backends
from indexer.catalog import pictures, schema, versions
from indexer.catalog.condition import MOVED
from indexer.catalog.database import FILE_NAME, Catalog, read_state
from indexer.catalog.rows import ROWS_A_QUERY
from indexer.settings import Settings
from indexer.store import open_store
from indexer.store.local import replacing

logger = logging.getLogger(__name__)

_STORED = ("uploads", "thumbnails", "regions", "models", "sources", "snapshots")
_MOVED = (
    "This library has moved to {}: set THEMETAG_DATABASE_URL to use it there. "
    "To go on here instead, without what was done there, delete {}.\n"
)


def move(settings: Settings, progress: Progress = silent) -> int:
    """To those servers that the settings name. Returns the number of pictures that search then holds.

    The catalog goes last, in one transaction, so a move that was interrupted can simply be run again.
    """
    folder = settings.library
    if not (settings.database_url or settings.store_url or settings.opensearch_url):
        raise ThemetagError(
            "there is nowhere to move to: set THEMETAG_DATABASE_URL, THEMETAG_STORE_URL or "
            "THEMETAG_OPENSEARCH_URL"
        )
    if not (folder / FILE_NAME).exists():
        raise ThemetagError(f"{folder} holds no embedded library: name its folder with --library")
    # Holding the turn to write keeps the catalog and the files as they are while they are copied.
    with (
        closing(Catalog(folder)) as source,
        closing(Backends(settings)) as target,
        source.reading() if source.is_read_only else source.writing() as connection,
    ):
        if not settings.database_url:
            _copy_files(folder, settings, progress)
        elif not _has_arrived(connection, target.catalog):
            _copy_files(folder, settings, progress)
            _copy_catalog(connection, target.catalog, progress)
        if settings.database_url and not source.is_read_only:
            with replacing(folder / MOVED, durable=True) as note:
                note.write(_MOVED.format(target.catalog.name, folder / MOVED).encode(errors="replace"))
    with closing(Backends(settings)) as moved:
        return moved.index.reindex(progress)


def _has_arrived(source: sa.Connection, target: Catalog) -> bool:
    with target.reading() as connection:
        ours, theirs = ([entry.id for entry in pictures.where(c, limit=1)] for c in (source, connection))
        if ours and ours == theirs:
            logger.warning("%s holds this library already, so only search is rebuilt", target.name)
            return True
        _check_empty(connection, target)
    return False


def _check_empty(connection: sa.Connection, target: Catalog) -> None:
    if pictures.last_number(connection) or versions.current(connection):
        raise ThemetagError(f"{target.name} holds another library; nothing was moved; name an empty database")


def _copy_files(folder: Path, settings: Settings, progress: Progress) -> None:
    if not settings.store_url:
        return
    store = open_store(folder, settings.store_url)
    paths = [path for name in _STORED for path in (folder / name).rglob("[!.]*") if path.is_file()]

    def copy(path: Path) -> None:
        store.write_file(path.relative_to(folder).as_posix(), path)

    for done, _ in enumerate(in_parallel(copy, paths), start=1):
        progress("Copying files", done, len(paths))


def _copy_catalog(source: sa.Connection, target: Catalog, progress: Progress) -> None:
    tables = [table for table in schema.metadata.sorted_tables if table not in (schema.state, schema.home)]
    with target.writing() as connection:
        _check_empty(connection, target)
        # The new catalog keeps its ID, from which workers that already run have named their queue and index.
        state = replace(read_state(source), id=read_state(connection).id)
        connection.execute(sa.update(schema.state).values(asdict(state)))
        for table in reversed(tables):
            connection.execute(sa.delete(table))
        for done, table in enumerate(tables, start=1):
            for rows in source.execute(sa.select(table)).partitions(ROWS_A_QUERY):
                connection.execute(
                    sa.insert(table), [dict(zip(table.c.keys(), row, strict=True)) for row in rows]
                )
            progress("Copying the catalog", done, len(tables))
        if connection.dialect.name == "postgresql":
            _continue_numbering(connection, tables)


def _continue_numbering(connection: sa.Connection, tables: Iterable[sa.Table]) -> None:
    """PostgreSQL's sequences do not follow the numbers that rows bring with them."""
    for table in tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
