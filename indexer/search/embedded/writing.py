"""One write: retire the pictures' old rows, and merge their new rows with the smallest segments."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from indexer.search.documents import Deletion, Document, Field, seconds
from indexer.search.embedded.ledger import Ledger
from indexer.search.embedded.ragged import Ragged
from indexer.search.embedded.segment import NUMBER, PICTURE, TERM, Rows, hashed, write_segment
from indexer.search.embedded.selection import Selection
from indexer.search.embedded.snapshot import Snapshot

SUFFIX = ".segment"
SMALL_SEGMENT = 256
"""Rewriting this many rows costs less than searching one more segment."""
LARGEST_SEGMENT = 131_072
"""Bounds the time and the memory that a merge takes."""


class Batch:
    """The newest of each picture's changes, made ready before the index is locked."""

    def __init__(self, changes: Iterable[Document | Deletion]) -> None:
        newest = {change.id: change for change in sorted(changes, key=lambda change: change.revision)}
        self.revisions = {id: change.revision for id, change in newest.items()}
        documents = [change for change in newest.values() if isinstance(change, Document)]
        self._documents = [(document, document.points(), document.terms()) for document in documents]

    def rows(self, pictures: Mapping[str, int], ledger: Ledger) -> Rows:
        """The documents of these pictures, with their values numbered."""
        kept = [each for each in self._documents if each[0].id in pictures]
        documents = [document for document, _, _ in kept]
        hash_of = cache(hashed)
        columns = {
            PICTURE: Ragged.of([{document.id: 1} for document in documents], pictures.__getitem__),
            TERM: Ragged.of([terms for _, _, terms in kept], hash_of, np.int64),
            NUMBER: Ragged.of([document.numbers() for document in documents], hash_of, np.int64, np.float64),
        }
        for field in Field:
            lists = [points[field] for _, points, _ in kept]
            columns[field] = Ragged.of(lists, ledger.enter(field, set[str]().union(*lists)).__getitem__)
        return Rows(
            np.array([document.id.encode() for document in documents], np.bytes_),
            np.array([seconds(document.taken) for document in documents], np.int64),
            np.array([document.position for document in documents], np.int64),
            columns,
        )


def replace_rows(
    folder: Path, ledger: Ledger, before: Snapshot, pictures: Collection[int], new: Rows
) -> None:
    """Needs the ledger's transaction, whose commit is the moment that all of this takes effect."""
    _sweep(folder, keep=before.state)
    numbers = np.fromiter(pictures, np.int32)
    segments = []
    for live in before.live:
        flags = live.flags.copy()
        flags[live.segment.locate(numbers)[1]] = False
        segments.append(Selection(live.segment, flags))
        if len(segments[-1]) < len(live):
            ledger.put_segment(live.segment.name, np.packbits(flags).tobytes())

    merged = _worth_merging(segments, len(new.ids))
    rows = Rows.joined([new, *(old.segment.rows.take(old.rows) for old in merged)])
    for old in merged:
        ledger.drop_segment(old.segment.name)
    if len(rows.ids):
        name = uuid.uuid4().hex + SUFFIX
        write_segment(folder / name, rows)
        ledger.put_segment(name, np.packbits(np.ones(len(rows.ids), bool)).tobytes())


def _worth_merging(segments: Sequence[Selection], size: int) -> list[Selection]:
    """One segment that is a third dead, and the smallest ones while their sizes no more than double.

    So there are few segments, and a row is rewritten only a logarithmic number of times.
    """
    merged = [live for live in segments if len(live) < live.segment.size * 2 / 3][:1]
    size += sum(map(len, merged))
    for live in sorted(segments, key=len):
        fits = len(live) <= max(SMALL_SEGMENT, 2 * size) and size + len(live) <= LARGEST_SEGMENT
        if fits and live not in merged:
            merged.append(live)
            size += len(live)
    return merged


def _sweep(folder: Path, keep: Collection[str]) -> None:
    """Delete the segments that an earlier write merged, or left behind when it was killed."""
    for path in [*folder.glob(f"*{SUFFIX}"), *folder.glob("*.partial")]:
        if path.name not in keep:
            # Windows refuses while a reader has the file mapped. A later write will get it.
            with suppress(PermissionError):
                path.unlink()
