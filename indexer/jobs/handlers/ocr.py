"""The OCR job, which reads the text in one picture, and the choice of the pictures that get it."""

from collections.abc import Iterable
from pathlib import PurePath

import sqlalchemy as sa

from annotator.errors import UnreadablePicture
from annotator.ocr import Writing, expected_writing, has_text, read_text
from annotator.pictures.thumbnail import THUMBNAIL_SIDE
from indexer.catalog import jobs, pictures, printed
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.ingest.pixels import original_source, stored_thumbnail
from indexer.store.keys import is_borrowed
from indexer.store.local import Store

_BLOCK = 1024
"""As in the migration that queues the OCR_SURVEY jobs."""


def queue_ocr(connection: sa.Connection, entries: Iterable[Entry]) -> None:
    if worthy := [entry for entry in entries if _writing(entry)]:
        known = printed.load(connection, worthy)
        jobs.enqueue(connection, Kind.OCR, (e.number for e in worthy if e.number not in known), Priority.OCR)


def survey(catalog: Catalog, first: int) -> None:
    with catalog.reading() as connection:
        entries = pictures.load(connection, range(first, first + _BLOCK))
    with catalog.writing() as connection:
        queue_ocr(connection, entries.values())


def ocr(catalog: Catalog, store: Store, number: int) -> None:
    """A picture whose file is away is left unread, and is queued again when it is next tagged."""
    with catalog.reading() as connection:
        entry = pictures.load(connection, [number]).get(number)
        # A picture that is tagged again while it is being read is queued again.
        if entry is None or printed.load(connection, [entry]):
            return
    if not (writing := _writing(entry)):
        return
    try:
        lines: tuple[str, ...] = ()
        size = (entry.width or 1, entry.height or 1)
        # A look at the thumbnail saves nothing if the picture is no larger.
        is_read_at_once = writing == Writing.PAGE or max(size) <= THUMBNAIL_SIDE
        if is_read_at_once or has_text(stored_thumbnail(catalog, store, entry)):
            with original_source(catalog, store, entry) as source:
                lines = read_text(source, size, writing, entry.facts.turn)
    except UnreadablePicture:
        return
    with catalog.writing() as connection:
        now = pictures.load(connection, [number]).get(number)
        if now and now.searchable and now.content_hash == entry.content_hash:
            printed.save(connection, entry, lines)
            # A new revision takes the text to the search index.
            pictures.edit(connection, [number] if lines else [])


def _writing(entry: Entry) -> Writing:
    """Of the pictures that `enrich` fetched, only thumbnails are kept."""
    if not entry.searchable or is_borrowed(entry.upload):
        return Writing.NONE
    return expected_writing(entry.tags, PurePath(entry.path).name)
