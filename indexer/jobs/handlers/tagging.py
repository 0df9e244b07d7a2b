"""The TAG, RETAG and SPREAD jobs, which work from stored features and never open a picture."""

from collections.abc import Sequence
from dataclasses import replace

from indexer.catalog import features, jobs, pictures, throughput, versions
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.catalog.versions import ModelVersion
from indexer.jobs.handlers.ocr import queue_ocr
from indexer.models.neighbours import neighbours
from indexer.models.retagging import BLOCK
from indexer.models.versions import Models


def tag(
    catalog: Catalog, models: Models, version: ModelVersion, numbers: Sequence[int], priority: int
) -> None:
    with models.live.current(version) as replayed:
        version, log = replayed.version, replayed.log
        with catalog.reading() as connection:
            entries = [e for e in pictures.load(connection, numbers).values() if _is_read(e)]
            stored = features.load(connection, version.encoder, (entry.content_hash for entry in entries))
        regions = models.regions(version, stored)
        results = {
            e.number: replayed.annotate(e, stored[e.content_hash], regions.get(e.content_hash))
            for e in entries
            if e.content_hash in stored
        }

    def tagged(entry: Entry) -> Entry:
        is_stale = (entry.base or 0, entry.log) > (version.number, log)
        if is_stale or not _is_read(entry):
            return entry
        return replace(entry, annotation=results[entry.number], base=version.number, log=log, status="done")

    with catalog.writing(claims=numbers) as connection:
        if getattr(versions.current(connection), "number", None) != version.number:
            jobs.enqueue(connection, Kind.TAG, numbers, priority)
            return
        queue_ocr(connection, pictures.edit(connection, results, tagged))
        # After a change of encoder.
        jobs.enqueue(connection, Kind.READ, (e.number for e in entries if e.number not in results), priority)
        if models.encoder(version.encoder).grid:
            lacking = (e.number for e in entries if e.number in results and e.content_hash not in regions)
            jobs.enqueue(connection, Kind.REGIONS, lacking, Priority.BACKGROUND)
    with catalog.writing(durable=False, claims=["throughput"]) as connection:
        throughput.record(connection, len(results))


def _is_read(entry: Entry) -> bool:
    return entry.encoded is not None and not entry.forgotten and not entry.error


def retag(catalog: Catalog, models: Models, version: ModelVersion, first: int) -> None:
    with catalog.reading() as connection:
        behind = pictures.tagged_before(connection, version.number, range(first, first + BLOCK))
    if behind:
        tag(catalog, models, version, behind, Priority.RETAG)


def spread(
    catalog: Catalog, models: Models, version: ModelVersion, numbers: Sequence[int], priority: int
) -> None:
    with catalog.reading() as connection:
        entries = pictures.load(connection, numbers).values()
    near = neighbours(catalog, models, version, entries)
    with catalog.writing() as connection:
        # After the other SPREAD jobs, so that a neighbour that they share is tagged once.
        jobs.enqueue(connection, Kind.TAG, near, jobs.just_after(priority))
