"""The way from a picture's features to its words' probabilities. docs/methods.md describes each step."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.methods.protocol import NOTHING_GIVEN, Given
from annotator.model.overlay import Overlay
from annotator.model.snapshot import Snapshot
from annotator.sparse.dictionary import Dictionary, Query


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
        code = dictionary.code_themes(near)  # layer 1
        scores = np.empty(0) if labels is None else dictionary.score_words(near, code, labels)  # layer 2
        yield Query(**vars(near), code=code, word_scores=scores, regions=parts)


def probabilities(
    snapshot: Snapshot, overlay: Overlay, query: Query, key: str | None, given: Given = NOTHING_GIVEN
) -> Floats:
    """One for each of the model's words. The picture named by `key` does not learn from itself."""
    fused = snapshot.fuse(query, overlay.labels, given)  # fusion
    return overlay.correct(fused, query, key)  # corrections
