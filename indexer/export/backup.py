"""JSON Lines that hold all of a person's work, and putting that work back into a library.

Each line is a picture as every command prints it, with a `themetag` object that holds what a restore reads.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TextIO

import sqlalchemy as sa

from annotator.encoders.parallel import in_parallel
from annotator.errors import ThemetagError, UnreadablePicture
from annotator.pictures.decode import read_picture
from annotator.pictures.limits import MAX_KEYWORD_LENGTH
from indexer.attributes import Attribute, as_text
from indexer.catalog import files, fingerprints, pictures, theme_choices
from indexer.catalog.arrangement import arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.fingerprints import Fingerprint
from indexer.catalog.pictures import Entry, Newcomer
from indexer.catalog.rows import batched
from indexer.descriptions import Corrections, Description
from indexer.ingest.identity import hash_content
from indexer.lookup import as_pictures
from indexer.records import Failure

FORMAT = 1
MAX_LINE_LENGTH = 10_000_000
_WORK = re.compile(r'"themetag"\s*:\s*\{')
_IDENTIFIER = re.compile("[0-9a-f]{1,64}")
_SIDE = 224
_FORGOTTEN = "it was forgotten; add the file itself, then learn this backup again"


@dataclass(frozen=True, slots=True)
class Work:
    """What a backup holds of one picture, besides its ID and path."""

    content_hash: str
    ref: str | None
    attributes: dict[str, Attribute]
    keywords: Description
    labels: Description
    corrections: Corrections
    theme_names: tuple[str, ...]
    """The names that people gave to its themes, whose IDs mean nothing in another library."""
    fingerprint: Fingerprint | None = None
    """Tells the photo again after a program has rewritten its file."""


@dataclass(frozen=True, slots=True)
class Line:
    id: str
    path: str
    taken: datetime
    themetag: Work


def lines(catalog: Catalog, entries: Sequence[Entry]) -> Iterator[str]:
    with catalog.reading() as connection:
        arranged = arrangement(connection)
        seen = fingerprints.load(connection, (entry.content_hash for entry in entries))
    for entry, picture in zip(entries, as_pictures(catalog, entries), strict=True):
        work = {
            "format": FORMAT,
            "content": entry.content_hash,
            "ref": entry.ref,
            "attributes": entry.attributes,
            "keywords": entry.keywords.to_json() or {},
            "labels": entry.labels.to_json() or {},
            "corrections": entry.corrections.to_json() or {},
            "theme_names": [
                name for id in arranged.with_broader(picture.themes) if (name := arranged.name(id))
            ],
            "look": seen[entry.content_hash].to_json() if entry.content_hash in seen else None,
        }
        yield (
            json.dumps(picture.to_json() | {"keywords": entry.people_labels.keywords, "themetag": work})
            + "\n"
        )


def is_backup(path: Path) -> bool:
    """Also a damaged one: read as a label file, it would silently lose the tags that were removed."""
    # What is read from a pipe would be lost to the reader of labels.
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    try:
        with _opened(path) as file:
            start = file.read(MAX_LINE_LENGTH)
    except OSError:
        return False
    return bool(_WORK.search(start)) and '"corrections"' in start


def _opened(path: Path) -> TextIO:
    """PowerShell's `>` writes UTF-16."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors="replace")


def restore(catalog: Catalog, path: Path) -> tuple[int, list[Failure]]:
    """Decisions made in the library stand. Returns the number of pictures restored, and those left out."""
    count = sum(1 for _ in _read(path))  # A damaged line is found before anything is changed.
    skipped = []
    for batch in batched(_read(path)):
        current = _with_bytes_of_today(catalog, batch)
        with catalog.writing() as connection:
            work = {_owner(connection, line): line.themetag for line in current}
            after = pictures.edit(connection, work, lambda entry: _restored(entry, work[entry.number]))  # noqa: B023
        skipped += [Failure(entry.path, _FORGOTTEN, entry.id) for entry in after if entry.forgotten]
    return count - len(skipped), skipped


def _with_bytes_of_today(catalog: Catalog, batch: Sequence[Line]) -> list[Line]:
    """A file may have been rewritten since the backup, and not be in the library yet."""
    with catalog.reading() as connection:
        known = pictures.owners(connection, (line.themetag.content_hash for line in batch))

    def current(line: Line) -> Line:
        work, path = line.themetag, Path(line.path)
        # An upload's path is only the name that somebody gave it.
        if work.content_hash not in known and work.fingerprint and path.is_absolute():
            with suppress(UnreadablePicture):
                content_hash = hash_content(path)
                if content_hash != work.content_hash and work.fingerprint.matches(
                    Fingerprint.of(read_picture(path, _SIDE))
                ):
                    return replace(line, themetag=replace(work, content_hash=content_hash))
        return line

    return list(in_parallel(current, batch))


def _read(path: Path) -> Iterator[Line]:
    from pydantic import TypeAdapter

    checker = TypeAdapter(Line)
    with _opened(path) as file:
        for number, text in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH + 1), ""), start=1):
            if len(text) > MAX_LINE_LENGTH:
                raise _refusal(path, number, f"past the limit of {MAX_LINE_LENGTH:,} characters")
            if not text.strip():
                continue
            try:
                if "\N{REPLACEMENT CHARACTER}" in text:  # A backup writes even this one as an escape.
                    raise ValueError("not text")
                record = json.loads(text)
                if record["themetag"]["format"] > FORMAT:
                    raise ThemetagError(f"{path} is from a newer themetag: upgrade to import it")
                work = record["themetag"]
                work["content_hash"] = work["content"]
                work["fingerprint"] = Fingerprint.from_json(work["look"]) if work.get("look") else None
                yield _checked(checker.validate_python(record))
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise _refusal(path, number, "damaged") from error


def _refusal(path: Path, line: int, state: str) -> ThemetagError:
    return ThemetagError(
        f"{path}, line {line} is {state}, so nothing was imported: repair or delete that line"
    )


def _checked(line: Line) -> Line:
    """Raises ValueError for texts that no library holds, and on which a catalog or an index would fail."""
    work = line.themetag
    words = [*work.corrections.added, *work.corrections.removed, *work.theme_names]
    texts = [work.ref or "", *work.attributes, *map(as_text, work.attributes.values())]
    for said in (work.keywords, work.labels):
        words += (*said.keywords, *said.ancestors, *said.caption_words, *said.context)
        texts += (*said.captions, said.ref or "")
    if (
        not (_IDENTIFIER.fullmatch(line.id) and _IDENTIFIER.fullmatch(work.content_hash))
        or not all(word.strip() and len(word) <= MAX_KEYWORD_LENGTH for word in words)
        or b"\0" in os.fsencode(line.path) + "".join(words + texts).encode()
    ):
        raise ValueError(line.id)
    return line


def _owner(connection: sa.Connection, line: Line) -> int:
    """By bytes, then by ID, then by a path that still shows the photo. One that is not here yet waits,
    out of search, to be added."""
    work = line.themetag
    if known := pictures.owners(connection, [work.content_hash], work.ref):
        return known[work.content_hash]
    if same := pictures.numbers_of(connection, [line.id]):
        return same[0]
    for file in files.having(connection, "path", [line.path]):
        if file.picture and file.content_hash and not file.missing:
            seen = fingerprints.load(connection, [file.content_hash]).get(file.content_hash)
            if not (work.fingerprint and seen) or work.fingerprint.matches(seen):
                return file.picture
    return pictures.create(
        connection, [Newcomer(work.content_hash, line.path, line.taken, work.ref, id=line.id)]
    )[0]


def _restored(entry: Entry, work: Work) -> Entry:
    if entry.forgotten:
        return entry
    return replace(
        entry,
        attributes=work.attributes | dict(entry.attributes),
        keywords=entry.keywords if entry.listed else work.keywords | entry.keywords,
        labels=work.labels | entry.labels,
        corrections=work.corrections.then(entry.corrections),
    )


def restore_theme_names(catalog: Catalog, path: Path) -> None:
    """Make a theme of the pictures that had each name. The next training keeps it."""
    named: dict[str, list[int]] = defaultdict(list)
    for batch in batched(line for line in _read(path) if line.themetag.theme_names):
        with catalog.writing() as connection:
            for line in batch:
                for name in line.themetag.theme_names:
                    named[name].append(_owner(connection, line))
    with catalog.writing() as connection:
        theme_choices.name_pictures(connection, named)
