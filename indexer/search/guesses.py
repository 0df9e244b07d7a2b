"""Looks for phrases and example pictures among the pictures' features."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from annotator.arrays import Flags, Floats, Ints
from indexer.search.candidates import Candidates, nearest_candidates
from indexer.search.clauses import Phrase
from indexer.search.documents import score_points
from indexer.search.index import Index
from indexer.search.query import EVERYTHING, NOTHING, AtPositions, Query
from indexer.vectors.nearest import Vectors

if TYPE_CHECKING:
    from annotator.encoders import Encoder
    from annotator.words.phrase_fits import PhraseFits
    from annotator.words.phrases import EncodedPhrase

Regions = Callable[[Sequence[int]], Mapping[int, Ints]]
"""Gives the regions of those pictures that have any, by position."""

MOST_GUESSES = 1_000
"""The most pictures that a phrase or an example picture finds."""

LOOKED_AT_TWICE = 80
"""A phrase's best pictures, whose regions are read."""
WITNESSES = 100
"""The nearest pictures to a phrase in the whole library, which tell whether it is there at all."""
POINTS_A_UNIT = 25
LONGEST_NAME = 3

_LATIN = re.compile("[A-Za-z]")

LEAST_CLOSENESS = 0.4
"""How much closer to an example than the average picture is a hit must be."""


@dataclass(frozen=True, slots=True)
class Ranking:
    nearest: Query = NOTHING
    matches: Query = NOTHING
    """Those of the nearest that are good enough, with the same points."""


class Guesses:
    """For one request, within which the same thing is never looked for twice."""

    def __init__(
        self, index: Index, vectors: Vectors, encoder: Callable[[], "Encoder"], regions: Regions
    ) -> None:
        self._vectors, self._encoder, self._regions = vectors, encoder, regions
        self._nearest = partial(nearest_candidates, index, vectors)
        self._shown: list[tuple[Phrase, Query, Ranking]] = []
        self._read: dict[int, Ints | None] = {}

    def can_read(self, phrase: Phrase) -> bool:
        if not self._vectors.source.position() or not (encoder := self._encoder()).reads_text:
            return False
        return encoder.multilingual or _LATIN.search(phrase.text) is not None

    def can_match(self, phrase: Phrase) -> bool:
        """A name has nearest pictures, but no match by looks."""
        if not self.can_read(phrase):
            return False
        if len(phrase.text.split()) > LONGEST_NAME or any(word.is_listed for word in phrase.content):
            return True
        from annotator.words.proper_names import is_proper_name

        return not is_proper_name(self._encoder(), phrase.text)

    def showing(self, phrase: Phrase, among: Query) -> Ranking:
        for other, others, ranking in self._shown:
            if other is phrase and others == among:
                return ranking
        self._shown.append(
            (phrase, among, self._showing(phrase, among) if self.can_read(phrase) else Ranking())
        )
        return self._shown[-1][-1]

    def like_picture(self, id: str, among: Query) -> Ranking:
        features = self._vectors.source.features([id])
        return self.like(features[id], among) if features else Ranking()

    def like(self, features: Floats, among: Query) -> Ranking:
        if not (nearest := self._nearest(features, MOST_GUESSES, among)):
            return Ranking()
        closeness = self._vectors.closeness(features, nearest.features @ features)
        points = 1 + np.rint(closeness * (score_points(1) - 1))
        return _ranking(nearest.positions, points, closeness >= LEAST_CLOSENESS)

    def _showing(self, phrase: Phrase, among: Query) -> Ranking:
        from annotator.words.phrases import encode_phrase

        encoded = encode_phrase(self._encoder(), phrase.text, tuple(word.text for word in phrase.content))
        tags = list({tag for word in phrase.content for tag in word.tags})
        nearest = self._nearest(encoded.subject, MOST_GUESSES, among, tags)
        # The best comes from the whole library, so that narrowing a search only takes pictures away.
        if not nearest or not (witnesses := self._nearest(encoded.subject, WITNESSES, EVERYTHING, tags)):
            return Ranking()
        fits = _fits(encoded, phrase, nearest)
        order = fits.order()
        best = np.argsort(-order)[:LOOKED_AT_TWICE]
        order[best] += fits.of_rows(best).second_look(self._regions_at(nearest.positions[best]))
        points = np.maximum(1, score_points(1) - 1 - np.rint(POINTS_A_UNIT * (order.max() - order)))
        best_of_all = self._best(_fits(encoded, phrase, witnesses), witnesses.positions)
        is_match = np.zeros(len(order), bool) if best_of_all is None else fits.matches(best_of_all)
        return _ranking(nearest.positions, points, is_match)

    def _best(self, fits: "PhraseFits", positions: Ints) -> float | None:
        """How good the library's best picture is by looks. None if the library does not hold the thing."""
        from annotator.words.presence import LibrarySample, is_present

        library = LibrarySample(self._vectors.source.position(), self._vectors.sample())
        is_there = is_present(fits, lambda rows: self._regions_at(positions[rows]), library)
        return float(fits.order_by_looks().max()) if is_there else None

    def _regions_at(self, positions: Ints) -> list[Ints | None]:
        wanted = positions.tolist()
        if unread := [position for position in wanted if position not in self._read]:
            self._read |= dict.fromkeys(unread) | dict(self._regions(unread))
        return [self._read[position] for position in wanted]


def _fits(encoded: "EncodedPhrase", phrase: Phrase, pictures: Candidates) -> "PhraseFits":
    from annotator.words.phrase_fits import PhraseFits, SceneFits

    none = np.zeros(len(pictures.positions))
    tags = [np.max([none, *(pictures.scores[tag] for tag in word.tags)], axis=0) for word in phrase.content]
    is_listed = np.array([word.is_listed for word in phrase.content])
    return PhraseFits(
        encoded, SceneFits.of(encoded.embeddings, pictures.features), np.stack(tags, axis=1), is_listed
    )


def _ranking(positions: Ints, points: Ints, is_match: Flags) -> Ranking:
    def at(rows: Flags | slice) -> Query:
        return AtPositions(
            dict(zip(positions[rows].tolist(), points[rows].astype(int).tolist(), strict=True))
        )

    return Ranking(at(slice(None)), at(is_match) if is_match.any() else NOTHING)
