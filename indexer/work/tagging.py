"""The TAG, RETAG and SPREAD jobs, which work from stored features and never open a picture."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from annotator.annotation import Annotation
from annotator.arrays import Floats
from indexer.catalog import bases, features, jobs, pace, pictures
from indexer.catalog.bases import Base
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.parts import Parts
from indexer.work.live_model import LiveModel, Replayed

BLOCK = 128
"""Pictures in a RETAG job: the longest that a fresh upload waits for one."""
NEIGHBOURS = 200
"""Pictures that one correction retags. The next training reaches the rest."""


def tag(parts: Parts, live: LiveModel, base: Base, numbers: Sequence[int], priority: int) -> None:
    with live.current(base) as replayed:
        base, log = replayed.base, replayed.log
        with parts.catalog.reading() as connection:
            entries = [e for e in pictures.load(connection, numbers).values() if _is_read(e)]
            stored = features.load(connection, base.encoder, (entry.content for entry in entries))
        results = {
            e.number: _annotate(replayed, e, stored[e.content]) for e in entries if e.content in stored
        }

    def tagged(entry: Entry) -> Entry:
        is_stale = (entry.base or 0, entry.log) > (base.number, log)
        if is_stale or not _is_read(entry):
            return entry
        return replace(entry, annotation=results[entry.number], base=base.number, log=log, status="done")

    with parts.catalog.writing() as connection:
        if getattr(bases.current(connection), "number", None) != base.number:
            jobs.enqueue(connection, Kind.TAG, numbers, priority)
            return
        pictures.edit(connection, results, tagged)
        pace.count_in(connection, len(results))
        # After a change of encoder.
        jobs.enqueue(connection, Kind.READ, (e.number for e in entries if e.number not in results), priority)


def _is_read(entry: Entry) -> bool:
    return entry.encoded is not None and not entry.forgotten and not entry.error


def _annotate(replayed: Replayed, entry: Entry, vector: Floats) -> Annotation:
    said = entry.said
    return replayed.model.annotate(vector, key=entry.key, given=said.words, rejected=said.removed)


def queue_retagging(connection: sa.Connection) -> None:
    """Retagging the whole library covers the neighbours that were waiting for it."""
    jobs.cancel_waiting(connection, Kind.SPREAD, Priority.RETAG)
    blocks = range(1, pictures.last_number(connection) + 1, BLOCK)
    jobs.enqueue(connection, Kind.RETAG, blocks, Priority.RETAG)


def retag(parts: Parts, live: LiveModel, base: Base, first: int) -> None:
    with parts.catalog.reading() as connection:
        behind = pictures.tagged_before(connection, base.number, range(first, first + BLOCK))
    if behind:
        tag(parts, live, base, behind, Priority.RETAG)


def spread(parts: Parts, base: Base, numbers: Sequence[int], priority: int) -> None:
    with parts.catalog.reading() as connection:
        entries = pictures.load(connection, numbers).values()
    near = neighbours(parts, base, entries)
    with parts.catalog.writing() as connection:
        # After the other SPREAD jobs, so that a neighbour that they share is tagged once.
        jobs.enqueue(connection, Kind.TAG, near, priority + 1)


def neighbours(parts: Parts, base: Base, entries: Iterable[Entry]) -> list[int]:
    with parts.catalog.reading() as connection:
        stored = features.load(connection, base.encoder, (entry.content for entry in entries))
    vectors = parts.vectors(base)
    ids = [near.id for vector in stored.values() for near in vectors.nearest(vector, NEIGHBOURS)]
    with parts.catalog.reading() as connection:
        return pictures.numbers_of(connection, ids)
