"""The pictures. Every change to one goes through `edit`, which keeps revisions, counts and the log true."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import starmap
from operator import attrgetter, itemgetter
from secrets import token_hex
from typing import Any, Literal

import sqlalchemy as sa

from annotator.annotation import Annotation, Tag, ThemeWeight
from indexer.attributes import Attributes
from indexer.catalog import claims, files, identities, schema
from indexer.catalog.database import Catalog, advance, read_state
from indexer.catalog.rows import ROWS_A_QUERY, batched, select_in, update_each
from indexer.catalog.word_lists import DEFAULT_RULES, Rules, rules
from indexer.descriptions import NO_FACTS, Corrections, Description, Facts, PeopleLabels

table = schema.pictures

# The annotation is most of a row, and comes as text so that it need not be parsed for an entry that is known.
_ALL = sa.select(*(sa.cast(each, sa.Text) if each.key == "annotation" else each for each in table.c))
_PLACES = sa.select(table.c.encoded, table.c.number).where(table.c.listed)
_NEXT_NUMBERS = sa.text(
    "SELECT nextval(pg_get_serial_sequence('pictures', 'number')) FROM generate_series(1, :count)"
)
_COLUMNS = table.c.keys()
_VALUES = attrgetter(*_COLUMNS)
_STAMPS = sa.select(table.c.number, table.c.revision, table.c.log)
_STAMP = itemgetter(*map(_COLUMNS.index, _STAMPS.selected_columns.keys()))

Status = Literal["queued", "done", "failed"]
NO_ANNOTATION = Annotation((), ())


@dataclass(frozen=True, slots=True)
class Entry:
    """A picture as the catalog holds it."""

    number: int
    id: str
    key: str
    """Its name in the model: its ID, unless it came with a model that knew it by another."""
    content_hash: str
    """The hash of the bytes that its features and thumbnail are made from."""
    path: str
    """Where it is, or was last seen; for an upload, the name that it came with."""
    taken: datetime
    upload: str | None = None
    """The key of its bytes in the store."""
    ref: str | None = None
    attributes: Attributes = field(default_factory=dict)
    status: Status = "queued"
    error: str | None = None
    width: int | None = None
    height: int | None = None
    keywords: Description = field(default_factory=Description)
    facts: Facts = NO_FACTS
    labels: Description = field(default_factory=Description)
    corrections: Corrections = field(default_factory=Corrections)
    steps: Mapping[str, int] | None = None
    """For each corrected word, the log's position when it was first decided."""
    annotation: Annotation = NO_ANNOTATION
    scores: bytes | None = None
    """What the model stored with the annotation, to redo it quickly after a correction."""
    base: int | None = None
    log: int = 0
    """The annotation is from that version, with the log replayed up to this position."""
    listed: bool = False
    """It has a file or an upload. One that has not is out of search, but still teaches the model."""
    forgotten: bool = False
    revision: int = 0
    encoded: int | None = None
    """Its place in the order in which pictures got their features. NEWLY_ENCODED asks for the next."""
    rules: Rules = field(default=DEFAULT_RULES, compare=False, repr=False)
    """The library's, when the entry was loaded. No part of its row."""

    @property
    def description(self) -> Description:
        return self.keywords | self.labels

    @property
    def people_labels(self) -> PeopleLabels:
        return PeopleLabels.of(self.description, self.corrections, self.rules.identity)

    @property
    def tags(self) -> tuple[Tag, ...]:
        """People's, and then the model's, weak ones included."""
        return self.people_labels.over(self.annotation.tags, self.rules.identity)

    @property
    def shown_tags(self) -> tuple[Tag, ...]:
        return tuple(tag for tag in self.tags if tag.score >= self.rules.threshold)

    @property
    def reference(self) -> str | None:
        """The ref of its upload, or else the one that a label file gave it."""
        return self.ref or self.labels.ref

    @property
    def searchable(self) -> bool:
        return self.listed and self.status == "done"


NEWLY_ENCODED = -1
IS_READ = sa.and_(table.c.listed, table.c.encoded.is_not(None), table.c.error.is_(None))
HAS_WORDS = sa.or_(
    table.c.keywords.is_not(None), table.c.labels.is_not(None), table.c.corrections.is_not(None)
)


@dataclass(frozen=True, slots=True)
class Newcomer:
    content_hash: str
    path: str
    taken: datetime
    ref: str | None = None
    key: str | None = None
    id: str | None = None


def create(connection: sa.Connection, newcomers: Collection[Newcomer]) -> list[int]:
    """New pictures own their bytes at once, and are listed when `edit` finds a file or an upload."""
    entries = []
    for number, new in zip(_new_numbers(connection, len(newcomers)), newcomers, strict=True):
        id = new.id or token_hex(10)
        entries.append(Entry(number, id, new.key or id, new.content_hash, new.path, new.taken, ref=new.ref))
    if entries:
        connection.execute(sa.insert(table), [_row(entry) for entry in entries])
        rows = [{"content_hash": e.content_hash, "ref": e.ref or "", "picture": e.number} for e in entries]
        connection.execute(sa.insert(schema.identities), rows)
    return [entry.number for entry in entries]


def _new_numbers(connection: sa.Connection, count: int) -> Iterable[int]:
    if count and connection.dialect.name == "postgresql":
        return connection.scalars(_NEXT_NUMBERS, {"count": count}).all()
    return range(first := last_number(connection) + 1, first + count)


def find_or_create(connection: sa.Connection, newcomers: Collection[Newcomer]) -> dict[str, int]:
    """The picture for each hash."""
    found = identities.owners(connection, (new.content_hash for new in newcomers))
    unknown: dict[str, Newcomer] = {}
    for new in newcomers:
        if new.content_hash not in found:
            unknown.setdefault(new.content_hash, new)
    return found | dict(zip(unknown, create(connection, unknown.values()), strict=True))


def edit(
    connection: sa.Connection, numbers: Iterable[int], change: Callable[[Entry], Entry] = lambda entry: entry
) -> list[Entry]:
    """Apply `change` to pictures, take note of changes to their files, and return them as they now are."""
    claims.claim_too(connection, numbers := list(numbers))
    return revise(connection, load(connection, numbers).values(), change)


def revise(
    connection: sa.Connection, entries: Iterable[Entry], change: Callable[[Entry], Entry]
) -> list[Entry]:
    """As `edit`, for entries that this transaction has claimed and then loaded."""
    before = {entry.number: entry for entry in entries}
    present = files.paths_of(connection, before)
    state = read_state(connection)
    steps: Counter[str] = Counter()
    after, logged = [], []
    for old in before.values():
        new = _placed(change(old), present.get(old.number, []))
        if new.encoded == NEWLY_ENCODED or (new.encoded and new.listed and not old.listed):
            steps["encoded"] += 1
            new = replace(new, encoded=state.encoded + steps["encoded"])
        if new.corrections != old.corrections:
            decided = (*new.corrections.added, *new.corrections.removed)
            new = replace(new, steps={w: (old.steps or {}).get(w, state.log + 1) for w in decided} or None)
        if _teaches_anew(old, new):
            steps["log"] += 1
            logged.append({"position": state.log + steps["log"], "picture": new.number})
        steps[old.status] -= old.listed
        steps[new.status] += new.listed
        steps["revision"] += 1
        after.append(replace(new, revision=state.revision + steps["revision"]))
    if after and (pending := claims.unnumbered(connection)):
        # Until the commit numbers them, the revisions and places here are only guesses.
        _update(connection, after, _changed_columns(before, after) - {"revision"})
        pending.add(steps, _revised(before, after), (row["picture"] for row in logged))
    elif after:
        _update(connection, after, _changed_columns(before, after))
        advance(connection, **steps)
        if logged:
            connection.execute(sa.insert(schema.log), logged)
    return after


def confirm(connection: sa.Connection, numbers: Iterable[int], log: int) -> None:
    """Note that their annotations hold up to this position of the log too, which makes no new revision."""
    for batch in batched(numbers):
        connection.execute(
            sa.update(table).where(table.c.number.in_(batch), table.c.log < log).values(log=log)
        )


def _changed_columns(before: Mapping[int, Entry], after: Iterable[Entry]) -> set[str]:
    return {
        column
        for new in after
        for column, was, now in zip(_COLUMNS, _VALUES(before[new.number]), _VALUES(new), strict=True)
        if was is not now and (was != now or column == "attributes")  # To Python, 1 and True are equal.
    }


def _update(connection: sa.Connection, entries: Iterable[Entry], columns: Collection[str]) -> None:
    """SQLite rewrites the index of each column that is set, even to the value that it had."""
    if columns:
        update_each(connection, table, [_row(entry, ("number", *columns)) for entry in entries])


def _revised(before: Mapping[int, Entry], after: Iterable[Entry]) -> dict[int, bool]:
    """Neither search nor the feed knows of a picture that only waits to be read, so it needs no revision."""
    return {
        new.number: new.encoded is not None and new.encoded != before[new.number].encoded
        for new in after
        if new.encoded or new.base or new.forgotten or new.status != "queued"
    }


def _placed(entry: Entry, paths: list[str]) -> Entry:
    path = paths[0] if paths and entry.path not in paths else entry.path
    listed = not entry.forgotten and bool(paths or entry.upload)
    return entry if (path, listed) == (entry.path, entry.listed) else replace(entry, path=path, listed=listed)


def _teaches_anew(old: Entry, new: Entry) -> bool:
    if new.forgotten and not old.forgotten:
        return True
    inputs = [(e.keywords, e.labels, e.corrections, e.encoded) for e in (old, new)]
    if inputs[0] == inputs[1]:
        return False
    return new.people_labels != old.people_labels or (bool(new.people_labels) and new.encoded != old.encoded)


def load(connection: sa.Connection, numbers: Iterable[int]) -> dict[int, Entry]:
    return {entry.number: entry for entry in having(connection, "number", numbers)}


def reload(connection: sa.Connection, entries: Collection[Entry]) -> list[Entry]:
    """As they are now, which is quick for those that have not changed."""
    same = _by_stamp(entries, rules(connection))
    stamps = list(map(tuple, select_in(connection, _STAMPS, table.c.number, (e.number for e in entries))))
    changed = having(connection, "number", (stamp[0] for stamp in stamps if stamp not in same))
    return [*(same[stamp] for stamp in stamps if stamp in same), *changed]


def having(connection: sa.Connection, column: str, values: Iterable[Any]) -> list[Entry]:
    return _entries(connection, list(select_in(connection, _ALL, table.c[column], values)))


def where(
    connection: sa.Connection,
    *conditions: Any,
    order: str = "number",
    limit: int,
    known: Iterable[Entry] = (),
) -> list[Entry]:
    """`known` entries, from any earlier time, save work where they still hold."""
    query = _ALL.where(*conditions).order_by(table.c[order]).limit(limit)
    return _entries(connection, connection.execute(query).all(), known)


def pages(
    catalog: Catalog, *conditions: Any, order: str = "number", after: int = 0, known: Collection[Entry] = ()
) -> Iterator[list[Entry]]:
    """Any number of pictures, with no transaction held open between two pages."""
    while True:
        with catalog.reading() as connection:
            page = where(
                connection, *conditions, table.c[order] > after, order=order, limit=ROWS_A_QUERY, known=known
            )
        if page:
            yield page
        if len(page) < ROWS_A_QUERY:
            return
        after = getattr(page[-1], order)


def count(connection: sa.Connection, *conditions: Any) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table).where(*conditions)).scalar_one()


def last_number(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(table.c.number))) or 0


def numbers_of(connection: sa.Connection, ids: Iterable[str]) -> list[int]:
    return [row.number for row in select_in(connection, sa.select(table.c.number), table.c.id, ids)]


def numbers_at(connection: sa.Connection, positions: Sequence[int]) -> list[int]:
    """In order, of the listed pictures that have these places among the encoded."""
    found = dict(map(tuple, select_in(connection, _PLACES, table.c.encoded, positions)))
    return [found[position] for position in positions if position in found]


def tagged_before(connection: sa.Connection, version: int, numbers: range) -> list[int]:
    """Those of `numbers` whose tags are from an earlier version."""
    among = table.c.number.between(numbers[0], numbers[-1])
    return list(
        connection.scalars(sa.select(table.c.number).where(among, table.c.base < version, table.c.listed))
    )


def of_refs(connection: sa.Connection, refs: Iterable[str]) -> list[Entry]:
    """Those that are in the library now, oldest first."""
    return sorted((e for e in having(connection, "reference", refs) if e.listed), key=lambda e: e.number)


def unshared(connection: sa.Connection, content_hashes: set[str]) -> set[str]:
    """Those hashes that only forgotten pictures have."""
    return content_hashes - {
        entry.content_hash
        for entry in having(connection, "content_hash", content_hashes)
        if not entry.forgotten
    }


def logged_since(connection: sa.Connection, position: int, last: int) -> list[int]:
    """The pictures of which people have said something new, or which were forgotten, in the log's order."""
    log = schema.log.c
    query = sa.select(log.picture).where(log.position > position, log.position <= last).order_by(log.position)
    return list(dict.fromkeys(connection.scalars(query)))


def _row(entry: Entry, columns: Iterable[str] = _COLUMNS) -> dict[str, Any]:
    return {column: _stored(getattr(entry, column)) for column in columns}


def _stored(value: Any) -> Any:
    if isinstance(value, Annotation):
        tags = [(tag.word, tag.score) for tag in value.tags]
        return tags, [(theme.id, theme.label, theme.weight) for theme in value.themes]
    return value.to_json() if isinstance(value, Description | Facts | Corrections) else value


def _entries(
    connection: sa.Connection, rows: Sequence[sa.Row[Any]], known: Iterable[Entry] = ()
) -> list[Entry]:
    in_force = rules(connection) if rows else DEFAULT_RULES
    same = _by_stamp(known, in_force)
    return [same.get(_STAMP(row)) or _entry(row, in_force) for row in rows]


def _by_stamp(entries: Iterable[Entry], in_force: Rules) -> dict[tuple[int, ...], Entry]:
    """A tagged picture's row changes only with its revision or its place in the log."""
    return {(e.number, e.revision, e.log): e for e in entries if e.base and e.rules == in_force}


def _entry(row: sa.Row[Any], in_force: Rules) -> Entry:
    values = dict(zip(_COLUMNS, row, strict=True))
    tags, themes = json.loads(values["annotation"])
    values["keywords"] = Description.from_json(values["keywords"])
    values["facts"] = Facts.from_json(values["facts"])
    values["labels"] = Description.from_json(values["labels"])
    values["corrections"] = Corrections.from_json(values["corrections"])
    values["annotation"] = Annotation(tuple(starmap(Tag, tags)), tuple(starmap(ThemeWeight, themes)))
    del values["reference"]
    return Entry(**values, rules=in_force)
