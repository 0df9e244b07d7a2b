"""Review: the model's suggestions of one word, surest first, for a person to accept or reject."""

from dataclasses import replace

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from indexer.catalog import features
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.versions import ModelVersion
from indexer.descriptions import without
from indexer.lookup import as_pictures, by_ids
from indexer.models.versions import Models
from indexer.records import Review
from indexer.search.documents import points_score, score_points
from indexer.search.query import AllOf, Not, Scored
from indexer.search.search import MAX_LIMIT
from indexer.search.sync import SyncedIndex
from indexer.search.syntax import quote

SPARE = 2
"""So many times a page's pictures are scored again, since the last answers may have changed their order."""


def review(catalog: Catalog, models: Models, index: SyncedIndex, word: str, limit: int, query: str) -> Review:
    if not 0 <= limit <= MAX_LIMIT:
        raise ThemetagError(f"the limit is {limit:,}: ask for 0 to {MAX_LIMIT:,} at a time")
    if (version := models.current()) is None:
        return Review(0, (), 0)
    search = index.search(version)
    # Twice negated, the caller's query filters without ranking.
    found, among = search.parse(quote(word)), Not(Not(search.parse(query)))
    suggested = AllOf((Scored(found, most=score_points(0.99)), among))
    page = index.backend.search(suggested, min(SPARE * limit, MAX_LIMIT))
    tagged = index.backend.search(AllOf((Scored(found, least=score_points(1)), among)), 0).total
    entries = [entry for entry in by_ids(catalog, [hit.id for hit in page.hits]) if entry.searchable]
    undecided = [e for e in entries if without([word], e.people_labels.words + e.people_labels.removed)]
    scores = {hit.id: points_score(hit.points - 1) for hit in page.hits}
    scores |= _scores_now(catalog, models, version, word, undecided)
    surest = sorted(undecided, key=lambda entry: -scores[entry.id])[:limit]
    hits = tuple(replace(picture, score=scores[picture.id]) for picture in as_pictures(catalog, surest))
    return Review(page.total - (len(page.hits) - len(undecided)), hits, tagged)


def _scores_now(
    catalog: Catalog, models: Models, version: ModelVersion, word: str, entries: list[Entry]
) -> dict[str, float]:
    """For the pictures that were tagged before the last correction, whose retagging may be minutes away."""

    def score(tags: tuple[Tag, ...]) -> float:
        return next((tag.score for tag in tags if not without([tag.word], [word])), 0.0)

    now = version.number, catalog.state().log
    stale = [entry for entry in entries if (entry.base, entry.log) != now and score(entry.annotation.tags)]
    if not stale:
        return {}
    with catalog.reading() as connection:
        stored = features.load(connection, version.encoder, (entry.content_hash for entry in stale))
    regions = models.regions(version, stored)
    with models.live.current(version) as replayed:
        if replayed.version.encoder != version.encoder:
            return {}
        return {
            e.id: score(replayed.annotate(e, stored[e.content_hash], regions.get(e.content_hash)).tags)
            for e in stale
            if e.content_hash in stored
        }
