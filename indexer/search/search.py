"""Everything that a library is asked to find, over any back end."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from annotator.annotation import SEARCHABLE
from annotator.arrays import Floats
from annotator.errors import ThemetagError
from annotator.pictures.limits import MAX_KEYWORD_LENGTH
from annotator.words.vocabulary import Vocabulary
from indexer.records import Count
from indexer.search.documents import Field, score_points
from indexer.search.index import Index
from indexer.search.lexicon import Lexicon
from indexer.search.parser import parse
from indexer.search.query import NOTHING, AllOf, Pictures, Query
from indexer.search.related import RelatedPictures
from indexer.search.results import Hit, Page, Related
from indexer.vectors.nearest import Neighbour, Vectors

if TYPE_CHECKING:
    from annotator.encoders import Encoder

MAX_LIMIT = 1_000
"""The most hits on a page, and the most pictures that a phrase or an example picture finds."""

LEAST_CLOSENESS = 0.4
"""How much closer to an example than the average picture is a hit must be."""


class Search:
    """`words` are the model's. `encoder` is called only for a phrase that no word covers.

    While `synced` gives the same number, the index has no new word, and need not be asked before a query.
    """

    def __init__(
        self,
        index: Index,
        vectors: Vectors,
        words: Sequence[str],
        vocabulary: Vocabulary | None,
        encoder: Callable[[], "Encoder"],
        synced: Callable[[], int] | None = None,
    ) -> None:
        self._index = index
        self._vectors = vectors
        self._words = words
        self._vocabulary = vocabulary
        self._encoder = encoder
        self._synced = synced or count().__next__
        self._latest: tuple[int, Lexicon | None] = 0, None

    def find(
        self,
        text: str = "",
        limit: int = 50,
        cursor: str | None = None,
        facets: bool = False,
        example: Floats | None = None,
    ) -> Page:
        """One page of hits. With `example`, only pictures that look like those features."""
        _check(limit)
        after = Hit.from_cursor(cursor) if cursor else None
        query = self.parse(text)
        if example is not None:
            query = AllOf((query, self._looking_like(example)))
        return self._index.search(query, limit, after, facets)

    def ids(self, text: str = "", limit: int | None = None) -> Iterator[str]:
        """Every hit, or as many as `limit`, best first."""
        query, after, left = self.parse(text), None, sys.maxsize if limit is None else limit
        while left > 0 and (hits := self._index.search(query, min(left, MAX_LIMIT), after).hits):
            yield from (hit.id for hit in hits)
            left -= len(hits)
            after = hits[-1]

    def related(self, id: str, limit: int = 20, query: str = "", theme: str | None = None) -> list[Related]:
        """Pictures related to one, among the hits of `query` and the pictures of `theme`."""
        _check(limit)
        return RelatedPictures(self._index, self._vectors).find(id, limit, self.parse(query), theme)

    def complete(self, prefix: str, limit: int = 10) -> list[Count]:
        """Words that find something and that a prefix may lead to, the commonest first."""
        _check(limit)
        if len(prefix) > MAX_KEYWORD_LENGTH:
            return []
        synced, counts = self._synced(), self._index.counts(Field.WORD)
        distances = self._lexicon(synced, counts).completions(prefix)
        words = nsmallest(limit, distances, key=lambda word: (distances[word], -counts[word], word))
        return [Count(word, counts[word]) for word in words]

    def theme_sizes(self) -> dict[str, int]:
        """The number of pictures that `theme:ID` finds, for every theme and branch that has any."""
        return {**self._index.counts(Field.THEME), **self._index.counts(Field.BRANCH)}

    def parse(self, text: str) -> Query:
        synced, (seen, lexicon) = self._synced(), self._latest
        if lexicon is None or synced != seen:
            lexicon = self._lexicon(synced, self._index.counts(Field.WORD))
        return parse(text, lexicon, self._showing, self._like)

    def _lexicon(self, synced: int, counts: Mapping[str, int]) -> Lexicon:
        _, lexicon = self._latest
        if lexicon is None or lexicon.tagged != counts.keys():
            lexicon = Lexicon(counts, self._words, self._vocabulary)
        self._latest = synced, lexicon
        return lexicon

    def _showing(self, phrase: str) -> Query:
        if not self._vectors.source.position() or not (encoder := self._encoder()).reads_text:
            return NOTHING
        from annotator.words.phrases import phrase_probabilities, phrase_vector

        nearest = self._vectors.nearest(phrase_vector(encoder, phrase), MAX_LIMIT)
        if not nearest:
            return NOTHING
        features = np.array([picture.features for picture in nearest], np.float32)
        return _scored(nearest, phrase_probabilities(encoder, phrase, features), SEARCHABLE)

    def _like(self, id: str) -> Query:
        features = self._vectors.source.features([id])
        return self._looking_like(features[id]) if features else NOTHING

    def _looking_like(self, features: Floats) -> Query:
        nearest = self._vectors.nearest(features, MAX_LIMIT)
        likeness = np.array([picture.likeness for picture in nearest])
        return _scored(nearest, self._vectors.closeness(features, likeness), LEAST_CLOSENESS)


def _scored(pictures: Sequence[Neighbour], scores: Floats, least: float) -> Query:
    pairs = zip(pictures, scores.tolist(), strict=True)
    return Pictures({picture.id: score_points(score) for picture, score in pairs if score >= least})


def _check(limit: int) -> None:
    if not 0 <= limit <= MAX_LIMIT:
        raise ThemetagError(f"the limit is {limit:,}: ask for 0 to {MAX_LIMIT:,} at a time")
