"""People's work as the records of a backup, straight from the rows.

It reads a catalog of any version, so that a snapshot can be taken before a migration, and as much as can
be read of a damaged one.
"""

import gzip
import json
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, BinaryIO

import sqlalchemy as sa

from indexer.catalog import pictures, roots, schema, word_lists
from indexer.catalog.rows import ROWS_A_QUERY, batched

FORMAT = 2
"""Of a line that also speaks of the library as a whole. One that holds only a picture is format 1."""
SNAPSHOTS = "snapshots"
STAMP = "%Y-%m-%dT%H%M%S.%fZ"

Record = dict[str, Any]

_pictures = schema.pictures.c
_RELEASED_NAMES = "SELECT theme, name FROM theme_names"
_ASIDE_WORDS = sa.select(schema.asides).where(schema.asides.c.words.is_not(None))
_TOMBSTONES_A_LINE = 100
_WORDS = ("keywords", "labels", "corrections")
_DAMAGE = (sa.exc.DatabaseError, ValueError, TypeError, LookupError)


def _choices(connection: sa.Connection) -> Record | None:
    versions, models = schema.versions.c, schema.models.c
    newest = sa.select(
        versions.method, versions.encoder, versions.threshold, versions.own_words, models.vocabulary
    )
    row = connection.execute(
        newest.where(models.name == versions.name).order_by(versions.number.desc())
    ).first()
    return row._asdict() if row else None


def _themes(connection: sa.Connection) -> list[Record]:
    return [row._asdict() for row in connection.execute(sa.select(schema.theme_choices).order_by("theme"))]


PARTS: dict[str, Callable[[sa.Connection], Any]] = {
    "name": lambda connection: connection.scalar(sa.select(schema.home.c.name)),
    "model": _choices,
    "folders": roots.listed,
    "themes": _themes,
    "word_list": word_lists.current_text,
}
"""What a backup holds of the library as a whole. `indexer.export.restoring` reads each part back."""


class Work:
    def __init__(self, connection: sa.Connection, is_damaged: bool = False) -> None:
        """Of a catalog that `is_damaged`, what cannot be read is left out."""
        self._connection, self._tolerated = connection, _DAMAGE if is_damaged else ()
        inspector = sa.inspect(connection)
        self._tables = set(inspector.get_table_names())
        there = {column["name"] for column in inspector.get_columns(schema.pictures.name)}
        self._columns = [column.label(column.key) for column in _pictures if column.name in there]
        self._is_current = there >= {column.name for column in _pictures}
        self._names: dict[str, str] = {}
        self._examples: dict[int, list[str]] = defaultdict(list)
        self._asides: dict[int, dict[str, Any]] = defaultdict(dict)
        with suppress(*self._tolerated):
            for row in connection.execute(_ASIDE_WORDS) if self._is_current else ():
                self._asides[row.picture][row.reason] = row.words
        with suppress(*self._tolerated):
            if "theme_names" in self._tables:
                self._names = {id: name for id, name in connection.execute(sa.text(_RELEASED_NAMES))}  # noqa: C416
            if self._is_current:
                for row in connection.execute(sa.select(schema.theme_examples)):
                    self._examples[row.picture].append(row.theme)

    def of_library(self) -> Record:
        parts = {}
        for name, read in PARTS.items() if self._is_current else ():
            with suppress(*self._tolerated):
                parts[name] = read(self._connection)
        return {name: part for name, part in parts.items() if part}

    def beyond_pictures(self, tombstones_a_line: int = _TOMBSTONES_A_LINE) -> Iterator[Record]:
        """What goes into the `themetag` objects of as many lines."""
        if library := self.of_library():
            yield {"format": FORMAT, "library": library}
        for tombstones in batched(self._tombstones(), tombstones_a_line):
            yield {"format": FORMAT, "forgotten": tombstones}

    def of_pictures(self, numbers: Sequence[int]) -> dict[int, Record]:
        return self._records(self._rows(_pictures.number.in_(numbers)))

    def lines(self, everything: bool = False) -> Iterator[str]:
        """A backup with no tags of the model, and unless `everything`, only of pictures that have work."""
        for extra in self.beyond_pictures(tombstones_a_line=1):
            yield json.dumps({"themetag": extra}) + "\n"
        # What `enrich` has borrowed is fetched again.
        is_upload = sa.and_(_pictures.upload.is_not(None), ~_pictures.upload.startswith("uploads/borrowed/"))
        has_work = sa.or_(pictures.HAS_WORDS, is_upload, _pictures.listed if everything else sa.false())
        if self._asides:
            has_work |= _pictures.number.in_(_ASIDE_WORDS.with_only_columns(schema.asides.c.picture))
        if self._names or self._examples:
            is_example = _pictures.number.in_(sa.select(schema.theme_examples.c.picture))
            has_work |= is_example if self._examples else _pictures.listed
        for rows in self._pages(~_pictures.forgotten, has_work):
            yield from (json.dumps(record) + "\n" for record in self._records(rows).values())

    def _tombstones(self) -> Iterator[Record]:
        if not self._is_current:
            return
        numbers: list[int] = []
        with suppress(*self._tolerated):
            numbers = list(self._connection.scalars(sa.select(schema.forgotten.c.picture)))
        for batch in batched(numbers):
            stashes = self._beside(schema.forgotten.c.picture, batch)
            for number, record in self._records(
                self._rows(_pictures.number.in_(batch), _pictures.forgotten)
            ).items():
                if stash := stashes.get(number):
                    record["themetag"] |= {name: part or {} for name, part in (stash.work or {}).items()}
                    record["themetag"]["facts"] = _without_position(record["themetag"].get("facts"))
                    yield record | {"since": stash.since, "erased": stash.work is None}

    def _pages(self, *conditions: Any) -> Iterator[list[sa.Row[Any]]]:
        last = 0
        # No picture is made without a revision.
        for bound in (schema.state.c.revision, sa.func.max(_pictures.number)):
            with suppress(*self._tolerated):
                last = self._connection.scalar(sa.select(bound)) or 0
        for first in range(1, last + 1, ROWS_A_QUERY):
            yield self._between(first, min(last, first + ROWS_A_QUERY - 1), conditions)

    def _between(self, first: int, last: int, conditions: Sequence[Any]) -> list[sa.Row[Any]]:
        query = sa.select(*self._columns).where(_pictures.number.between(first, last), *conditions)
        with suppress(*self._tolerated):
            # A range reads one row past its end, which may be the damaged one.
            exact = sa.select(*self._columns).where(_pictures.number == first, *conditions)
            return list(self._connection.execute(exact if first == last else query))
        if first == last:
            return []
        middle = (first + last) // 2
        return self._between(first, middle, conditions) + self._between(middle + 1, last, conditions)

    def _rows(self, *conditions: Any) -> list[sa.Row[Any]]:
        with suppress(*self._tolerated):
            return list(self._connection.execute(sa.select(*self._columns).where(*conditions)))
        return []

    def _beside(self, key: sa.Column[Any], values: Iterable[Any]) -> dict[Any, sa.Row[Any]]:
        with suppress(*self._tolerated):
            if key.table.name in self._tables:
                rows = self._connection.execute(sa.select(key.table).where(key.in_(list(values))))
                return {row._mapping[key]: row for row in rows}
        return {}

    def _records(self, rows: Sequence[sa.Row[Any]]) -> dict[int, Record]:
        looks = self._beside(schema.fingerprints.c.content_hash, (row.content_hash for row in rows))
        agreements = self._beside(schema.agreements.c.picture, (row.number for row in rows))
        sources = self._beside(schema.label_sources.c.picture, (row.number for row in rows))
        records = {}
        for row in rows:
            look = looks.get(row.content_hash)
            work = {
                "format": 1,
                "content": row.content_hash,
                "ref": row.ref,
                "attributes": row.attributes,
                **{name: getattr(row, name) or {} for name in _WORDS},
                "look": look
                and {"width": look.width, "height": look.height, "sketch": b64encode(look.sketch).decode()},
            }
            extras = {
                "facts": _without_position(getattr(row, "facts", None)),
                "theme_names": [self._names[id] for id, *_ in row.annotation[1] if id in self._names],
                "example_of": self._examples.get(row.number),
                "kept_aside": self._asides.get(row.number),
                "upload": row.upload,
                "agreement": row.number in agreements and agreements[row.number].agreement,
                "label_sources": row.number in sources and sources[row.number].sources,
            }
            work |= {name: part for name, part in extras.items() if part}
            taken = row.taken.isoformat(timespec="seconds")
            records[row.number] = {"id": row.id, "path": row.path, "taken": taken, "themetag": work}
        return records


def _without_position(facts: Record | None) -> Record:
    """Where a picture was taken is private, and no person's work."""
    return {name: fact for name, fact in (facts or {}).items() if name != "position"}


def snapshot_key(note: str = "") -> str:
    """Their names sort by time."""
    return f"{SNAPSHOTS}/{datetime.now(UTC):{STAMP}}{note and '-' + note}.jsonl.gz"


def write_compressed(file: BinaryIO, lines: Iterable[str]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
        for batch in batched(lines):
            packed.write("".join(batch).encode())
