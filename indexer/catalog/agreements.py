"""Agreements: how a picture's keywords and its files stood to each other at the last reading or export."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from annotator.metadata.baseline import Baseline, Digests
from annotator.metadata.keywords import Keywords
from indexer.catalog import schema
from indexer.catalog.rows import delete_in, select_in
from indexer.descriptions import NO_CORRECTIONS, NO_DESCRIPTION, NO_FACTS, Corrections, Description, Facts

table = schema.agreements

_ALL = sa.select(table)
_KEYWORDS, _DIGESTS = ("own", "held", "written"), ("deleted", "refused")


@dataclass(frozen=True, slots=True)
class Agreement:
    files: Mapping[str, Baseline] = field(default_factory=dict)
    """By path. What was deleted from one copy was deleted from all, so that is kept apart."""
    deleted: Digests = frozenset()
    own: Keywords = field(default_factory=Keywords)
    """The keywords that people gave in other programs."""
    held: Keywords = field(default_factory=Keywords)
    """Those of them that no file has now, though nobody deleted them there."""
    text: Description = NO_DESCRIPTION
    facts: Facts = NO_FACTS
    """Captions, names and places that are held likewise, until the files have some again."""
    written: Keywords = field(default_factory=Keywords)
    """What the files have only because an export put it there."""
    exported: Corrections = NO_CORRECTIONS
    """The words that the last export gave and took off. A later edit of the files overrules these."""
    correction: int = 0
    """The number of the library's last correction before that export."""
    refused: Digests = frozenset()
    """What is `deleted` only because of this library's corrections."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Agreement":
        values: dict[str, Any] = {name: _keywords(*stored[name]) for name in _KEYWORDS if name in stored}
        values |= {name: frozenset(stored.get(name, "").split()) for name in _DIGESTS}
        return cls(
            files={path: Baseline.from_json(each) for path, each in stored.get("files", {}).items()},
            text=Description.from_json(stored.get("text")),
            facts=Facts.from_json(stored.get("facts")),
            exported=Corrections.from_json(stored.get("exported")),
            correction=int(stored.get("correction", 0)),
            **values,
        )

    def to_json(self) -> dict[str, Any]:
        keywords = {name: each for name in _KEYWORDS if (each := getattr(self, name)).words}
        values = {
            "files": {path: baseline.to_json() for path, baseline in self.files.items()},
            "text": self.text.to_json(),
            "facts": self.facts.to_json(),
            "exported": self.exported.to_json(),
            "correction": self.correction,
            **{name: (each.flat, each.branches) for name, each in keywords.items()},
            **{name: " ".join(sorted(getattr(self, name))) for name in _DIGESTS},
        }
        return {name: value for name, value in values.items() if value}


NO_AGREEMENT = Agreement()


def load(connection: sa.Connection, pictures: Iterable[int]) -> dict[int, Agreement]:
    """Of those pictures that have one: most have no keyword and were never exported."""
    rows = select_in(connection, _ALL, table.c.picture, pictures)
    return {row.picture: Agreement.from_json(row.agreement) for row in rows}


def save(connection: sa.Connection, agreements: Mapping[int, Agreement]) -> None:
    delete_in(connection, table.c.picture, agreements)
    if rows := [{"picture": n, "agreement": a.to_json()} for n, a in agreements.items() if a != NO_AGREEMENT]:
        connection.execute(sa.insert(table), rows)


def _keywords(flat: Iterable[str], branches: Iterable[Iterable[str]]) -> Keywords:
    return Keywords(tuple(flat), tuple(map(tuple, branches)))
