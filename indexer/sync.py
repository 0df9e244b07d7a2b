"""The one step that copies the catalog's revisions to search."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from annotator.progress import Progress, silent
from indexer.catalog import files, pictures, schema, synced
from indexer.catalog.database import State, read_state
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import ROWS_A_QUERY
from indexer.parts import Parts
from indexer.search.documents import Deletion, Document, branch_weights
from indexer.search.index import MissingIndex, Refused

_EVER_TAGGED = schema.pictures.c.base.is_not(None)


def sync(parts: Parts) -> None:
    """Safe to repeat and to run twice at once, because the index ignores a revision older than its own."""
    try:
        if not parts.recovered:
            _rebuild_if_lost(parts)
        _catch_up(parts)
    except MissingIndex:
        _rebuild(parts)
    parts.recovered = True


def reindex(parts: Parts, progress: Progress = silent) -> int:
    if base := parts.base():
        parts.vectors(base).rebuild(progress)
    return _rebuild(parts, progress)


def unsynced(parts: Parts) -> int:
    """The number of pictures that have changed since search last heard of them."""
    position = parts.synced()
    with parts.catalog.reading() as connection:
        return pictures.count(connection, _EVER_TAGGED, schema.pictures.c.revision > position)


def _catch_up(parts: Parts) -> None:
    start, state = _positions(parts)
    if start >= state.revision:
        return
    for page in _changes_since(parts, start):
        with _failing_the_refused(parts):
            parts.index.write(page)
        if len(page) == ROWS_A_QUERY:
            _mark_synced(parts, start, page[-1].revision)
    _mark_synced(parts, start, state.revision)


def _rebuild_if_lost(parts: Parts) -> None:
    """The index may have been deleted, or the catalog put back from a backup that is older than it."""
    indexed, (position, state) = parts.index.revision(), _positions(parts)
    if indexed > state.revision or (indexed == 0 and state.done > 0 and position > 0):
        # If the rebuilding is killed halfway, the next sync still copies everything.
        with parts.catalog.writing() as connection:
            synced.move(connection, parts.index_name, 0)
        reindex(parts)


def _rebuild(parts: Parts, progress: Progress = silent) -> int:
    state = parts.catalog.state()

    def everything() -> Iterator[Document | Deletion]:
        done = 0
        for page in _changes_since(parts, 0):
            yield from page
            done += sum(isinstance(change, Document) for change in page)
            progress("Indexing", done, max(done, state.done))

    with _failing_the_refused(parts):
        parts.index.rebuild(everything())
    _mark_synced(parts, 0, state.revision)
    return state.done


@contextmanager
def _failing_the_refused(parts: Parts) -> Iterator[None]:
    """One picture that the index will not take must not hold up the others. `retry` offers it again."""
    try:
        yield
    except Refused as refusal:
        causes = refusal.causes
        with parts.catalog.writing() as connection:
            numbers = [e.number for e in pictures.having(connection, "id", causes) if e.searchable]
            pictures.edit(connection, numbers, lambda e: replace(e, status="failed", error=causes[e.id]))


def _positions(parts: Parts) -> tuple[int, State]:
    with parts.catalog.reading() as connection:
        return synced.position(connection, parts.index_name), read_state(connection)


def _mark_synced(parts: Parts, start: int, revision: int) -> None:
    """Unless another process has since gone further, or has set the position back."""
    with parts.catalog.writing(durable=False) as connection:
        if start <= synced.position(connection, parts.index_name) < revision:
            synced.move(connection, parts.index_name, revision)


def _changes_since(parts: Parts, revision: int) -> Iterator[list[Document | Deletion]]:
    for page in pictures.pages(parts.catalog, _EVER_TAGGED, order="revision", after=revision):
        with parts.catalog.reading() as connection:
            present = files.of_pictures(connection, (entry.number for entry in page))
        base = parts.base()
        parents = parts.theme_parents(base) if base else {}
        yield [_change(entry, present.get(entry.number, []), parents) for entry in page]


def _change(entry: Entry, present: list[files.File], parents: dict[str, str | None]) -> Document | Deletion:
    if not entry.searchable:
        return Deletion(entry.id, entry.revision)
    themes = {theme.id: theme.weight for theme in entry.annotation.themes}
    said = entry.said
    return Document(
        entry.id,
        entry.revision,
        entry.taken,
        said.over(entry.annotation.tags),
        said.ancestors,
        themes,
        branch_weights(themes, parents),
        folders=tuple({Path(file.path).parent.as_posix() for file in present}),
        ref=entry.ref or entry.labels.ref,
        attributes=entry.attributes,
    )
