"""Snapshots: backups of people's work that a library takes by itself, and thins out as they age."""

import gzip
import hashlib
import json
import logging
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryFile, gettempdir

from annotator.errors import ThemetagError
from indexer.catalog import upkeep
from indexer.catalog.database import Catalog, read_state
from indexer.catalog.work import SNAPSHOTS, STAMP, Work, snapshot_key, write_compressed
from indexer.store.local import Store, writing_to

logger = logging.getLogger(__name__)

KEPT = {"%Y%m%d%H%M%S%f": 3, "%Y%m%d%H": 4, "%Y%m%d": 7, "%G%V": 4}
"""The last three stay, and the last of each of four hours, seven days and four weeks that have any."""
KEPT_BEFORE_UPGRADE = timedelta(days=90)

_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d{6}\.\d{6}Z)(-[\w-]+)?\.jsonl\.gz")
_ID = re.compile(r'"id": "(\w+)"')
_DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, FileNotFoundError)


@dataclass(frozen=True, slots=True)
class Stored:
    store: Store
    key: str
    taken: datetime
    is_before_upgrade: bool

    def lines(self) -> Iterator[str]:
        with self.store.open(self.key) as file, gzip.open(file, "rt", encoding="utf-8") as text:
            yield from text

    def is_sound(self) -> bool:
        with suppress(*_DAMAGE, ValueError):
            return sum(1 for _ in self.lines()) > 0
        return False


def stored(folder: Path, store: Store) -> list[Stored]:
    """Newest first. One from before an upgrade lies in the library's folder, wherever the store is."""
    found = [
        Stored(
            place,
            f"{SNAPSHOTS}/{name}",
            datetime.strptime(named[1], STAMP).replace(tzinfo=UTC),
            bool(named[2]),
        )
        for place in ([store] if store.folder == folder else [store, Store(folder)])
        for name in place.names(SNAPSHOTS)
        if (named := _NAME.fullmatch(name))
    ]
    return sorted(found, key=lambda each: each.taken, reverse=True)


def take(catalog: Catalog, store: Store) -> None:
    """Unless nothing has changed since the last one."""
    with catalog.reading() as connection:
        work, state = Work(connection), read_state(connection)
        digest = hashlib.sha256(json.dumps(work.of_library()).encode()).hexdigest()
        has_news = state.revision and upkeep.last_snapshot(connection) != (state.revision, digest)
        if has_news:
            _write(store, snapshot_key(), work.lines())
    if has_news:
        for old in superfluous(stored(catalog.folder, store)):
            old.store.remove(old.key)
        with catalog.writing(durable=False) as connection:
            upkeep.note_snapshot(connection, state, digest)


def take_before_closing(catalog: Catalog, store: Store) -> None:
    """The command's own work is done and safe, so a failure here is only a warning."""
    try:
        with catalog.reading() as connection:
            is_wanted = upkeep.wants_snapshot(connection)
        if is_wanted:
            take(catalog, store)
    except (ThemetagError, OSError) as error:
        logger.warning("no snapshot was taken: %s", error)
    catalog.has_changed = False


def superfluous(newest_first: list[Stored]) -> list[Stored]:
    kept = {
        s for s in newest_first if s.is_before_upgrade and datetime.now(UTC) - s.taken < KEPT_BEFORE_UPGRADE
    }
    for period, count in KEPT.items():
        last_of_each = {each.taken.strftime(period): each for each in reversed(newest_first)}
        kept.update(list(last_of_each.values())[-count:])
    return [each for each in newest_first if each not in kept]


def scrub(folder: Path, store: Store, ids: Collection[str]) -> None:
    """Take these pictures out of every snapshot. One that cannot be read may hold them, and is no use."""

    def is_of_others(line: str) -> bool:
        return not any(id in ids for id in _ID.findall(line))

    for snapshot in stored(folder, store):
        try:
            if not all(map(is_of_others, snapshot.lines())):
                _write(snapshot.store, snapshot.key, filter(is_of_others, snapshot.lines()))
        except _DAMAGE:
            snapshot.store.remove(snapshot.key)


def _write(store: Store, key: str, lines: Iterable[str]) -> None:
    with writing_to(gettempdir()):
        draft = TemporaryFile()  # noqa: SIM115
    with draft:
        write_compressed(draft, lines)
        draft.seek(0)
        store.write(key, draft, durable=True)
