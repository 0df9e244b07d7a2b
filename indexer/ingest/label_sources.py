"""Which label file gave a picture which words: a second file adds to them, a new version replaces them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import delete_in, select_in
from indexer.descriptions import Description, spelling, without

table = schema.label_sources

Sources = Mapping[str, Description]
"""By the label file's path."""

UNKNOWN = ""
"""Stands for whatever gave labels without saying so, such as an earlier release."""

_ALL = sa.select(table)
_COPY = re.compile(
    r"(?:[\s_.-]+(?:copy|v\d+|corrected|fixed|edited|revised|updated|new|final)(?: \d+)?|\s*\(\d+\))+$"
    "|^copy of "
)


def of(connection: sa.Connection, entries: Iterable[Entry]) -> dict[int, dict[str, Description]]:
    """Together they say what the picture's labels say now."""
    entries = list(entries)
    stored = load(connection, (entry.number for entry in entries))
    return {entry.number: _accounting_for(entry.labels, stored.get(entry.number, {})) for entry in entries}


def load(connection: sa.Connection, numbers: Iterable[int]) -> dict[int, dict[str, Description]]:
    return {
        row.picture: from_json(row.sources) for row in select_in(connection, _ALL, table.c.picture, numbers)
    }


def save(connection: sa.Connection, sources: Mapping[int, Sources]) -> None:
    delete_in(connection, table.c.picture, sources)
    if rows := [{"picture": number, "sources": to_json(each)} for number, each in sources.items() if each]:
        connection.execute(sa.insert(table), rows)


def add(connection: sa.Connection, sources: Mapping[int, Sources]) -> None:
    known = load(connection, sources)
    save(connection, {number: {**each, **known.get(number, {})} for number, each in sources.items() if each})


def from_json(stored: Mapping[str, dict] | None) -> dict[str, Description]:
    return {source: Description.from_json(said) for source, said in (stored or {}).items()}


def to_json(sources: Sources) -> dict[str, dict]:
    return {source: said.to_json() or {} for source, said in sources.items()}


def earlier_versions(source: str, pairs: Iterable[tuple[Sources, Description]]) -> dict[str, bool]:
    """The sources of which a label file is a new version, each with whether its name makes that sure.

    `pairs` holds what each of its pictures had, and what it says of that picture.
    """
    words: Counter[str] = Counter()
    repeated: Counter[str] = Counter()
    for had, said in pairs:
        for name, earlier in had.items():
            words[name] += len(_words(earlier))
            repeated[name] += len(_words(earlier) & _words(said))
    found = {}
    for name in words:
        old, new = (PurePath(each).stem.casefold() for each in (name, source))
        is_copy = name != UNKNOWN and old != new and _COPY.sub("", old) == _COPY.sub("", new)
        is_namesake = name != UNKNOWN and (old.startswith(new) or new.startswith(old))
        if name == source or is_copy or 2 * repeated[name] > words[name] or (is_namesake and repeated[name]):
            found[name] = name == source
    return found


def _words(said: Description) -> set[str]:
    return set(map(spelling, said.keywords + said.caption_words))


def _accounting_for(labels: Description, sources: Sources) -> dict[str, Description]:
    current = {
        name: replace(said, keywords=without(said.keywords, without(said.keywords, labels.keywords)))
        for name, said in sources.items()
    }
    rest = labels
    for said in current.values():
        rest = Description(
            without(rest.keywords, said.keywords),
            without(rest.ancestors, said.ancestors),
            without(rest.captions, said.captions),
            without(rest.caption_words, said.caption_words),
            without(rest.context, said.context),
            None if rest.ref == said.ref else rest.ref,
        )
    return {UNKNOWN: current.pop(UNKNOWN, Description()) | rest, **current} if rest.to_json() else current
