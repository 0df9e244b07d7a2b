"""The READ job: a picture's keywords from its files, and its features if its bytes are new."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from socket import gethostname

import sqlalchemy as sa

from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from indexer.catalog import agreements, files, incidents, jobs, origins, pictures
from indexer.catalog.agreements import NO_AGREEMENT, Agreement
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.origins import Origin
from indexer.catalog.pictures import NEWLY_ENCODED, Entry
from indexer.ingest import merging, succession
from indexer.ingest.copies import Copies, read_copies
from indexer.ingest.folders import scan
from indexer.ingest.identity import file_time, mark_missing
from indexer.ingest.metadata import date_in, own_facts, turn_in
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
    copies: Copies = field(default_factory=lambda: Copies({}))
    origin: Origin = field(default_factory=Origin)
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
        agreed = agreements.load(connection, numbers)
        doubtful = jobs.queued_among(
            connection, Kind.COMPARE, (f.number for fs in present.values() for f in fs)
        )
    # A rewritten file may show another photo. The COMPARE job queues this one again when it knows.
    entries = [e for e in entries if doubtful.isdisjoint(file.number for file in present.get(e.number, []))]
    if check_mounts:
        entries = _within_reach(catalog, entries, present)
    readings = [_plan(entry, present.get(entry.number, [])) for entry in entries]
    readable = [reading for reading in readings if reading.present or reading.entry.upload]
    encoder = models.encoder_in_use()
    content_hashes = {each for r in readable for each in (r.content_hash, r.entry.content_hash)}
    encodings = Encodings(catalog, store, encoder, content_hashes)
    list(in_parallel(lambda reading: _read_one(store, encodings, reading), readable))
    encodings.finish()
    done = {reading.entry.number: reading for reading in readable if not reading.outdated}
    earlier = succession.predecessors(catalog, store, encoder.name, _newcomers(done, encodings))

    reaches_others = earlier or any(reading.gone for reading in readings)
    claims: list[int | str] = [*done, *(reading.content_hash for reading in done.values())]
    with catalog.writing(claims=None if reaches_others else claims) as connection:
        mark_missing(connection, [file for reading in readings for file in reading.gone])
        # An export may have rewritten the sidecars since they were read.
        known = agreements.load(connection, done)
        overtaken = {number for number in done if known.get(number) != agreed.get(number)}
        jobs.enqueue(connection, Kind.READ, overtaken, priority)
        current = {number: reading for number, reading in done.items() if number not in overtaken}
        after = _record(connection, current, known, encodings)
        taken_over = succession.succeed(
            connection, {n: old for n, old in earlier.items() if n in current}, priority
        )
        encodings.save(connection, (done[number].content_hash for number in taken_over))
        after = list(pictures.load(connection, current).values()) if earlier else after
        incidents.settle(connection, Incident.METADATA, {r.entry.id: r.problems for r in done.values()})
        # `forget` may have removed a thumbnail before this job drew it.
        erased = pictures.unshared(connection, {done[e.number].content_hash for e in after if e.forgotten})
        erased -= {done[number].content_hash for number in taken_over}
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
    with open_upload(store, entry) or nullcontext() as upload:
        reading.copies = read_copies(entry, reading.present, upload)
        source = Path(holder.path) if holder else upload
        turn = turn_in(list(reading.copies.by_path.values()), entry.facts)
        encodings.follow_turn(entry, reading.content_hash, turn)
        try:
            if not encodings.knows(reading.content_hash):
                if source is None:
                    raise UnreadablePicture("its bytes are no longer there; add or upload it again")
                encodings.start(reading.content_hash, source, turn)
        except UnreadablePicture as error:
            reading.error = str(error)
    old, new = map(encodings.fingerprints.get, (entry.content_hash, reading.content_hash))
    if reading.content_hash != entry.content_hash:
        reading.copies = replace(reading.copies, is_retagged=old == new, is_retouched=old != new)
    if new and holder:
        reading.origin = Origin.of(holder.path, new.sketch, own_facts(reading.copies.by_path[holder.path]))
    problems = [problem for each in reading.copies.by_path.values() for problem in each.problems]
    reading.problems = "; ".join(problems)
    for problem in problems:
        logger.warning("%s: %s", entry.path, problem)
    reachable = [file for file in reading.present if os.access(file.path, os.R_OK) and not file.error]
    reading.outdated = any(
        f.pending or f.is_gone() or (f in reachable and not f.is_unchanged()) for f in reading.present
    )


def _newcomers(done: Mapping[int, Reading], encodings: Encodings) -> dict[int, succession.Version]:
    return {
        number: succession.Version(
            r.content_hash,
            encodings.fingerprints[r.content_hash],
            encodings.features[r.content_hash],
            r.origin,
        )
        for number, r in done.items()
        if r.entry.width is None and not r.error
    }


def _record(
    connection: sa.Connection,
    done: Mapping[int, Reading],
    known: Mapping[int, Agreement],
    encodings: Encodings,
) -> list[Entry]:
    merged = []

    def applied(entry: Entry) -> Entry:
        reading = done[entry.number]
        if not (entry.forgotten or reading.error):
            merged.append(
                merging.merge(connection, entry, known.get(entry.number, NO_AGREEMENT), reading.copies)
            )
            entry = merged[-1].entry
        return _applied(entry, reading, encodings)

    after = pictures.edit(connection, done, applied)
    merging.save(connection, merged, known)
    with_files = (each.entry.number for each in merged if done[each.entry.number].present)
    origins.save(connection, {number: done[number].origin for number in with_files})
    return after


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
    taken = date_in(reading.copies.by_path.values())
    earliest = min([entry.taken, *map(file_time, reading.present)])
    return replace(
        entry,
        content_hash=reading.content_hash,
        width=fingerprint.width,
        height=fingerprint.height,
        taken=taken.replace(tzinfo=None) if taken else earliest,
        status="queued" if entry.status == "failed" else entry.status,
        error=None,
        encoded=NEWLY_ENCODED if is_new else entry.encoded,
    )
