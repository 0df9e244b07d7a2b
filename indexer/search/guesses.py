"""Looks for phrases and example pictures among the pictures' features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from annotator.annotation import SEARCHABLE
from annotator.arrays import Flags, Floats, Ints
from indexer.search.clauses import Phrase
from indexer.search.documents import score_points
from indexer.search.index import Index
from indexer.search.query import EVERYTHING, NOTHING, Pictures, Query
from indexer.vectors.nearest import Neighbour, Vectors

if TYPE_CHECKING:
    from annotator.encoders import Encoder

MOST_GUESSES = 1_000
"""The most pictures that a phrase or an example picture finds."""

LEAST_CLOSENESS = 0.4
"""How much closer to an example than the average picture is a hit must be."""


@dataclass(frozen=True, slots=True)
class Ranking:
    nearest: Query = NOTHING
    matches: Query = NOTHING
    """Those of the nearest that are good enough, with the same points."""


class Guesses:
    def __init__(self, index: Index, vectors: Vectors, encoder: Callable[[], "Encoder"]) -> None:
        self._index, self._vectors, self._encoder = index, vectors, encoder

    def can_read(self, phrase: Phrase) -> bool:
        return bool(self._vectors.source.position()) and self._encoder().reads_text

    def showing(self, phrase: Phrase, among: Query) -> Ranking:
        if not self.can_read(phrase):
            return Ranking()
        from annotator.words.phrases import phrase_probabilities, phrase_vector

        nearest = self._nearest(phrase_vector(self._encoder(), phrase.text), among)
        if not nearest:
            return Ranking()
        features = np.array([picture.features for picture in nearest], np.float32)
        scores = phrase_probabilities(self._encoder(), phrase.text, features)
        return _ranking(nearest, np.array(list(map(score_points, scores.tolist()))), scores >= SEARCHABLE)

    def like_picture(self, id: str, among: Query) -> Ranking:
        features = self._vectors.source.features([id])
        return self.like(features[id], among) if features else Ranking()

    def like(self, features: Floats, among: Query) -> Ranking:
        nearest = self._nearest(features, among)
        closeness = self._vectors.closeness(features, np.array([picture.likeness for picture in nearest]))
        return _ranking(nearest, 1 + np.rint(closeness * (score_points(1) - 1)), closeness >= LEAST_CLOSENESS)

    def _nearest(self, features: Floats, among: Query) -> list[Neighbour]:
        positions = None if among == EVERYTHING else self._index.positions(among)
        return self._vectors.nearest(features, MOST_GUESSES, positions)


def _ranking(pictures: Sequence[Neighbour], points: Ints, is_match: Flags) -> Ranking:
    nearest = dict(zip((picture.id for picture in pictures), points.astype(int).tolist(), strict=True))
    matches = {id: nearest[id] for id, matches in zip(nearest, is_match.tolist(), strict=True) if matches}
    return Ranking(Pictures(nearest), Pictures(matches) if matches else NOTHING)
