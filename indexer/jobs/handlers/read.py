"""The READ job: a picture's keywords from its files, and its features if its bytes are new."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from socket import gethostname

from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.pictures.metadata import read_metadata
from indexer.catalog import files, incidents, jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import NEWLY_ENCODED, Entry
from indexer.descriptions import NO_FACTS, Description, Facts
from indexer.ingest.folders import scan
from indexer.ingest.identity import file_time, mark_missing
from indexer.ingest.metadata import date_in, description_in, facts_in, turn_in
from indexer.ingest.pixels import Encodings, open_upload
from indexer.models.versions import Models
from indexer.store import regions
from indexer.store.keys import is_borrowed, thumbnail_key
from indexer.store.local import Store

logger = logging.getLogger(__name__)


@dataclass
class Reading:
    entry: Entry
    present: list[File]
    gone: list[File]
    content_hash: str = ""
    keywords: Description = field(default_factory=Description)
    facts: Facts = NO_FACTS
    taken: datetime | None = None
    error: str | None = None
    problems: str = ""
    outdated: bool = False
    """A file has changed since it was hashed, so what was read may not be this picture."""


def read(
    catalog: Catalog, store: Store, models: Models, numbers: Sequence[int], priority: int, check_mounts: bool
) -> list[int]:
    """Returns the pictures that are ready to be tagged."""
    with catalog.reading() as connection:
        entries = [entry for entry in pictures.load(connection, numbers).values() if entry.listed]
        present = files.of_pictures(connection, numbers)
        doubtful = jobs.queued_among(
            connection, Kind.COMPARE, (f.number for fs in present.values() for f in fs)
        )
    # A rewritten file may show another photo. The COMPARE job queues this one again when it knows.
    entries = [e for e in entries if doubtful.isdisjoint(file.number for file in present.get(e.number, []))]
    if check_mounts:
        entries = _within_reach(catalog, entries, present)
    readings = [_plan(entry, present.get(entry.number, [])) for entry in entries]
    readable = [reading for reading in readings if reading.present or reading.entry.upload]
    encodings = Encodings(
        catalog, store, models.encoder_in_use(), (reading.content_hash for reading in readable)
    )
    list(in_parallel(lambda reading: _read_one(store, encodings, reading), readable))
    done = {reading.entry.number: reading for reading in readable if not reading.outdated}

    with catalog.writing() as connection:
        mark_missing(connection, [file for reading in readings for file in reading.gone])
        after = pictures.edit(connection, done, lambda entry: _applied(entry, done[entry.number], encodings))
        incidents.settle(connection, Incident.METADATA, {r.entry.id: r.problems for r in done.values()})
        # `forget` may have removed a thumbnail before this job drew it.
        erased = pictures.unshared(connection, {done[e.number].content_hash for e in after if e.forgotten})
        after = [entry for entry in after if not entry.forgotten and not entry.error]
        encodings.save(connection, (entry.content_hash for entry in after))
        taught = [e.number for e in after if _says_more(done[e.number].entry, e)]
        spread = jobs.spread_priority(is_awaited=priority <= Priority.FRESH)
        jobs.enqueue(connection, Kind.SPREAD, taught, spread)
    for key in [*map(thumbnail_key, erased), *filter(is_borrowed, (entry.upload or "" for entry in after))]:
        store.remove(key)
    regions.erase(store, erased)
    if outdated := [Path(file.path) for reading in readable if reading.outdated for file in reading.present]:
        scan(catalog, outdated)
    return [entry.number for entry in after]


def _within_reach(catalog: Catalog, entries: list[Entry], present: Mapping[int, list[File]]) -> list[Entry]:
    """A folder that a worker lacks has more likely not been mounted there than deleted, so that is said."""
    folders = {number: {Path(file.path).parent for file in listed} for number, listed in present.items()}
    stored = {entry.number for entry in entries if entry.upload}
    away = {number for number in folders.keys() - stored if not any(map(os.path.lexists, folders[number]))}
    if away:
        error = (
            f"its folder is not on {gethostname()}: mount it there at the same path, then `themetag retry`"
        )
        with catalog.writing() as connection:
            pictures.edit(connection, away, lambda entry: replace(entry, status="failed", error=error))
    return [entry for entry in entries if entry.number not in away]


def _says_more(before: Entry, after: Entry) -> bool:
    return before.people_labels != after.people_labels or (
        bool(after.people_labels) and before.encoded is None
    )


def _plan(entry: Entry, listed: list[File]) -> Reading:
    gone = [file for file in listed if file.is_gone() or _has_newer_name(file, listed)]
    present = [file for file in listed if file not in gone]
    newest = max(present, key=lambda file: file.mtime_ns, default=None)
    return Reading(
        entry, present, gone, newest.content_hash or entry.content_hash if newest else entry.content_hash
    )


def _has_newer_name(file: File, others: list[File]) -> bool:
    """Where case does not count, a file renamed from a.jpg to A.jpg still answers to both."""
    twins = [
        other for other in others if other.number > file.number and other.path.lower() == file.path.lower()
    ]
    return any(not twin.is_gone() and Path(file.path).samefile(twin.path) for twin in twins)


def _read_one(store: Store, encodings: Encodings, reading: Reading) -> None:
    entry = reading.entry
    holder = next((file for file in reading.present if file.content_hash == reading.content_hash), None)
    found = [read_metadata(Path(file.path), tuple(map(Path, file.sidecars))) for file in reading.present]
    with open_upload(store, entry) or nullcontext() as upload:
        # Keywords that a stranger put into a listing's photo must not teach the model.
        if upload and not is_borrowed(entry.upload):
            found.append(read_metadata(upload, name=Path(entry.path).name))
        source = Path(holder.path) if holder else upload
        encodings.follow_turn(entry, reading.content_hash, turn := turn_in(found, entry.facts))
        try:
            if not encodings.knows(reading.content_hash):
                if source is None:
                    raise UnreadablePicture("its bytes are no longer there; add or upload it again")
                encodings.encode(reading.content_hash, source, turn)
        except UnreadablePicture as error:
            reading.error = str(error)
    reading.keywords, reading.facts, reading.taken = description_in(found), facts_in(found), date_in(found)
    reachable = [file for file in reading.present if os.access(file.path, os.R_OK) and not file.error]
    problems = [problem for metadata in found for problem in metadata.problems]
    reading.problems = "; ".join(problems)
    for problem in problems:
        logger.warning("%s: %s", entry.path, problem)
    if problems or reachable != reading.present:
        reading.keywords |= entry.keywords  # What cannot be read now has not been deleted.
        reading.facts |= entry.facts
    reading.outdated = any(
        f.pending or f.is_gone() or (f in reachable and not f.is_unchanged()) for f in reading.present
    )


def _applied(entry: Entry, reading: Reading, encodings: Encodings) -> Entry:
    if entry.forgotten:
        return entry
    if reading.error:
        return replace(entry, status="failed", error=reading.error)
    fingerprint = encodings.fingerprints[reading.content_hash]
    is_new = (
        reading.content_hash in encodings.encoded
        or reading.content_hash != entry.content_hash
        or entry.status != "done"
    )
    earliest = min([entry.taken, *map(file_time, reading.present)])
    return replace(
        entry,
        content_hash=reading.content_hash,
        width=fingerprint.width,
        height=fingerprint.height,
        taken=reading.taken.replace(tzinfo=None) if reading.taken else earliest,
        keywords=reading.keywords,
        facts=reading.facts,
        status="queued" if entry.status == "failed" else entry.status,
        error=None,
        encoded=NEWLY_ENCODED if is_new else entry.encoded,
    )
