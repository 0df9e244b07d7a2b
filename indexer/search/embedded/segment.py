"""A batch of pictures in one file, which never changes and is mapped rather than read."""

import hashlib
import json
import mmap
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from annotator.arrays import Ints
from indexer.search.documents import Field
from indexer.search.embedded.ragged import Ragged
from indexer.store.local import replacing

PICTURE = "picture"
"""The column that holds each picture's own number, through which pictures are found by ID."""

TERM, NUMBER = "term", "number"
"""Their values are `hashed` terms and names of attributes, and their points are sources and numbers."""

COLUMNS = (PICTURE, TERM, NUMBER, *Field)

_DTYPES = {"U8": np.uint8, "U16": np.uint16, "I32": np.int32, "I64": np.int64, "F64": np.float64}
_PARTS = [part.name for part in fields(Ragged)]


@dataclass(frozen=True, slots=True)
class Rows:
    """Pictures, with the numbers of their values in each column."""

    ids: NDArray[np.bytes_]
    taken: Ints
    positions: Ints
    columns: Mapping[str, Ragged]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.taken for part in parts]),
            np.concatenate([part.positions for part in parts]),
            {name: Ragged.joined([part.columns[name] for part in parts]) for name in COLUMNS},
        )

    def take(self, rows: Ints) -> "Rows":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Rows(self.ids[rows], self.taken[rows], self.positions[rows], columns)


@dataclass(frozen=True, slots=True)
class Postings:
    """For each value number in `keys`, which are sorted, the rows that have it."""

    keys: Ints
    lists: Ragged

    @property
    def end(self) -> int:
        """One more than the highest key."""
        return int(self.keys[-1]) + 1 if len(self.keys) else 0

    def find(self, numbers: Ints) -> tuple[Ints, Ints]:
        """Which of the numbers occur here, and which of the lists are theirs."""
        places = self.keys.searchsorted(numbers)
        found = np.flatnonzero(places < self.keys.searchsorted(numbers, side="right"))
        return found, places[found]

    def of(self, number: int) -> tuple[Ints, Ints]:
        """The rows that have one value, in order, and their points."""
        place = self.keys.searchsorted(self.keys.dtype.type(number))
        if place < len(self.keys) and self.keys[place] == number:
            return self.lists.one(int(place))
        return self.lists.values[:0], self.lists.points[:0]


class Segment:
    """Rows are newest first, then by ID: the order of hits with equal points."""

    def __init__(self, path: Path) -> None:
        arrays = _mapped(path)
        ids = arrays["ids"]
        self.name = path.name
        self.size = len(ids)
        columns = {name: _ragged(arrays, name) for name in COLUMNS}
        self.rows = Rows(ids.view(f"S{ids.shape[1]}")[:, 0], arrays["taken"], arrays["positions"], columns)
        self.postings = {
            name: Postings(arrays[f"{name}.keys"], _ragged(arrays, f"{name}.by")) for name in COLUMNS
        }

    def locate(self, pictures: Ints) -> tuple[Ints, Ints]:
        """Which of these picture numbers are here, and in which rows."""
        postings = self.postings[PICTURE]
        found, places = postings.find(pictures)
        return found, postings.lists.values[places]

    def rows_at(self, positions: Ints) -> tuple[Ints, Ints]:
        """Which of these places among the library's features are here, and in which rows."""
        rows, held = self._by_position
        places = held.searchsorted(positions)
        found = np.flatnonzero(held.take(places, mode="clip") == positions)
        return found, rows[places[found]]

    def row_of(self, taken: int, id: str) -> int:
        """The first row that comes no earlier in the order than such a picture."""
        return bisect_left(range(self.size), (-taken, id.encode(errors="replace")), key=self._place)

    def row_after(self, taken: int, id: str) -> int:
        """The first row that comes later in the order than such a picture."""
        return bisect_right(range(self.size), (-taken, id.encode(errors="replace")), key=self._place)

    @cached_property
    def _by_position(self) -> tuple[Ints, Ints]:
        rows = np.argsort(self.rows.positions).astype(np.int32)
        return rows, self.rows.positions[rows]

    def _place(self, row: int) -> tuple[int, bytes]:
        return -self.rows.taken[row], self.rows.ids[row]


def hashed(text: str) -> int:
    """Text is kept only as a number, so none of it outlasts its picture."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def write_segment(path: Path, rows: Rows) -> None:
    """Sort and invert the rows. The file is on the disk when this returns."""
    rows = rows.take(np.lexsort((rows.ids, -rows.taken)))
    arrays = {"ids": rows.ids.view(np.uint8).reshape(len(rows.ids), -1), "taken": rows.taken}
    arrays["positions"] = rows.positions
    for name, column in rows.columns.items():
        arrays[f"{name}.keys"], lists = column.inverted()
        arrays |= {f"{name}.{part}": getattr(column, part) for part in _PARTS}
        arrays |= {f"{name}.by.{part}": getattr(lists, part) for part in _PARTS}
    with replacing(path, durable=True) as file:
        file.write(safetensors.numpy.save(arrays))


def _ragged(arrays: Mapping[str, NDArray], name: str) -> Ragged:
    return Ragged(*(arrays[f"{name}.{part}"] for part in _PARTS))


def _mapped(path: Path) -> dict[str, NDArray]:
    # safetensors' own NumPy reader copies every array into memory.
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(mapped[:8], "little")
    data = np.frombuffer(mapped, np.uint8, offset=start)
    return {
        name: data[slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in json.loads(mapped[8:start]).items()
    }
