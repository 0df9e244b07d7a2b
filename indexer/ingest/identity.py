"""Giving each file to its picture: known bytes join theirs, and new bytes at a known path keep it."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.pictures.opening import opened
from indexer.catalog import files, identities, jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Newcomer
from indexer.catalog.rows import batched
from indexer.ingest.succession import keep_aside, lift_tombstones

STILL_SECONDS = 1.0
"""A file written more recently than this may be in the middle of a copy."""
PATIENCE_SECONDS = 60.0
BATCH = 256
"""Few enough that the files are still in the system's cache when their jobs read them."""


def hash_content(source: Path | BinaryIO) -> str:
    """Raises UnreadablePicture, also for a file that is empty or past the limit."""
    with opened(source) as file:
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def identify(catalog: Catalog, pending: Sequence[int]) -> Iterator[int]:
    """Give pending files their pictures and jobs, and yield how many after each batch."""
    deadline = None
    while pending:
        growing: list[int] = []
        for batch in batched(pending, BATCH):
            with catalog.reading() as connection:
                before = [file for file in files.having(connection, "number", batch) if file.pending]
            after = list(in_parallel(_examined, before))
            if deadline and time.monotonic() > deadline:
                after = [_given_up(file) if file.pending else file for file in after]
            still_pending = _record(catalog, before, after)
            growing += still_pending
            yield len(batch) - len(still_pending)
        if pending := growing:
            deadline = deadline or time.monotonic() + PATIENCE_SECONDS
            time.sleep(STILL_SECONDS / 4)


def _examined(file: File) -> File:
    """The file with its hash or its error, or still pending if it is being written."""
    path = Path(file.path)
    try:
        status = path.stat()
        if (file.size, file.mtime_ns) != (status.st_size, status.st_mtime_ns):
            file = replace(file, size=status.st_size, mtime_ns=status.st_mtime_ns, content_hash=None)
        if file.content_hash is None:
            if abs(time.time() - status.st_mtime) < STILL_SECONDS:
                return file
            content_hash = hash_content(path)
            if not file.is_unchanged():
                return file
            file = replace(file, content_hash=content_hash)
    except FileNotFoundError:
        return replace(file, pending=False, missing=True)
    except (OSError, UnreadablePicture) as error:
        return replace(
            file, pending=False, missing=False, error=getattr(error, "strerror", None) or str(error)
        )
    return replace(file, pending=False, missing=False, error=None)


def _given_up(file: File) -> File:
    return replace(
        file, pending=False, error="the file is still being written; add it again when it is whole"
    )


def _record(catalog: Catalog, before: list[File], after: list[File]) -> list[int]:
    """Returns the files that are still pending."""
    claims = [file.content_hash or file.path for file in after]
    with catalog.writing(claims=None if any(file.picture for file in before) else claims) as connection:
        now = {file.number: file for file in files.having(connection, "number", (f.number for f in before))}
        # Another process may have been at the same files meanwhile.
        ours = [new for old, new in zip(before, after, strict=True) if now.get(old.number) == old]
        hashed = [file for file in ours if file.content_hash and not file.pending and not file.missing]
        assigned, rewritten = _assign(connection, hashed)
        now |= {file.number: file for file in ours + assigned}
        files.update(connection, [now[file.number] for file in ours])
        touched = [file.picture for file in ours + assigned if file.picture and not file.pending]
        changed = pictures.edit(connection, touched)
        keep_aside(connection, changed)
        known = {file.number for file in before if file.picture == now.get(file.number, file).picture}
        lift_tombstones(connection, [file for file in assigned if file.number not in rewritten], known)
        jobs.enqueue(connection, Kind.COMPARE, rewritten, Priority.COMPARE)
        jobs.enqueue(connection, Kind.READ, (e.number for e in changed if e.listed), Priority.BACKFILL)
    return [number for number, file in now.items() if file.pending]


def _assign(connection: sa.Connection, hashed: list[File]) -> tuple[list[File], list[int]]:
    """The files with their pictures, and the numbers of those whose pixels must confirm it."""
    content_hashes = [str(file.content_hash) for file in hashed]
    owners = identities.owners(connection, content_hashes)
    heirs = {
        c: file.picture
        for c, file in zip(content_hashes, hashed, strict=True)
        if file.picture and c not in owners
    }
    owners = pictures.find_or_create(connection, [newcomer(f) for f in hashed if f.content_hash not in heirs])
    assigned = [
        replace(file, picture=owners.get(content_hash) or file.picture or heirs[content_hash])
        for content_hash, file in zip(content_hashes, hashed, strict=True)
    ]
    return assigned, [file.number for file in hashed if file.content_hash in heirs]


def newcomer(file: File) -> Newcomer:
    return Newcomer(str(file.content_hash), file.path, file_time(file))


def file_time(file: File) -> datetime:
    return datetime.fromtimestamp(max(0, file.mtime_ns // 10**9))


def mark_missing(connection: sa.Connection, gone: Iterable[File]) -> list[int]:
    """Returns the files' pictures that still have another file, whose keywords are to be read again."""
    gone = files.having(connection, "number", (file.number for file in gone))
    files.update(connection, [replace(file, missing=True, pending=False) for file in gone])
    owners = [file.picture for file in gone if file.picture]
    present = files.of_pictures(connection, owners)
    for file in gone:
        # A path is remembered while the picture may come back there: as its only one, or with its drive.
        if file.picture is None or (file.picture in present and (file.is_deleted() or not file.is_gone())):
            files.delete(connection, file)
    entries = pictures.edit(connection, owners)
    keep_aside(connection, entries)
    return [entry.number for entry in entries if entry.listed]
