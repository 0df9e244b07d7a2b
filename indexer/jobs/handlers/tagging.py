"""The TAG, RETAG and SPREAD jobs, which work from stored features and never open a picture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from indexer.backends import Backends
from indexer.catalog import features, jobs, pictures, throughput, versions
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.catalog.versions import ModelVersion
from indexer.jobs.handlers.ocr import queue_ocr
from indexer.models.neighbours import neighbours
from indexer.models.retagging import BLOCK

if TYPE_CHECKING:
    from annotator.model.batch import Annotated


def tag(backends: Backends, version: ModelVersion, numbers: Sequence[int], priority: int) -> None:
    catalog, models = backends.catalog, backends.models
    with models.live.current(version) as replayed:
        version, log = replayed.version, replayed.log
        with catalog.reading() as connection:
            entries = [e for e in pictures.load(connection, numbers).values() if _is_read(e)]
            stored = features.load(connection, version.encoder, (entry.content_hash for entry in entries))
        regions = models.regions(version, stored)
        results = replayed.annotate(entries, stored, regions)

    def tagged(entry: Entry) -> Entry:
        is_stale = (entry.base or 0, entry.log) > (version.number, log)
        if is_stale or not _is_read(entry):
            return entry
        result = results[entry.number]
        return replace(
            entry,
            annotation=result.annotation,
            scores=result.scores,
            base=version.number,
            log=log,
            status="done",
        )

    with catalog.writing(claims=numbers) as connection:
        if getattr(versions.current(connection), "number", None) != version.number:
            jobs.enqueue(connection, Kind.TAG, numbers, priority)
            return
        now = pictures.reload(connection, [entry for entry in entries if entry.number in results])
        same = {entry.number: entry for entry in now if _stands(entry, results[entry.number], version)}
        pictures.confirm(connection, same, log)
        revised = pictures.revise(connection, (entry for entry in now if entry.number not in same), tagged)
        queue_ocr(connection, [*same.values(), *revised])
        # After a change of encoder.
        jobs.enqueue(connection, Kind.READ, (e.number for e in entries if e.number not in results), priority)
        if models.encoder(version.encoder).grid:
            lacking = (e.number for e in entries if e.number in results and e.content_hash not in regions)
            jobs.enqueue(connection, Kind.REGIONS, lacking, Priority.BACKGROUND)
    backends.index.expect(revised)
    with catalog.writing(durable=False, claims=["throughput"]) as connection:
        throughput.record(connection, len(results))


def _stands(entry: Entry, result: "Annotated", version: ModelVersion) -> bool:
    """Of a neighbour that keeps its tags, neither search nor the feed need hear."""
    now = entry.status, entry.base, entry.scores, entry.annotation
    return now == ("done", version.number, result.scores, result.annotation)


def _is_read(entry: Entry) -> bool:
    return entry.encoded is not None and not entry.forgotten and not entry.error


def retag(backends: Backends, version: ModelVersion, first: int) -> None:
    with backends.catalog.reading() as connection:
        behind = pictures.tagged_before(connection, version.number, range(first, first + BLOCK))
    if behind:
        tag(backends, version, behind, Priority.RETAG)


def spread(backends: Backends, version: ModelVersion, numbers: Sequence[int], priority: int) -> None:
    """A fresh one stands for the pictures' own tagging too. Alone, it is all of a correction's work."""
    catalog, is_fresh = backends.catalog, priority <= Priority.FRESH
    with catalog.reading() as connection:
        entries = pictures.load(connection, numbers).values()
    near = neighbours(catalog, backends.models, version, entries)
    if is_fresh and len(numbers) == 1:
        tag(backends, version, [*numbers, *near], Priority.NEIGHBOURS)
        return
    with catalog.writing() as connection:
        # After the other SPREAD jobs, so that a neighbour that they share is tagged once.
        jobs.enqueue(connection, Kind.TAG, near, jobs.just_after(max(priority, Priority.NEIGHBOURS)))
        jobs.enqueue(connection, Kind.TAG, numbers if is_fresh else (), priority)
