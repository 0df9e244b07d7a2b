"""`check`: whether a library is whole, and building it again from what is left if its catalog is not."""

import json
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from annotator.errors import ThemetagError
from annotator.progress import Progress
from indexer import snapshots
from indexer.backends import Backends
from indexer.catalog import condition, pictures, schema
from indexer.catalog.condition import DamagedCatalog
from indexer.catalog.database import FILE_NAME, Catalog, require_library
from indexer.catalog.rows import ROWS_A_QUERY
from indexer.catalog.work import FORMAT, Work
from indexer.models.live import load_model
from indexer.records import Checked, Snapshot
from indexer.servers import Outage
from indexer.settings import Settings
from indexer.store import open_store
from indexer.store.keys import is_borrowed
from indexer.store.local import Store, replacing

_DERIVED = ("search", "vectors", "leases")
_UNREADABLE = (sa.exc.DatabaseError, ValueError, TypeError, LookupError)


def check(settings: Settings, progress: Progress) -> Checked:
    """It needs no catalog that can be opened."""
    folder, store = settings.library, open_store(settings.library, settings.store_url)
    if not settings.database_url:
        require_library(folder)
    damage = None if settings.database_url else condition.damage_in(folder / FILE_NAME, thoroughly=True)
    problems = [f"{folder / FILE_NAME} is damaged: {damage}"] if damage else []
    try:
        if not damage:
            with closing(Backends(settings, create=False)) as backends:
                problems += _problems(backends, progress)
    except DamagedCatalog as error:
        damage = error.cause
        problems.append(f"{error.name} is damaged: {damage}")
    condition.note_damage(folder, damage)
    sound = next((each for each in snapshots.stored(folder, store) if each.is_sound()), None)
    return Checked(tuple(problems), bool(damage), described(sound) if sound else None)


def described(snapshot: snapshots.Stored) -> Snapshot:
    place = snapshot.key if snapshot.store.is_remote else str(snapshot.store.folder / snapshot.key)
    return Snapshot(place, snapshot.taken)


def _problems(backends: Backends, progress: Progress) -> Iterator[str]:
    catalog, store, state = backends.catalog, backends.store, backends.catalog.state()
    done, page = 0, []
    try:
        for page in pictures.pages(catalog):
            with catalog.reading() as connection:
                Work(connection).of_pictures([entry.number for entry in page])
            for entry in page:
                if entry.upload and not is_borrowed(entry.upload) and not store.exists(entry.upload):
                    yield f"the upload {entry.path} ({entry.id}) is not in the store: restore {entry.upload}"
            done += len(page)
            progress("Checking", done, max(done, state.done + state.queued + state.failed))
    except (ValueError, TypeError, LookupError) as error:
        raise DamagedCatalog(catalog.name, f"a picture's row cannot be read ({error})") from error
    if version := backends.models.current():
        try:
            load_model(store, version)
        except Outage:
            raise
        except ThemetagError as error:
            yield f"the model cannot be loaded ({error}): `themetag learn` trains another"
        try:
            backends.index.sync()
            backends.index.backend.profiles([entry.id for entry in page])
        except (Outage, DamagedCatalog):
            raise
        except ThemetagError as error:
            yield str(error)


def rescued_lines(folder: Path, store: Store) -> Iterator[str]:
    """All that can be read of a damaged catalog, and the last sound snapshot's lines for the rest.

    The last line speaks of the library as a whole.
    """
    seen: set[str] = set()
    library: dict = {}
    for line in _salvaged(folder / FILE_NAME):
        if (record := json.loads(line))["themetag"].keys() >= {"library"}:
            library = record["themetag"]["library"]
        else:
            seen.add(_id_in(record))
            yield line
    sound = next((each for each in snapshots.stored(folder, store) if each.is_sound()), None)
    for line in sound.lines() if sound else ():
        if "library" in (record := json.loads(line))["themetag"]:
            library = record["themetag"]["library"] | library
        elif _id_in(record) not in seen:
            yield line
    yield json.dumps({"themetag": {"format": FORMAT, "library": library}}) + "\n"


def _id_in(record: dict) -> str:
    return record["id"] if "id" in record else record["themetag"]["forgotten"][0]["id"]


def _salvaged(catalog: Path) -> Iterator[str]:
    with suppress(*_UNREADABLE, sa.exc.NoSuchTableError), _opened(catalog) as connection:
        yield from Work(connection, is_damaged=True).lines(everything=True)


def _opened(catalog: Path) -> sa.Connection:
    url = sa.URL.create("sqlite", database=condition.read_only_uri(catalog), query={"uri": "true"})
    return sa.create_engine(url, poolclass=sa.NullPool).connect()


def set_aside(settings: Settings) -> Path:
    """Move a damaged catalog into a folder of its own, with a backup of all that could be rescued.

    Returns that backup. The library then has an empty catalog, but for the features that could be read.
    """
    folder = settings.library
    if settings.database_url:
        raise ThemetagError(
            "only an embedded catalog can be repaired: restore PostgreSQL from its own backup, or name an "
            "empty database and run `themetag learn SNAPSHOT`"
        )
    aside = folder / f"damaged-{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}"
    line = ""
    with replacing(aside / "rescued.jsonl", durable=True) as file:
        for line in rescued_lines(folder, open_store(folder, settings.store_url)):
            file.write(line.encode())
    for name in _DERIVED:
        shutil.rmtree(folder / name, ignore_errors=True)
    for path in (*folder.glob("models"), *folder.glob(f"{FILE_NAME}*"), *folder.glob(condition.DAMAGED)):
        path.rename(aside / path.name)
    with closing(Catalog(folder)) as catalog:
        # Its index and its queue on the servers go by this name.
        if name := json.loads(line)["themetag"]["library"].get("name"):
            with catalog.writing() as connection:
                connection.execute(sa.update(schema.home).values(name=name))
        for table in (schema.features, schema.fingerprints):
            _copy_readable(aside / FILE_NAME, table, catalog)
    return aside / "rescued.jsonl"


def _copy_readable(damaged: Path, table: sa.Table, catalog: Catalog) -> None:
    """What is left out is encoded again. Zeros are what a lost page of a long row reads as."""
    row_id = sa.literal_column("rowid", sa.Integer)
    with suppress(*_UNREADABLE), _opened(damaged) as source:
        for first in range(
            0, source.scalar(sa.select(sa.func.max(row_id)).select_from(table)) or 0, ROWS_A_QUERY
        ):
            rows = []
            with suppress(*_UNREADABLE):
                for row in source.execute(
                    sa.select(table).where(row_id.between(first + 1, first + ROWS_A_QUERY))
                ):
                    rows += (
                        [] if row[-1].endswith(bytes(8)) else [dict(zip(table.c.keys(), row, strict=True))]
                    )
            if rows:
                with catalog.writing(durable=False) as connection:
                    connection.execute(sa.insert(table).prefix_with("OR IGNORE"), rows)
