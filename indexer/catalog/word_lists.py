"""The owner's word list, with the lists before it, and the rules for tags that follow from it."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any

import sqlalchemy as sa

from annotator.annotation import SHOWN
from annotator.words.identity import OPEN, WordIdentity
from annotator.words.vocabulary import Vocabulary
from annotator.words.word_list import WordList
from indexer.catalog import schema
from indexer.latest import Latest

table = schema.word_lists

KEPT = 100
"""So many changes can be undone."""

_versions = schema.versions.c
_NEWEST = sa.select(
    sa.select(table.c.digest).order_by(table.c.number.desc()).limit(1).scalar_subquery(),
    *(
        sa.select(column).order_by(_versions.number.desc()).limit(1).scalar_subquery()
        for column in (_versions.name, _versions.threshold)
    ),
)
_identity: Latest[WordIdentity] = Latest()


@dataclass(frozen=True, slots=True)
class Rules:
    """How a library turns what is stored of a picture into its tags."""

    identity: WordIdentity = OPEN
    threshold: float = SHOWN
    """The model's tags are shown from this score up."""


DEFAULT_RULES = Rules()


def rules(connection: sa.Connection) -> Rules:
    """One small query, unless the list or the model has changed since the last call."""
    digest, model, threshold = connection.execute(_NEWEST).one()

    def read() -> WordIdentity:
        listed = connection.scalar(sa.select(table.c.text).where(table.c.digest == digest).limit(1))
        closed = connection.scalar(sa.select(schema.models.c.vocabulary).where(schema.models.c.name == model))
        return WordIdentity(
            Vocabulary.parse(closed, "the library's vocabulary") if closed else None,
            _parsed(listed or ""),
        )

    # Both are unique among all libraries, so that those of one process can share the cache.
    return Rules(_identity.get((digest, model), read), threshold or SHOWN)


def install(connection: sa.Connection, words: WordList) -> bool:
    """Returns whether that is a change."""
    text = words.to_text()
    if changes := text != current_text(connection):
        _append(connection, text, undo_to=newest_number(connection))
    return changes


def can_go_back(connection: sa.Connection) -> bool:
    return _earlier(connection) is not None


def go_back(connection: sa.Connection) -> bool:
    """The earlier list becomes the newest again. Returns whether there was one."""
    if earlier := _earlier(connection):
        _append(connection, *earlier)
    return earlier is not None


def newest_number(connection: sa.Connection) -> int:
    """0 stands for the empty list with which a library starts."""
    return connection.scalar(sa.select(sa.func.max(table.c.number))) or 0


def current_text(connection: sa.Connection) -> str:
    return row.text if (row := _row(connection, newest_number(connection))) else ""


def restore(connection: sa.Connection, text: str) -> None:
    """Take in a backup's list. What the library's own says of a word stands."""
    install(connection, _parsed(current_text(connection)).over(_parsed(text)))


def identities_since(connection: sa.Connection, number: int) -> list[WordIdentity]:
    closed = rules(connection).identity.closed
    texts = {*connection.scalars(sa.select(table.c.text).where(table.c.number >= number))}
    return [WordIdentity(closed, _parsed(text)) for text in texts | ({""} if number == 0 else set())]


@lru_cache(maxsize=4)
def _parsed(text: str) -> WordList:
    return WordList.parse(text, "the library's word list")


def _row(connection: sa.Connection, number: int) -> sa.Row[Any] | None:
    return connection.execute(sa.select(table).where(table.c.number == number)).first()


def _earlier(connection: sa.Connection) -> tuple[str, int | None] | None:
    if (newest := _row(connection, newest_number(connection))) is None or newest.undo_to is None:
        return None
    if newest.undo_to == 0:
        return "", None
    return (row.text, row.undo_to) if (row := _row(connection, newest.undo_to)) else None


def _append(connection: sa.Connection, text: str, undo_to: int | None) -> None:
    number, digest = newest_number(connection) + 1, sha256(text.encode()).hexdigest()
    connection.execute(sa.insert(table).values(number=number, digest=digest, text=text, undo_to=undo_to))
    # An undo adds a row too.
    connection.execute(sa.delete(table).where(table.c.number < number - 2 * KEPT))
