"""The owner's word list, with the lists before it, and the rules for tags that follow from it."""

from dataclasses import dataclass

import sqlalchemy as sa

from annotator.annotation import SHOWN
from annotator.words.identity import OPEN, WordIdentity
from annotator.words.vocabulary import Vocabulary
from annotator.words.word_list import EMPTY_WORD_LIST, WordList
from indexer.catalog import schema
from indexer.latest import Latest

table = schema.word_lists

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
            WordList.parse(listed, "the library's word list") if listed else EMPTY_WORD_LIST,
        )

    # Both are unique among all libraries, so that those of one process can share the cache.
    return Rules(_identity.get((digest, model), read), threshold or SHOWN)
