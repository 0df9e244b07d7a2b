"""The pictures on which a person's yes or no would teach the model most about a word."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from annotator.annotation import SHOWN
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.descriptions import spelling
from indexer.lookup import as_pictures, by_ids
from indexer.parts import Parts
from indexer.records import Picture
from indexer.search.documents import score_points
from indexer.search.query import AllOf, Not, Query
from indexer.search.results import Hit
from indexer.search.search import Search
from indexer.search.syntax import quote

CEILINGS = (0.99, 0.75, 0.55, 0.49)
"""Hits come surest first, so a page is read from each of these scores downwards."""
EXAMPLES = 3
MOST_LOOKED_AT = 5_000


def unsure(parts: Parts, search: Search, word: str, limit: int, query: str) -> list[Picture]:
    """Those whose score is nearest to even; then those most like its examples; then any undecided one."""
    wanted = spelling(word)

    def score(entry: Entry) -> float:
        return next((tag.score for tag in entry.tags if spelling(tag.word) == wanted), 0.0)

    def undecided(ids: Iterator[str]) -> Iterator[Entry]:
        for batch in batched(islice(ids, MOST_LOOKED_AT), max(1, limit)):
            for entry in by_ids(parts, batch):
                if entry.searchable and wanted not in map(spelling, entry.said.words + entry.said.removed):
                    yield entry

    # Twice negated, the caller's query filters without ranking.
    scored = AllOf((search.parse(quote(word)), Not(Not(search.parse(query)))))
    doubtful = sorted(undecided(_at_each_score(parts, scored, limit)), key=lambda e: abs(score(e) - SHOWN))
    others = undecided(chain(_like_examples(search, word, limit, query), search.ids(query)))
    chosen: dict[str, Entry] = {}
    for entry in chain(doubtful, others):
        if len(chosen) == limit:
            break
        chosen[entry.id] = entry
    return [replace(each, score=score(chosen[each.id])) for each in as_pictures(parts, chosen.values())]


def _at_each_score(parts: Parts, query: Query, limit: int) -> Iterator[str]:
    for ceiling in CEILINGS:
        # The filter adds one point to each hit, and no picture was taken after this place in the order.
        place = Hit("", score_points(ceiling) + 1, 2**40)
        yield from (hit.id for hit in parts.index.search(query, limit, place).hits)


def _like_examples(search: Search, word: str, limit: int, query: str) -> Iterator[str]:
    for example in search.find(quote(word), EXAMPLES).hits:
        yield from (related.id for related in search.related(example.id, limit, query))
