"""The nearest pictures to some features: one compressed FAISS file, and an exact scan of newer rows."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.progress import Progress, silent
from indexer.catalog.features import FeatureRow
from indexer.catalog.rows import batched
from indexer.vectors.file import Chunk, VectorFile, newest_file, write_vector_file
from indexer.vectors.scan import Scan

FEWEST_NEW_ROWS = 4_096
"""A rebuild is due when the rows to scan pass this number, and a 32nd of the library."""

_ROWS_A_READ = 2_048
SAMPLE = 512


@dataclass(frozen=True, slots=True)
class Neighbour:
    id: str
    likeness: float
    """The cosine of the two pictures' features."""
    features: Floats = field(repr=False, compare=False)


class FeatureSource(Protocol):
    """The catalog's features from one encoder, without the pictures that were forgotten."""

    def position(self) -> int: ...

    def features(self, ids: Sequence[str]) -> Mapping[str, Floats]: ...

    def features_at(self, positions: Sequence[int]) -> Iterable[FeatureRow]: ...

    def features_since(self, position: int) -> Iterable[FeatureRow]:
        """The rows after a position, in order."""


class Vectors:
    """Holds positions only. Neighbours are checked against the catalog, so they are never out of date."""

    def __init__(self, folder: Path, encoder: str, source: FeatureSource) -> None:
        self.source = source
        self._folder = folder / hashlib.sha256(encoder.encode()).hexdigest()[:16]
        self._lock = threading.Lock()
        self._file: VectorFile | None = None
        self._newer: list[Chunk] = []
        self._sample: tuple[int, Floats] | None = None

    def nearest(self, features: Floats, limit: int) -> list[Neighbour]:
        """The most alike pictures first, the picture itself among them, with their exact features."""
        features = np.asarray(features, np.float32)
        rows = self.scan().pictures(features, limit, lambda places: list(self._rows_at(np.sort(places))))
        found = [Neighbour(row.id, float(row.features @ features), row.features) for row in rows]
        return sorted(found, key=lambda neighbour: (-neighbour.likeness, neighbour.id))[:limit]

    def scan(self) -> Scan:
        with self._lock:
            file = newest_file(self._folder)
            if file != self._file:
                self._file, self._newer = file and file.opened(), []
            known = int(self._newer[-1].positions[-1]) if self._newer else file.position if file else 0
            for chunk in _chunks(self.source.features_since(known) if self.source.position() > known else ()):
                if self._newer and len(self._newer[-1].positions) < _ROWS_A_READ:
                    chunk = self._newer.pop().followed_by(chunk)
                self._newer.append(chunk)
            return Scan(self._file, list(self._newer))

    def closeness(self, features: Floats, likeness: Floats) -> Floats:
        """Rescale cosines with these features: 0 for the library's average picture, 1 for the same picture.

        Unrelated pictures have a cosine of 0.2 under one encoder and 0.6 under another.
        """
        sample = self.sample().reshape(-1, len(features))
        # One more, empty row: in a library of one shot, that shot is not "average".
        usual = float((sample @ features).sum()) / (len(sample) + 1)
        return np.clip((likeness - usual) / (1 - usual), 0, 1)

    def sample(self) -> Floats:
        """The features of pictures spread evenly over the library, read again when it has grown a tenth."""
        last = self.source.position()
        if self._sample is None or last > self._sample[0] * 1.1:
            rows = self._rows_at(np.unique(np.linspace(1, last, SAMPLE).astype(np.int64)))
            self._sample = last, np.array([row.features for row in rows], np.float32)
        return self._sample[1]

    def is_due(self) -> bool:
        covered = file.position if (file := newest_file(self._folder)) else 0
        if self.source.position() - covered < max(FEWEST_NEW_ROWS, covered // 32):
            return False
        return any(True for _ in self.source.features_since(covered))

    def rebuild(self, progress: Progress = silent) -> None:
        """Write a new file for all rows so far. Search uses the old one until that is whole."""
        last = self.source.position()
        positions = np.array([row.position for row in self.source.features_since(0) if row.position <= last])
        if len(positions):
            write_vector_file(
                self._folder, last, positions, lambda some: _chunks(self._rows_at(some)), progress
            )

    def _rows_at(self, positions: Ints) -> Iterator[FeatureRow]:
        for some in batched(positions.tolist(), _ROWS_A_READ):
            yield from self.source.features_at(some)


def _chunks(rows: Iterable[FeatureRow]) -> Iterator[Chunk]:
    for some in batched(rows, _ROWS_A_READ):
        yield Chunk(
            np.array([row.position for row in some]), np.array([row.features for row in some], np.float32)
        )
