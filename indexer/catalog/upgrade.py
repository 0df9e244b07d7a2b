"""Creating the catalog's tables, or bringing an older catalog up to date."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from filelock import FileLock

from annotator.atomic import replacing
from annotator.errors import ThemetagError
from indexer.catalog import schema
from indexer.catalog.work import Work, snapshot_key, write_compressed

_ADVISORY_LOCK = int.from_bytes(b"themetag")


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "indexer.catalog:migrations")
    return config


def upgrade(connection: sa.Connection, name: str, version: str | None, folder: Path | None) -> None:
    """One transaction, so that neither a kill nor a second process leaves half a schema.

    A snapshot of people's work goes into the library's `folder` first.
    """
    config = alembic_config()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if version is not None and version not in known:
        raise ThemetagError(
            f"{name} was written by a newer themetag (catalog version {version}); "
            "nothing was changed; upgrade themetag to open it"
        )
    if connection.dialect.name == "sqlite":
        # Of two processes that change the journal mode at once, SQLite fails one instead of making it wait.
        with FileLock(f"{connection.engine.url.database}.lock"):
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    # Another process may have had its turn first.
    if (
        folder
        and version
        and connection.scalar(sa.text("SELECT version_num FROM alembic_version")) == version
    ):
        with replacing(folder / snapshot_key(f"before-{schema.VERSION}"), durable=True) as file:
            write_compressed(file, Work(connection).lines())
    config.attributes["connection"] = connection
    command.upgrade(config, "head")
    connection.commit()
