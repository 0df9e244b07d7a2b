"""Origins: what a photo keeps when its file is both rewritten and moved, as numbers that can be looked up."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, fields
from hashlib import blake2s
from pathlib import PurePath

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.rows import delete_in, select_in
from indexer.descriptions import Facts

table = schema.origins

_MOST = 2000
"""Candidates for one batch and clue. A site may call every picture image.jpg."""
_ALL = sa.select(table)


@dataclass(frozen=True, slots=True)
class Origin:
    look: int | None = None
    """Of its fingerprint."""
    document: int | None = None
    shot: int | None = None
    """Of its camera and the time of the shot."""
    name: int | None = None

    @classmethod
    def of(cls, path: str, sketch: bytes, facts: Facts) -> "Origin":
        shot = facts.shot and f"{facts.shot} {facts.camera}"
        texts = (facts.document_id, shot, PurePath(path).stem.lower())
        return cls(*(number_of(clue) if clue else None for clue in (sketch, *map(os.fsencode, texts))))


def number_of(clue: bytes) -> int:
    return int.from_bytes(blake2s(clue, digest_size=8).digest(), signed=True)


def load(connection: sa.Connection, pictures: Iterable[int]) -> dict[int, Origin]:
    return {row[0]: Origin(*row[1:]) for row in select_in(connection, _ALL, table.c.picture, pictures)}


def save(connection: sa.Connection, origins: Mapping[int, Origin]) -> None:
    known = load(connection, origins)
    if changed := {number: origin for number, origin in origins.items() if origin != known.get(number)}:
        delete_in(connection, table.c.picture, changed.keys() & known.keys())
        connection.execute(sa.insert(table), [{"picture": n, **asdict(o)} for n, o in changed.items()])


def drop(connection: sa.Connection, picture: int) -> None:
    delete_in(connection, table.c.picture, [picture])


def sharing(connection: sa.Connection, origins: Iterable[Origin]) -> dict[int, Origin]:
    """The pictures that have any clue in common with one of these."""
    found: dict[int, Origin] = {}
    for clue, numbers in zip(fields(Origin), zip(*map(astuple, origins), strict=True), strict=False):
        if wanted := set(numbers) - {None}:
            rows = connection.execute(_ALL.where(table.c[clue.name].in_(wanted)).limit(_MOST))
            found |= {row[0]: Origin(*row[1:]) for row in rows}
    return found
