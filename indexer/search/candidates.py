"""The nearest pictures to a phrase or an example, among the hits of a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotator.arrays import Floats, Ints
from indexer.search.documents import SHOWN_BONUS
from indexer.search.index import Index
from indexer.search.query import EVERYTHING, Query
from indexer.vectors.nearest import Vectors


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
    scan, allowed = vectors.scan(), None if among == EVERYTHING else index.positions(among)
    found = scan.pictures(features, limit, lambda places: index.located(places, tags), allowed)
    if not found:
        return None
    scores = dict(zip(tags, (found.points[:limit] % SHOWN_BONUS / 100).T, strict=True))
    return Candidates(found.positions[:limit], scan.features_at(found.positions[:limit]), scores)
