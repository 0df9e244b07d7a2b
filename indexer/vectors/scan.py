"""All of a library's features at one moment: the compressed FAISS file, and the rows that are newer."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from annotator.arrays import Floats, Ints
from indexer.vectors.file import Chunk, VectorFile

Found = TypeVar("Found", bound=Sized)


@dataclass(frozen=True, slots=True)
class Scan:
    """Forgotten and changed pictures keep their positions until the file is rebuilt."""

    file: VectorFile | None
    newer: Sequence[Chunk]

    @property
    def size(self) -> int:
        return (self.file.index.ntotal if self.file else 0) + sum(
            len(chunk.positions) for chunk in self.newer
        )

    def pictures(
        self, features: Floats, limit: int, look_up: Callable[[Ints], Found], among: Ints | None = None
    ) -> Found:
        """What `look_up` gives for the best positions. It gets more of them until it finds `limit`."""
        for count in (limit + limit // 8, 4 * limit, 64 * limit):
            positions = self.best(features, count, among)
            found = look_up(positions)
            if len(found) >= limit or len(positions) < count:
                break
        return found

    def best(self, features: Floats, count: int, among: Ints | None = None) -> Ints:
        """The positions of the most alike rows, best first."""
        features, allowed = np.asarray(features, np.float32), None
        if not count or (among is not None and not len(among)) or not (self.file or self.newer):
            return np.empty(0, np.int64)
        if among is not None:
            allowed = np.zeros(max(among.max(), self.newer[-1].positions[-1] if self.newer else 0) + 1, bool)
            allowed[among] = True
        found: list[tuple[Ints, Floats]] = [
            (chunk.positions, chunk.features @ features) for chunk in self.newer
        ]
        if self.file:
            found.append(self.file.search(features, count, allowed))
        positions, likeness = map(np.concatenate, zip(*found, strict=True))
        if allowed is not None:
            positions, likeness = positions[allowed[positions]], likeness[allowed[positions]]
        return positions[np.argsort(-likeness, kind="stable")[:count]]

    def features_at(self, positions: Ints) -> Floats:
        """Zeros for a position that it lacks. The file's eight bits move a cosine by less than 0.001."""
        features = np.zeros((len(positions), self._dimensions), np.float32)
        for chunk in self.newer:
            places = chunk.positions.searchsorted(positions)
            inside = chunk.positions.take(places, mode="clip") == positions
            features[inside] = chunk.features[places[inside]]
        if self.file:
            inside = positions <= self.file.position
            features[inside] = self.file.features_at(positions[inside])
        return features

    @property
    def _dimensions(self) -> int:
        return self.file.index.d if self.file else self.newer[0].features.shape[1]
