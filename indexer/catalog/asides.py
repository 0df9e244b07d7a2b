"""Work that is kept aside: no longer on a picture that search finds, and waiting for a person to look."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.rows import delete_in, select_in
from indexer.descriptions import NO_CORRECTIONS, Corrections, without

table = schema.asides

_pictures = schema.pictures.c


class Reason(StrEnum):
    REPLACED = "replaced"
    """Its file now shows what may be another photo. The work is the picture's own."""
    GONE = "gone"
    """Its last file has vanished. Likewise."""
    SIDECAR = "sidecar"
    """Its keywords went with a sidecar, or were stripped from the file."""
    LABELS = "labels"
    """A label file was taken for a new version of another, and lacks them."""
    OVERRULED = "overruled"
    """Another program has changed what an export had written."""


OF_PICTURE = (Reason.REPLACED, Reason.GONE)
# A picture that is back has its work again.
_WAITING = (
    sa.select(table)
    .join(schema.pictures)
    .where(~_pictures.forgotten, ~(_pictures.listed & table.c.reason.in_([r.value for r in OF_PICTURE])))
)


@dataclass(frozen=True, slots=True)
class Aside:
    picture: int
    reason: str
    words: Corrections = NO_CORRECTIONS
    successor: int | None = None
    """The picture that has taken its place."""
    since: float = field(default_factory=time.time)


def note(connection: sa.Connection, asides: Sequence[Aside]) -> None:
    """Words add up with those that are aside already for the same reason."""
    for aside in asides:
        same = (table.c.picture == aside.picture, table.c.reason == str(aside.reason))
        earlier = connection.scalar(sa.delete(table).where(*same).returning(table.c.words))
        words = Corrections.from_json(earlier).then(aside.words).to_json()
        row = {"picture": aside.picture, "reason": str(aside.reason), "words": words}
        connection.execute(sa.insert(table).values(**row, successor=aside.successor, since=aside.since))


def settle(connection: sa.Connection, reason: Reason, tags: Mapping[int, Sequence[str]]) -> None:
    """Words that their pictures have again are no longer aside."""
    for aside in having(connection, "picture", tags):
        if (
            aside.reason == reason
            and (rest := without(aside.words.added, tags[aside.picture])) != aside.words.added
        ):
            drop(connection, [aside.picture], [reason])
            note(connection, [replace(aside, words=Corrections(rest))] if rest else [])


def waiting(connection: sa.Connection, limit: int | None = None) -> list[Aside]:
    """Newest first."""
    return list(map(_aside, connection.execute(_WAITING.order_by(table.c.since.desc()).limit(limit))))


def having(connection: sa.Connection, column: str, numbers: Iterable[int]) -> list[Aside]:
    return list(map(_aside, select_in(connection, _WAITING, table.c[column], numbers)))


def count_doubtful(connection: sa.Connection, since: float = 0) -> int:
    """The pictures whose work was set aside though nobody seems to have meant it."""
    doubtful = table.c.reason.in_([Reason.REPLACED.value, Reason.SIDECAR.value, Reason.LABELS.value])
    counted = _WAITING.with_only_columns(sa.func.count(table.c.picture.distinct()))
    return connection.execute(counted.where(doubtful, table.c.since >= since)).scalar_one()


def drop(connection: sa.Connection, pictures: Iterable[int], reasons: Iterable[Reason] = Reason) -> None:
    delete_in(connection, table.c.picture, pictures, table.c.reason.in_([reason.value for reason in reasons]))


def _aside(row: sa.Row) -> Aside:
    return Aside(row.picture, row.reason, Corrections.from_json(row.words), row.successor, row.since)
