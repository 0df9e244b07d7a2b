"""The one step that copies the catalog's revisions to search."""

from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from annotator.progress import Progress, silent
from indexer.catalog import files, pictures, schema
from indexer.catalog.pictures import Entry
from indexer.parts import Parts
from indexer.search.documents import Deletion, Document, branch_weights

_EVER_TAGGED = schema.pictures.c.base.is_not(None)


def sync(parts: Parts) -> None:
    """Safe to repeat and to run twice at once, because the index ignores a revision older than its own."""
    if not parts.recovered:
        _rebuild_if_lost(parts)
        parts.recovered = True
    state = parts.catalog.state()
    if state.synced < state.revision:
        for page in _changes_since(parts, state.synced):
            parts.index.write(page)
        _mark_synced(parts, state.revision)


def _rebuild_if_lost(parts: Parts) -> None:
    """The index may have been deleted, or the catalog put back from a backup that is older than it."""
    indexed, state = parts.index.revision(), parts.catalog.state()
    if indexed > state.revision or (indexed == 0 and state.done > 0):
        reindex(parts)


def reindex(parts: Parts, progress: Progress = silent) -> int:
    state = parts.catalog.state()

    def everything() -> Iterator[Document | Deletion]:
        done = 0
        for page in _changes_since(parts, 0):
            yield from page
            done += sum(isinstance(change, Document) for change in page)
            progress("Indexing", done, max(done, state.done))

    parts.index.rebuild(everything())
    _mark_synced(parts, state.revision)
    return state.done


def _mark_synced(parts: Parts, revision: int) -> None:
    with parts.catalog.writing() as connection:
        connection.execute(
            sa.update(schema.state).where(schema.state.c.synced < revision).values(synced=revision)
        )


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
