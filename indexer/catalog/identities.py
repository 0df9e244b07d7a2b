"""Which picture each content hash belongs to."""

from collections.abc import Iterable

import sqlalchemy as sa

from indexer.catalog import schema
from indexer.catalog.rows import select_in

_IDENTITIES = sa.select(schema.identities)


def owners(
    connection: sa.Connection, content_hashes: Iterable[str], ref: str | None = None
) -> dict[str, int]:
    """The picture that each of these hashes belongs to. Bytes uploaded with a `ref` are a picture apart."""
    known = schema.identities.c
    query = sa.select(known.content_hash, known.picture).where(known.ref == (ref or ""))
    return {
        row.content_hash: row.picture
        for row in select_in(connection, query, known.content_hash, content_hashes)
    }


def owners_by_ref(
    connection: sa.Connection, content_hashes: Iterable[str]
) -> dict[tuple[str, str | None], int]:
    """As `owners`, under every ref."""
    known = schema.identities.c
    rows = select_in(connection, _IDENTITIES, known.content_hash, content_hashes)
    return {(row.content_hash, row.ref or None): row.picture for row in rows}


def claim_content(connection: sa.Connection, content_hash: str, picture: int) -> None:
    if not owners(connection, [content_hash]):
        connection.execute(
            sa.insert(schema.identities).values(content_hash=content_hash, ref="", picture=picture)
        )


def pass_contents(connection: sa.Connection, giver: int, heir: int) -> None:
    known = schema.identities.c
    connection.execute(sa.update(schema.identities).where(known.picture == giver).values(picture=heir))


def disown_content(connection: sa.Connection, content_hash: str, picture: int) -> None:
    known = schema.identities.c
    connection.execute(
        sa.delete(schema.identities).where(known.content_hash == content_hash, known.picture == picture)
    )


def contents_of(connection: sa.Connection, numbers: Iterable[int]) -> set[str]:
    """Every hash that these pictures have had."""
    known = schema.identities.c
    return {
        row.content_hash
        for row in select_in(connection, sa.select(known.content_hash), known.picture, numbers)
    }
