"""The way from a picture's features to its words' probabilities. docs/methods.md describes each step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.model.overlay import Overlay
from annotator.model.snapshot import Snapshot
from annotator.model.stored_scores import floored
from annotator.sparse.dictionary import Dictionary, Prefetched, Query
from annotator.sparse.layers import Code


def encode(
    dictionary: Dictionary,
    labels: csr_array | None,
    features: Floats,
    held_out: Sequence[bool],
    present: Flags,
    regions: Sequence[Ints | None] = (),
) -> Iterator[Query]:
    """Each row of features, coded over the dictionary. An untrained model has no `labels`, and no layer 2."""
    for near, parts in zip_longest(dictionary.prefetch(features, held_out, present), regions):  # prefetch
        yield _coded(dictionary, labels, near, parts)


def encode_held_out(
    dictionary: Dictionary,
    labels: csr_array | None,
    features: Floats,
    apart: Sequence[Ints],
    regions: Sequence[Ints | None],
) -> Iterator[Query]:
    """As `encode`, where each picture must do without the dictionary rows in `apart`."""
    present = np.ones(len(dictionary.atoms), bool)
    prefetched = dictionary.prefetch(features.astype(np.float32), [True] * len(features), present)
    for near, rows, parts in zip(prefetched, apart, regions, strict=True):
        if len(twins := np.union1d(near.twins, rows)) > len(near.twins):
            nearest, others = near.nearest[~np.isin(near.nearest, rows)], ~np.isin(near.neighbours, rows)
            near = replace(
                near,
                nearest=nearest,
                twins=twins,
                neighbours=near.neighbours[others],
                cosines=near.cosines[others],
            )
        yield _coded(dictionary, labels, near, parts)


def _coded(dictionary: Dictionary, labels: csr_array | None, near: Prefetched, regions: Ints | None) -> Query:
    def layer_2(code: Code) -> Floats:
        return np.empty(0) if labels is None else dictionary.score_words(near, code, labels)

    return Query(
        **vars(near), layer_1=partial(dictionary.code_themes, near), layer_2=layer_2, regions=regions
    )


def probabilities(snapshot: Snapshot, overlay: Overlay, queries: Sequence[Query]) -> Floats:
    """(queries, the model's words)"""
    fused = snapshot.fuse(queries, overlay.labels, overlay.weights)  # fusion
    pictures, regions = np.array([query.picture for query in queries]), [query.regions for query in queries]
    return corrected(overlay, fused, pictures, [None] * len(queries), regions)  # corrections


def corrected(
    overlay: Overlay,
    fused: Floats,
    pictures: Floats,
    keys: Sequence[str | None],
    regions: Sequence[Ints | None],
) -> Floats:
    """The scores under the floor take no part, so the result is the same from stored ones."""
    kept = floored(fused)
    probabilities = overlay.correct(kept, pictures, keys, regions)
    known = probabilities[:, : fused.shape[1]]
    np.maximum(known, fused - kept, out=known)
    return probabilities
