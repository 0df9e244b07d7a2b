"""JSON Lines that hold all of a person's work.

Each line is a picture as every command prints it, with a `themetag` object that holds what a restore reads.
What is not about one picture, such as the word list, rides along in the first lines' objects.
"""

import gzip
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

from annotator.errors import ThemetagError
from annotator.metadata.limits import MAX_KEYWORD_LENGTH
from indexer.attributes import Attribute, as_text
from indexer.catalog.agreements import NO_AGREEMENT, Agreement
from indexer.catalog.asides import Reason
from indexer.catalog.database import Catalog
from indexer.catalog.fingerprints import Fingerprint
from indexer.catalog.pictures import Entry
from indexer.catalog.work import FORMAT, Work
from indexer.descriptions import NO_FACTS, Corrections, Description, Facts
from indexer.lookup import as_pictures

MAX_LINE_LENGTH = 10_000_000
_WORK = re.compile(r'"themetag"\s*:\s*\{')
_IDENTIFIER = re.compile("[0-9a-f]{1,64}")
_UPLOAD = re.compile("uploads/[0-9a-f]{2}/[0-9a-f]{32}")
_GZIP = b"\x1f\x8b"
_CUT_SHORT = (EOFError, gzip.BadGzipFile, zlib.error)


@dataclass(frozen=True, slots=True)
class Saved:
    """What a backup holds of one picture, besides its ID and path."""

    content_hash: str
    ref: str | None
    attributes: dict[str, Attribute]
    keywords: Description
    labels: Description
    corrections: Corrections
    theme_names: tuple[str, ...] = ()
    """From release 0.1.0: the names that people gave to its themes."""
    example_of: tuple[str, ...] = ()
    """The IDs of the backup's themes that are kept by means of this picture."""
    fingerprint: Fingerprint | None = None
    """Tells the photo again after a program has rewritten its file."""
    facts: Facts = NO_FACTS
    agreement: Agreement = NO_AGREEMENT
    label_sources: dict[str, Description] = field(default_factory=dict)
    kept_aside: dict[Reason, Corrections] = field(default_factory=dict)
    upload: str | None = None


@dataclass(frozen=True, slots=True)
class Line:
    id: str
    path: str
    taken: datetime
    themetag: Saved
    since: float | None = None
    """When it was forgotten, if it was."""
    erased: bool = False


def lines(catalog: Catalog, pages: Iterable[list[Entry]], is_whole: bool) -> Iterator[tuple[str, bool]]:
    """Each with whether it holds a picture. Only the backup of a whole library speaks of the library."""
    with catalog.reading() as connection:
        work = Work(connection)
        extras = work.beyond_pictures() if is_whole else iter(())
        for page in pages:
            saved = work.of_pictures([entry.number for entry in page])
            for entry, picture in zip(page, as_pictures(catalog, page), strict=True):
                own = saved[entry.number]["themetag"] | next(extras, {})
                yield (
                    json.dumps(
                        picture.to_json() | {"keywords": entry.people_labels.keywords, "themetag": own}
                    )
                    + "\n",
                    True,
                )
        for extra in extras:
            if "forgotten" in extra or extra["library"].keys() - {"name", "model", "folders"}:
                yield json.dumps({"themetag": extra}) + "\n", False


def is_backup(path: Path) -> bool:
    """Also a damaged one: read as a label file, it would silently lose the tags that were removed."""
    # What is read from a pipe would be lost to the reader of labels.
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    try:
        with _opened(path) as file:
            start = file.read(MAX_LINE_LENGTH)
    except _CUT_SHORT:
        return path.name.endswith(".jsonl.gz")
    except OSError:
        return False
    return bool(_WORK.search(start)) and ('"corrections"' in start or '"library"' in start)


def read(path: Path) -> Iterator[Line | Mapping[str, Any]]:
    """Its pictures, forgotten ones too, and what it says of the library. Raises at a damaged line."""
    from pydantic import TypeAdapter

    checker, number = TypeAdapter(Line), 0
    try:
        with _opened(path) as file:
            for number, text in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH + 1), ""), start=1):
                if len(text) > MAX_LINE_LENGTH:
                    raise _refusal(path, number, f"past the limit of {MAX_LINE_LENGTH:,} characters")
                if "\N{REPLACEMENT CHARACTER}" in text:  # A backup writes even this one as an escape.
                    raise ValueError("not text")
                if not text.strip():
                    continue
                record = json.loads(text)
                if (own := record["themetag"])["format"] > FORMAT:
                    raise ThemetagError(f"{path} is from a newer themetag: upgrade to import it")
                if "library" in own:
                    yield dict(own["library"].items())
                is_picture = "id" in record or not own.keys() & {"library", "forgotten"}
                for each in [*own.get("forgotten", ()), *([record] if is_picture else [])]:
                    yield _checked(checker.validate_python(_prepared(each)))
    except _CUT_SHORT as error:
        raise ThemetagError(f"{path} is damaged, so nothing was imported: take an earlier backup") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _refusal(path, number, "damaged") from error


def pictures_in(path: Path) -> Iterator[Line]:
    """Without the forgotten ones."""
    return (line for line in read(path) if isinstance(line, Line) and line.since is None)


def _opened(path: Path) -> TextIO:
    """PowerShell's `>` writes UTF-16, and a snapshot is compressed."""
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(_GZIP):
        return TextIOWrapper(gzip.open(path), "utf-8", "replace")
    return path.open(encoding=json.detect_encoding(start), errors="replace")


def _refusal(path: Path, line: int, state: str) -> ThemetagError:
    return ThemetagError(
        f"{path}, line {line} is {state}, so nothing was imported: repair or delete that line"
    )


def _prepared(record: dict[str, Any]) -> dict[str, Any]:
    own = record["themetag"]
    own["content_hash"] = own["content"]
    own["fingerprint"] = Fingerprint.from_json(own["look"]) if own.get("look") else None
    own["agreement"] = Agreement.from_json(own.get("agreement", {}))
    own["upload"] = own["upload"] if _UPLOAD.fullmatch(own.get("upload", "")) else None
    return record


def _checked(line: Line) -> Line:
    """Raises ValueError for texts that no library holds, and on which a catalog or an index would fail."""
    saved, agreed = line.themetag, line.themetag.agreement
    words = [*saved.corrections.added, *saved.corrections.removed, *saved.theme_names]
    for decided in (agreed.exported, *saved.kept_aside.values()):
        words += (*decided.added, *decided.removed)
    texts = [saved.ref or "", *saved.attributes, *map(as_text, saved.attributes.values())]
    for keywords in (agreed.own, agreed.held, agreed.written):
        words += (*keywords.flat, *(word for branch in keywords.branches for word in branch or [""]))
    for said in (saved.keywords, saved.labels, agreed.text, *saved.label_sources.values()):
        words += (*said.keywords, *said.ancestors, *said.caption_words, *said.context)
        texts += (*said.captions, said.ref or "")
    for facts in (saved.facts, agreed.facts):
        texts += (*facts.titles, *facts.people, *facts.places)
    if (
        not (_IDENTIFIER.fullmatch(line.id) and _IDENTIFIER.fullmatch(saved.content_hash))
        or not all(word.strip() and len(word) <= MAX_KEYWORD_LENGTH for word in words)
        or b"\0" in os.fsencode(line.path) + "".join(words + texts).encode()
    ):
        raise ValueError(line.id)
    return line
