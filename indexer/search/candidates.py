"""The nearest pictures to a phrase or an example, among the hits of a query."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from annotator.arrays import Floats, Ints
from indexer.search.documents import SHOWN_BONUS
from indexer.search.index import Index, Located
from indexer.search.query import EVERYTHING, Query
from indexer.vectors.nearest import Vectors
from indexer.vectors.scan import Scan

LARGE_LIBRARY = 50
"""Pictures for each candidate, from which it pays not to list all hits of a broad query."""
LEAST_SHARE = 1 / 8
"""Of the nearest pictures, which such a query must keep."""

_SPARE = 1.5


@dataclass(frozen=True, slots=True)
class Candidates:
    positions: Ints
    """Nearest first."""
    features: Floats
    scores: Mapping[str, Floats]
    """Of some tags, or 0."""


def nearest_candidates(
    index: Index, vectors: Vectors, features: Floats, limit: int, among: Query, tags: Sequence[str] = ()
) -> Candidates | None:
    """Nothing is read from the catalog, where each of 1,000 pictures would be a few pages of the disk."""
    scan, look_up = vectors.scan(), partial(index.located, words=tags)
    if among == EVERYTHING:
        found = scan.pictures(features, limit, look_up)
    else:
        found = _sifted(index, scan, features, limit, among, tags) or scan.pictures(
            features, limit, look_up, index.positions(among)
        )
    if not found:
        return None
    scores = dict(zip(tags, (found.points[:limit] % SHOWN_BONUS / 100).T, strict=True))
    return Candidates(found.positions[:limit], scan.features_at(found.positions[:limit]), scores)


def _sifted(
    index: Index, scan: Scan, features: Floats, limit: int, among: Query, tags: Sequence[str]
) -> Located | None:
    """Those of the whole library's nearest that a broad query finds, if they are enough."""
    if scan.size < LARGE_LIBRARY * limit:
        return None
    share = index.totals([among])[0] / scan.size
    for _ in range(2):
        if share < LEAST_SHARE:
            break
        count = math.ceil(_SPARE * limit / share)
        if len(found := index.located(scan.best(features, count), tags, among)) >= limit:
            return found
        share = len(found) / count
    return None
