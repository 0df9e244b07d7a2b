"""The FAISS file of a library's features: inverted lists of 8-bit codes, labelled by position."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from annotator.arrays import Flags, Floats, Ints
from annotator.progress import Progress
from indexer.servers import Refusal
from indexer.store.local import replacing

SCANNED_A_RESULT = 256
"""Codes compared for each result asked for. A phrase lies far from every list's centre, and needs many."""

MOST_SCANNED = 150_000
"""Among a million grown pictures this finds 99% of a phrase's best 1,000."""

_FEWEST_RESULTS = 50
_COUNTED_ROWS = 20_000
_TRAINING_ROWS_A_LIST = 40


@dataclass(frozen=True, slots=True)
class Chunk:
    positions: Ints
    features: Floats

    def followed_by(self, *others: "Chunk") -> "Chunk":
        chunks = (self, *others)
        return Chunk(
            np.concatenate([c.positions for c in chunks]), np.concatenate([c.features for c in chunks])
        )


@dataclass(frozen=True)
class VectorFile:
    path: Path
    position: int
    """The file, which is named for this position, covers the rows up to it."""
    written: int
    index: Any = field(default=None, compare=False, repr=False)

    def opened(self) -> "VectorFile":
        import faiss

        try:
            with suppress(RuntimeError, TypeError):  # FAISS cannot map on every system, nor open every name.
                return replace(self, index=faiss.read_index(str(self.path), faiss.IO_FLAG_MMAP_IFC))
            with self.path.open("rb") as file:
                return replace(self, index=faiss.read_index(faiss.PyCallbackIOReader(file.read)))
        except (RuntimeError, OSError) as error:
            raise Refusal(
                f"{self.path} cannot be read. It is only a copy: `themetag reindex` makes it again"
            ) from error

    def search(self, features: Floats, count: int, allowed: Flags | None = None) -> tuple[Ints, Floats]:
        """The positions of about the nearest rows, and about their cosines. `allowed` is by position."""
        import faiss

        scanned = min(SCANNED_A_RESULT * max(count, _FEWEST_RESULTS), MOST_SCANNED)
        parameters = faiss.SearchParametersIVF(nprobe=self._lists_holding(scanned, features, allowed))
        if allowed is not None:
            # FAISS holds only pointers to these two.
            bitmap = np.packbits(allowed, bitorder="little")
            parameters.sel = selector = faiss.IDSelectorBitmap(bitmap)  # noqa: F841
        (likeness,), (positions,) = self.index.search(features[None], count, params=parameters)
        return positions[positions >= 0], likeness[positions >= 0]

    def features_at(self, positions: Ints) -> Floats:
        """Decoded from the file, or zeros. None may be past `position`."""
        import faiss

        features = np.zeros((len(positions), self.index.d), np.float32)
        for row, (number, offset) in zip(features, self._places[positions].tolist(), strict=True):
            if number >= 0:
                self.index.reconstruct_from_offset(number, offset, faiss.swig_ptr(row))
        return features

    def _lists_holding(self, rows: int, features: Floats, allowed: Flags | None) -> int:
        """How many of the nearest lists have about that many allowed rows. The very nearest may have none."""
        lists = self.index.nlist
        if allowed is None:
            return math.ceil(min(rows / self.index.ntotal, 1) * lists)
        # A sample tells the lists' sizes well enough.
        positions = np.flatnonzero(allowed[: self.position + 1])
        step = max(1, len(positions) // _COUNTED_ROWS)
        sizes = step * np.bincount(self._places[positions[::step], 0] + 1, minlength=lists + 1)[1:]
        nearest = self.index.quantizer.search(features[None], lists)[1][0]
        return min(int(sizes[nearest].cumsum().searchsorted(rows)) + 1, lists)

    @cached_property
    def _places(self) -> Ints:
        """Each position's list, and its offset there. FAISS's own hash table takes far longer to fill."""
        import faiss

        lists, places = self.index.invlists, np.full((self.position + 1, 2), -1, np.int32)
        for number in range(self.index.nlist):
            if size := lists.list_size(number):
                positions = faiss.rev_swig_ptr(lists.get_ids(number), size)
                places[positions, 0], places[positions, 1] = number, np.arange(size)
        return places


def newest_file(folder: Path) -> VectorFile | None:
    path = max(folder.glob("*.faiss"), default=None)
    return VectorFile(path, int(path.stem), path.stat().st_mtime_ns) if path else None


def write_vector_file(
    folder: Path, last: int, positions: Ints, read: Callable[[Ints], Iterator[Chunk]], progress: Progress
) -> None:
    """Index the rows at these positions, which `read` gives a chunk at a time."""
    import faiss

    lists = max(1, min(math.isqrt(len(positions)), len(positions) // _TRAINING_ROWS_A_LIST))
    sample = np.sort(np.random.default_rng(0).permutation(positions)[: lists * _TRAINING_ROWS_A_LIST])
    training = Chunk.followed_by(*read(sample)).features
    index = faiss.index_factory(training.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    # Otherwise FAISS warns on standard error about a library of fewer than 39 pictures.
    index.cp.min_points_per_centroid = 1
    index.train(training)
    for chunk in read(positions):
        index.add_with_ids(chunk.features, chunk.positions)
        progress("Indexing features", index.ntotal, len(positions))
    _save(index, folder / f"{last:016}.faiss")


def _save(index: Any, path: Path) -> None:
    import faiss
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("lock")):
        for left_by_a_kill in path.parent.glob("*.partial"):
            left_by_a_kill.unlink()
        with replacing(path, durable=True) as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
        for name in superseded([file.name for file in path.parent.glob("*.faiss")], path.name):
            with suppress(PermissionError):
                path.with_name(name).unlink()


def superseded(names: Collection[str], newest: str) -> set[str]:
    """The files that may go. The one before the newest stays, for a reader that has just chosen it."""
    return set(names) - {newest, max((name for name in names if name < newest), default=newest)}
