"""Everything that a library is asked to find, over any back end."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from heapq import nsmallest
from itertools import count
from typing import TYPE_CHECKING, get_args

from annotator.arrays import Floats
from annotator.errors import ThemetagError
from annotator.metadata.limits import MAX_KEYWORD_LENGTH
from annotator.words.identity import WordIdentity
from indexer.catalog.rows import batched
from indexer.latest import Latest
from indexer.records import Count, Sort
from indexer.search.clauses import Parsed, Phrase
from indexer.search.documents import Field, person_flag
from indexer.search.doubts import is_there
from indexer.search.guesses import Guesses, Regions
from indexer.search.index import Index
from indexer.search.lexicon import Lexicon
from indexer.search.parser import parse
from indexer.search.query import EVERYTHING, NOTHING, Flat, Pictures, Query, in_theme, narrowed
from indexer.search.related import RelatedPictures
from indexer.search.resolving import Resolver
from indexer.search.results import Hit, Page, Related
from indexer.search.spelling import respelled
from indexer.vectors.nearest import Vectors

if TYPE_CHECKING:
    from annotator.encoders import Encoder

MAX_LIMIT = 1_000
"""The most hits on a page."""


class Search:
    """`words` are the model's. `encoder` is called only for a phrase, and for the closest pictures.

    While `synced` gives the same number, the index has no new word, and need not be asked before a query.
    Every `filter` is a second query, read by itself, outside which nothing is found, counted or offered.
    """

    def __init__(
        self,
        index: Index,
        vectors: Vectors,
        words: Sequence[str],
        identity: WordIdentity,
        encoder: Callable[[], "Encoder"],
        synced: Callable[[], int] | None = None,
        theme: Callable[[str], Query] = in_theme,
        regions: Regions = lambda positions: {},
    ) -> None:
        self._index = index
        self._vectors = vectors
        self._words = words
        self._identity = identity
        self._guesses = partial(Guesses, index, vectors, encoder, regions)
        self._synced = synced or count().__next__
        self._theme = theme
        self._latest: tuple[int, Lexicon | None] = 0, None
        self._existing: Latest[Callable[[Query], bool]] = Latest()

    def find(
        self,
        text: str = "",
        limit: int = 50,
        cursor: str | None = None,
        facets: bool = False,
        example: Floats | None = None,
        closest: bool = False,
        filter: str = "",
        sort: Sort = "best",
    ) -> Page:
        """One page of hits. With `example`, only pictures that look like those features."""
        _check(limit, sort)
        after = Hit.from_cursor(cursor) if cursor else None
        lexicon, within = self._lexicon(), self.within(filter)
        parsed = self._parsed(text, lexicon)
        resolver = Resolver(parsed, within, example, self._index, self._guesses())
        matches = resolver.matches()
        if after is not None and after.close:
            page = self._with_closest(
                self._page(matches, 0, None, facets, sort), resolver.closest(matches), limit, after
            )
        else:
            page = self._page(matches, limit, after, facets, sort)
            if closest and limit and page.next is None:
                page = self._with_closest(page, resolver.closest(matches), limit, None)
        counts, exists = partial(self._offers, within), partial(self._exists, within)
        return replace(
            page,
            reading=tuple(resolver.reading()),
            problems=(*self._problems_of(filter, page.total), *resolver.problems(bool(page.total))),
            suggestion=None if after else respelled(parsed, lexicon, counts, exists),
        )

    def ids(
        self, text: str = "", limit: int | None = None, filter: str = "", sort: Sort = "best"
    ) -> Iterator[str]:
        """Every match, or as many as `limit`."""
        return (hit.id for hit in self.hits(text, limit, False, filter, sort))

    def hits(self, text: str, limit: int | None, closest: bool, filter: str, sort: Sort) -> Iterator[Hit]:
        """As `find`, for any number. The query is read once, so hits may be changed on the way."""
        _check(0, sort)
        resolver, left = self._resolver(text, self.within(filter)), sys.maxsize if limit is None else limit
        matches, after = resolver.matches(), None
        while left > 0 and (hits := self._page(matches, min(left, MAX_LIMIT), after, False, sort).hits):
            yield from hits
            left, after = left - len(hits), hits[-1]
        if closest and left > 0:
            near = self._index.search(resolver.closest(matches), min(left, MAX_LIMIT))
            yield from (replace(hit, close=True) for hit in near.hits)

    def related(
        self, id: str, limit: int = 20, query: str = "", theme: str | None = None, filter: str = ""
    ) -> list[Related]:
        """Pictures related to one, among the hits of `query` and the pictures of `theme`."""
        _check(limit)
        return RelatedPictures(self._index, self._vectors).find(id, limit, self.parse(query, filter), theme)

    def complete(
        self, prefix: str, limit: int = 10, filter: str = "", places: bool = False, people: bool = False
    ) -> list[Count]:
        """Words that find something and that a prefix may lead to, the commonest first.

        With `places` they are for a search box: place names too, and no word that has only chance tags.
        `people` adds the names of the people in pictures.
        """
        _check(limit)
        if len(prefix) > MAX_KEYWORD_LENGTH:
            return []
        lexicon, within = self._lexicon(), self.within(filter)
        counts = self._offers(within) if places else self._index.counts(Field.WORD, within)
        if people:
            counts = Counter(counts) | Counter(self._people(within))
        distances = lexicon.completions(prefix, counts)
        words = nsmallest(limit, distances, key=lambda word: (distances[word], -counts[word], word))
        if places:
            doubted = (word for word in words if word in lexicon.tagged and lexicon.is_listed(word))
            unfound = {word for word in doubted if not self._is_there(lexicon.find(word) or ())}
            words = [word for word in words if word not in unfound]
        return [Count(word, counts[word]) for word in words]

    def theme_sizes(self, filter: str = "") -> dict[str, int]:
        """The number of pictures that `theme:ID` finds, for every theme and branch that has any."""
        within = self.within(filter)
        return {**self._index.counts(Field.THEME, within), **self._index.counts(Field.BRANCH, within)}

    def among(self, ids: Iterable[str], filter: str) -> set[str]:
        """Those of the pictures that a filter finds."""
        within = self.within(filter)
        queries = (narrowed(Pictures(dict.fromkeys(some, 1)), within) for some in batched(ids, MAX_LIMIT))
        return {hit.id for query in queries for hit in self._index.search(query, MAX_LIMIT).hits}

    def parse(self, text: str, filter: str = "") -> Query:
        return self._resolver(text, self.within(filter)).matches()

    def within(self, filter: str) -> Query:
        return self._resolver(filter, EVERYTHING, is_filter=True).matches() if filter.strip() else EVERYTHING

    def _resolver(self, text: str, within: Query, is_filter: bool = False) -> Resolver:
        return Resolver(
            self._parsed(text, self._lexicon(), is_filter), within, None, self._index, self._guesses()
        )

    def _parsed(self, text: str, lexicon: Lexicon, is_filter: bool = False) -> Parsed:
        def can_guess(phrase: Phrase) -> bool:
            return not is_filter and self._guesses().can_match(phrase)

        return parse(text, lexicon, self._existing_now(), self._theme, is_filter, self._is_there, can_guess)

    def _existing_now(self) -> Callable[[Query], bool]:
        return self._existing.get(self._latest[0], lambda: lru_cache(4096)(partial(self._exists, EVERYTHING)))

    def _is_there(self, tags: Sequence[str]) -> bool:
        return is_there(self._existing_now(), lambda: self._vectors.source.position(), tags)

    def _exists(self, within: Query, query: Query) -> bool:
        return query != NOTHING and self._index.has_any(narrowed(query, within))

    def _problems_of(self, filter: str, total: int) -> Iterator[str]:
        if filter and not total:
            yield from self._resolver(filter, EVERYTHING, is_filter=True).problems(has_hits=False)

    def _offers(self, within: Query) -> Mapping[str, int]:
        return Counter(self._index.counts(Field.WORD, within)) | Counter(
            self._index.counts(Field.PLACE, within)
        )

    def _people(self, within: Query) -> dict[str, int]:
        flags, start = self._index.counts(Field.FLAG, within), person_flag("")
        return {flag.removeprefix(start): count for flag, count in flags.items() if flag.startswith(start)}

    def _page(self, query: Query, limit: int, after: Hit | None, facets: bool, sort: Sort) -> Page:
        ranked = query if sort == "best" else Flat(query)
        return self._index.search(ranked, limit, after, facets, reverse=sort == "oldest")

    def _with_closest(self, page: Page, closest: Query, limit: int, after: Hit | None) -> Page:
        room = limit - len(page.hits)
        near = [replace(hit, close=True) for hit in self._index.search(closest, room + 1, after).hits]
        hits = (*page.hits, *near[:room])
        return replace(page, hits=hits, next=hits[-1].cursor() if hits and len(near) > room else None)

    def _lexicon(self) -> Lexicon:
        synced, (seen, lexicon) = self._synced(), self._latest
        if lexicon is None or synced != seen:
            counts = self._index.counts(Field.WORD)
            if lexicon is None or lexicon.tagged != counts.keys():
                lexicon = Lexicon(counts, self._words, self._identity)
            self._latest = synced, lexicon
        return lexicon


def _check(limit: int, sort: str = "best") -> None:
    if not 0 <= limit <= MAX_LIMIT:
        raise ThemetagError(f"the limit is {limit:,}: ask for 0 to {MAX_LIMIT:,} at a time")
    if sort not in get_args(Sort):
        raise ThemetagError(f"there is no order {sort!r}: sort by best, newest or oldest")
