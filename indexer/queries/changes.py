"""The feed of changes: the catalog's pictures in the order of their revisions, from a cursor on."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from annotator.errors import ThemetagError
from indexer.catalog import pictures
from indexer.catalog.database import Catalog, State
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import ROWS_A_QUERY
from indexer.lookup import as_pictures
from indexer.records import Picture
from indexer.search.sync import SyncedIndex

NOW = "now"
"""The cursor that passes over all changes so far."""
POLL_SECONDS = 0.1

_COLUMNS = pictures.table.c
_IS_SETTLED = sa.or_(
    _COLUMNS.status != "queued", _COLUMNS.forgotten, sa.and_(~_COLUMNS.listed, _COLUMNS.base.is_not(None))
)


class StaleCursor(ThemetagError):
    """The cursor is from another library, or from a state of this one that a backup has replaced."""


@dataclass(frozen=True, slots=True)
class ChangedPicture:
    id: str
    ref: str | None
    kind: Literal["tagged", "failed", "deleted"]
    """`tagged` is for a new picture and for any later change to it."""
    picture: Picture | None
    """As it is now, unless it was deleted."""


@dataclass(frozen=True, slots=True)
class Changes:
    """A page of the feed, oldest first. A picture comes once, at the place of its latest change."""

    changes: tuple[ChangedPicture, ...]
    cursor: str
    """Asks for the changes after these."""
    more: bool

    def __iter__(self) -> Iterator[ChangedPicture]:
        return iter(self.changes)


def changes(catalog: Catalog, index: SyncedIndex, cursor: str | None, limit: int, wait: float) -> Changes:
    """Ends where search has come to, so that a picture that the feed calls tagged can be found.

    Revisions commit in order, so none can appear behind a cursor later.
    """
    if not 1 <= limit <= ROWS_A_QUERY:
        raise ThemetagError(f"the limit is {limit:,}: ask for 1 to {ROWS_A_QUERY:,} changes at a time")
    state = catalog.state()
    if cursor == NOW:
        return Changes((), _cursor(state, index.position()), more=False)
    after, deadline = _revision(state, cursor), time.monotonic() + wait
    while not (page := _page(catalog, state, after, index.position(), limit)).changes:
        if time.monotonic() >= deadline:
            # The writer of the last change may have been killed before it told search.
            index.sync()
            return _page(catalog, state, after, index.position(), limit)
        time.sleep(POLL_SECONDS)
    return page


def _page(catalog: Catalog, state: State, after: int, last: int, limit: int) -> Changes:
    with catalog.reading() as connection:
        among = _COLUMNS.revision.between(after + 1, last)
        found = pictures.where(connection, among, _IS_SETTLED, order="revision", limit=limit + 1)
    entries, more = found[:limit], len(found) > limit
    changed = tuple(map(_changed, entries, as_pictures(catalog, entries)))
    return Changes(changed, _cursor(state, entries[-1].revision if more else max(after, last)), more)


def _changed(entry: Entry, picture: Picture) -> ChangedPicture:
    if not entry.listed:
        return ChangedPicture(entry.id, picture.ref, "deleted", None)
    return ChangedPicture(entry.id, picture.ref, "failed" if entry.status == "failed" else "tagged", picture)


def _cursor(state: State, revision: int) -> str:
    return f"{state.id}-{revision}"


def _revision(state: State, cursor: str | None) -> int:
    if not cursor:
        return 0
    if not (parts := re.fullmatch(r"([0-9a-f]+)-([0-9]{1,18})", cursor)):
        raise ThemetagError(
            "the cursor is not one that the feed gave: leave it out to start at the beginning"
        )
    if parts[1] != state.id or int(parts[2]) > state.revision:
        raise StaleCursor(
            "the cursor is from another library, or from before a backup was restored: "
            "empty your copy, and start again without a cursor"
        )
    return int(parts[2])
