"""The nearest dictionary pictures, from FAISS: exact for few, from an inverted file for many."""

from dataclasses import dataclass

import faiss
import numpy as np

from annotator.arrays import Floats, Ints

EXACT_UP_TO = 25_000
PROBES = 32
TRAINING_POINTS_A_LIST = 40
"""FAISS wants at least 39."""


@dataclass(frozen=True)
class Prefetch:
    index: faiss.Index
    first_row: int

    @classmethod
    def build(cls, atoms: Floats, first_row: int = 0) -> "Prefetch":
        """An index of `atoms`, which are the dictionary's rows from `first_row` on."""
        if len(atoms) <= EXACT_UP_TO:
            index = faiss.IndexFlatIP(atoms.shape[1])
        else:
            lists = int(2 * np.sqrt(len(atoms)))
            index = faiss.index_factory(atoms.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
            index.nprobe = PROBES
            index.train(atoms[:: len(atoms) // (lists * TRAINING_POINTS_A_LIST)])
        index.add(atoms)
        return cls(index, first_row)

    def nearest(self, pictures: Floats, count: int) -> list[Ints]:
        """For each picture, at most `count` rows."""
        count = min(count, self.index.ntotal)
        found = self.index.search(pictures, count)[1] if count else np.empty((len(pictures), 0), np.int64)
        return [rows[rows >= 0] + self.first_row for rows in found]
