"""Dividing the copy to search among workers, so that each revision is sent once and not by all of them.

The index's position moves over a share only once all shares before it are done.
"""

import sqlalchemy as sa

from indexer.catalog import synced
from indexer.catalog.database import Catalog, read_state

_places = synced.table.c


def take(catalog: Catalog, index: str) -> range:
    """The revisions that nobody has taken yet."""
    with catalog.writing(durable=False, claims=[index]) as connection:
        taken = max(synced.position(connection, index), synced.position(connection, f"{index} taken"))
        if (last := read_state(connection).revision) > taken:
            synced.move(connection, f"{index} taken", last)
    return range(taken + 1, last + 1)


def finish(catalog: Catalog, index: str, share: range) -> int:
    """Returns the index's position."""
    prefix = f"{index} from "  # No index has a space in its name.
    with catalog.writing(durable=False, claims=[index]) as connection:
        position = before = synced.position(connection, index)
        rows = connection.execute(
            sa.select(synced.table).where(_places.place.startswith(prefix, autoescape=True))
        )
        done = {int(row.place.removeprefix(prefix)): row.revision for row in rows}
        for first, last in sorted([*done.items(), (share[0], share[-1])]):
            position = max(position, last) if first <= position + 1 else position
        if passed := [f"{prefix}{first}" for first, last in done.items() if last <= position]:
            connection.execute(sa.delete(synced.table).where(_places.place.in_(passed)))
        if share[-1] > position:
            synced.move(connection, f"{prefix}{share[0]}", share[-1])
        if position != before:
            synced.move(connection, index, position)
    return position
