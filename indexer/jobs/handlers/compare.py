"""The COMPARE job: new bytes at a known path keep its picture, unless they show another photo."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.metadata.reader import read_metadata
from indexer.catalog import files, identities, jobs, origins, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.origins import Origin
from indexer.catalog.pictures import Entry
from indexer.ingest.folders import scan
from indexer.ingest.identity import newcomer
from indexer.ingest.metadata import own_facts
from indexer.ingest.pixels import Encodings
from indexer.ingest.succession import Version, keep_aside, same_photo
from indexer.models.versions import Models
from indexer.store.keys import thumbnail_key
from indexer.store.local import Store


def compare(catalog: Catalog, store: Store, models: Models, numbers: Sequence[int]) -> None:
    with catalog.reading() as connection:
        rewritten = [file for file in files.having(connection, "number", numbers) if file.content_hash]
        entries = pictures.load(connection, (file.picture or 0 for file in rewritten))
        known = origins.load(connection, entries)
    content_hashes = [str(file.content_hash) for file in rewritten] + [
        entry.content_hash for entry in entries.values()
    ]
    encodings = Encodings(catalog, store, models.encoder_in_use(), content_hashes)

    def judge(file: File) -> tuple[int, bool | None]:
        entry = entries[file.picture or 0]
        return file.number, _judge(store, encodings, file, entry, known.get(entry.number, Origin()))

    verdicts = dict(in_parallel(judge, rewritten))

    with catalog.writing() as connection:
        # A file that has changed again gets another job from the scan below.
        settled = [
            f for f in files.having(connection, "number", numbers) if f in rewritten and f.is_unchanged()
        ]
        owners = [
            _settle(connection, f, entries[f.picture or 0], encodings, verdicts[f.number]) for f in settled
        ]
        after = {entry.number: entry for entry in pictures.edit(connection, [*entries, *owners])}
        unwanted = {
            str(f.content_hash) for f, owner in zip(settled, owners, strict=True) if after[owner].forgotten
        }
        encodings.save(connection, {str(file.content_hash) for file in settled} - unwanted)
        jobs.enqueue(connection, Kind.READ, (n for n, e in after.items() if e.listed), Priority.BACKFILL)
        # In this transaction, or a READ job could still take the files for doubtful.
        jobs.drop(connection, Kind.COMPARE, (file.number for file in settled))
    scan(catalog, [Path(file.path) for file in rewritten if file not in settled])
    for content_hash in unwanted:
        store.remove(thumbnail_key(content_hash))


def _judge(store: Store, encodings: Encodings, file: File, entry: Entry, origin: Origin) -> bool | None:
    """Whether the file still shows the picture. None if either's bytes could not be decoded."""
    old, new = entry.content_hash, str(file.content_hash)
    # The READ job that follows meets the same fault, and reports it.
    with suppress(UnreadablePicture):
        if not encodings.knows(new) and file.is_unchanged():
            encodings.encode(new, Path(file.path))
    if not (old in encodings.fingerprints and new in encodings.fingerprints):
        return None
    seen, facts = encodings.fingerprints[new], own_facts(read_metadata(Path(file.path)))
    return same_photo(
        store,
        Version(old, encodings.fingerprints[old], encodings.features.get(old), origin),
        Version(new, seen, encodings.features.get(new), Origin.of(file.path, seen.sketch, facts)),
    )


def _settle(
    connection: sa.Connection, file: File, entry: Entry, encodings: Encodings, keeps: bool | None
) -> int:
    """Returns the picture that the file now belongs to."""
    old, new = entry.content_hash, str(file.content_hash)
    if keeps is None:
        # Bytes never seen cannot be compared. The path decides, unless a copy still has the old ones.
        present = files.of_pictures(connection, [entry.number]).get(entry.number, [])
        keeps = not entry.upload and all(other.content_hash != old for other in present)
    if not keeps:
        owner = pictures.find_or_create(connection, [newcomer(file)])[new]
        files.update(connection, [replace(file, picture=owner)])
        keep_aside(connection, pictures.edit(connection, [entry.number]), successor=owner)
        return owner
    if old not in encodings.fingerprints:
        identities.disown_content(connection, old, entry.number)
    if new in encodings.fingerprints:
        identities.claim_content(connection, new, entry.number)
    return entry.number
