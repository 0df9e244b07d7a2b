"""Features in the catalog, kept by content hash and encoder, so that no bytes are encoded twice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import sqlalchemy as sa

from annotator.arrays import Floats
from indexer.catalog import schema
from indexer.catalog.database import Catalog
from indexer.catalog.rows import ROWS_A_QUERY, select_in

table = schema.features
_pictures = schema.pictures.c

# Half precision moves a cosine by less than 0.001, and halves the largest table.
_STORED = np.dtype("<f2")


@dataclass(frozen=True, slots=True)
class FeatureRow:
    position: int
    """Rises each time that any picture gets features, and is never used again."""
    id: str
    features: Floats = field(repr=False, compare=False)


def load(connection: sa.Connection, encoder: str, content_hashes: Iterable[str]) -> dict[str, Floats]:
    rows = select_in(connection, _made_by(encoder), table.c.content_hash, content_hashes)
    return {row.content_hash: _vector(row.vector) for row in rows}


@cache
def _made_by(encoder: str) -> sa.Select[Any]:
    return sa.select(table.c.content_hash, table.c.vector).where(table.c.encoder == encoder)


def save(connection: sa.Connection, encoder: str, features: Mapping[str, Floats]) -> None:
    known = load(connection, encoder, features)
    rows = [
        {"content_hash": content_hash, "encoder": encoder, "vector": vector.astype(_STORED).tobytes()}
        for content_hash, vector in features.items()
        if content_hash not in known
    ]
    if rows:
        connection.execute(sa.insert(table), rows)


def erase(connection: sa.Connection, content_hash: str) -> None:
    connection.execute(sa.delete(table).where(table.c.content_hash == content_hash))


class StoredFeatures:
    """The features of the pictures that are in the library now, as the vector file reads them."""

    def __init__(self, catalog: Catalog, encoder: str) -> None:
        self._catalog = catalog
        theirs = sa.and_(table.c.content_hash == _pictures.content_hash, table.c.encoder == encoder)
        self._query = (
            sa.select(_pictures.encoded, _pictures.id, table.c.vector)
            .join_from(schema.pictures, table, theirs)
            .where(_pictures.listed, _pictures.encoded.is_not(None))
        )

    def position(self) -> int:
        return self._catalog.state().encoded

    def features(self, ids: Sequence[str]) -> dict[str, Floats]:
        # An ID may have been typed, and PostgreSQL refuses text with a NUL.
        return {row.id: row.features for row in self._having(_pictures.id, filter(str.isprintable, ids))}

    def features_at(self, positions: Sequence[int]) -> list[FeatureRow]:
        return self._having(_pictures.encoded, map(int, positions))

    def features_since(self, position: int) -> Iterator[FeatureRow]:
        query = self._query.order_by(_pictures.encoded).limit(ROWS_A_QUERY)
        while True:
            with self._catalog.reading() as connection:
                page = connection.execute(query.where(_pictures.encoded > position)).all()
            yield from map(_feature_row, page)
            if len(page) < ROWS_A_QUERY:
                return
            position = page[-1].encoded

    def _having(self, column: sa.Column[Any], values: Iterable[Any]) -> list[FeatureRow]:
        with self._catalog.reading() as connection:
            return list(map(_feature_row, select_in(connection, self._query, column, values)))


def _feature_row(row: Sequence[Any]) -> FeatureRow:
    position, id, vector = row
    return FeatureRow(position, id, _vector(vector))


def _vector(stored: bytes) -> Floats:
    return np.frombuffer(stored, _STORED).astype(np.float32)
