"""Holding keyworded pictures out of a fit, each with its near-duplicates and the pictures of its occasion."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Ints
from annotator.feedback.groups import joined, keyworded_near_duplicates, members, occasions
from annotator.methods.protocol import HELD_OUT
from annotator.model.pipeline import encode_held_out
from annotator.model.training_set import TrainingSet
from annotator.progress import Progress
from annotator.sparse.dictionary import Dictionary, Query

SLOW_HELD_OUT = 300
"""The pictures held out for the paper's exact and single-layer forms, which are far slower."""
CHUNK = 256


@dataclass(frozen=True)
class HeldOut:
    rows: Ints
    queries: list[Query]
    bursts: Ints
    """Each keyworded picture's group of near-duplicates."""
    groups: Ints
    """The same, joined by occasion."""

    @classmethod
    def of(
        cls,
        pictures: TrainingSet,
        regions: Mapping[str, Ints],
        origins: np.ndarray,
        dictionary: Dictionary,
        labels: csr_array,
        progress: Progress,
    ) -> "HeldOut":
        most = SLOW_HELD_OUT if dictionary.coding.exact or dictionary.coding.single_layer else HELD_OUT
        rows = pictures.sample(most, preferred=regions)
        bursts = keyworded_near_duplicates(dictionary, rows)
        groups = joined(bursts, occasions(origins)[: pictures.keyworded])
        together = members(groups)
        queries: list[Query] = []
        for some in np.split(rows, range(CHUNK, len(rows), CHUNK)):
            apart, parts = [together[g] for g in groups[some]], [regions.get(pictures.keys[r]) for r in some]
            queries += encode_held_out(dictionary, labels, pictures.features[some], apart, parts)
            progress("Holding pictures out", len(queries), len(rows))
        return cls(rows, queries, bursts, groups)
