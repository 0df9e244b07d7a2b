"""Active learning: the pictures on which a person's yes or no would teach the model most about a word."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from annotator.annotation import SHOWN
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.lookup import as_pictures, by_ids
from indexer.records import Picture
from indexer.search.documents import score_points
from indexer.search.query import AllOf, Not, Query, Scored
from indexer.search.search import Search
from indexer.search.sync import SyncedIndex
from indexer.search.syntax import quote

CEILINGS = (0.99, 0.75, 0.55, 0.49)
"""Hits come surest first, so a page is read from each of these scores downwards."""
EXAMPLES = 3
MOST_LOOKED_AT = 5_000


def unsure(
    catalog: Catalog, index: SyncedIndex, search: Search, word: str, limit: int, query: str
) -> list[Picture]:
    """Those whose score is nearest to even; then those most like its examples; then any undecided one."""

    def score(entry: Entry) -> float:
        scores = {tag.word: tag.score for tag in entry.tags}
        return max(map(scores.__getitem__, entry.rules.identity.among(scores).nearest(word)), default=0.0)

    def undecided(ids: Iterator[str]) -> Iterator[Entry]:
        for batch in batched(islice(ids, MOST_LOOKED_AT), max(1, limit)):
            for entry in by_ids(catalog, batch):
                decided = entry.people_labels.words + entry.people_labels.removed
                if entry.searchable and entry.rules.identity.other_than([word], decided):
                    yield entry

    scored = _at_each_score(index, search.parse(quote(word)), search.parse(query), limit)
    doubtful = sorted(undecided(scored), key=lambda e: abs(score(e) - SHOWN))
    others = undecided(chain(_like_examples(search, word, limit, query), search.ids(query)))
    chosen: dict[str, Entry] = {}
    for entry in chain(doubtful, others):
        if len(chosen) == limit:
            break
        chosen[entry.id] = entry
    return [replace(each, score=score(chosen[each.id])) for each in as_pictures(catalog, chosen.values())]


def _at_each_score(index: SyncedIndex, word: Query, among: Query, limit: int) -> Iterator[str]:
    for ceiling in CEILINGS:
        # Twice negated, the caller's query filters without ranking.
        query = AllOf((Scored(word, most=score_points(ceiling)), Not(Not(among))))
        yield from (hit.id for hit in index.backend.search(query, limit).hits)


def _like_examples(search: Search, word: str, limit: int, query: str) -> Iterator[str]:
    for example in search.find(quote(word), EXAMPLES).hits:
        yield from (related.id for related in search.related(example.id, limit, query))
