"""Review: the model's suggestions of one word, surest first, for a person to accept or reject."""

from dataclasses import replace

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from indexer.catalog import features
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.versions import ModelVersion
from indexer.lookup import as_pictures, by_ids
from indexer.models.versions import Models
from indexer.records import Review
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
    page = search.find(f"{quote(word)} source:model", min(SPARE * limit, MAX_LIMIT), filter=query)
    tagged = search.find(f"{quote(word)} source:person", 0, filter=query).total
    entries = [entry for entry in by_ids(catalog, [hit.id for hit in page.hits]) if entry.searchable]
    # The index may not have heard of the last answers yet.
    undecided = [entry for entry in entries if (tag := _tag(entry, word)) and tag.source == "model"]
    current = _as_of_now(catalog, models, version, undecided)
    scores = {entry.id: tag.score if (tag := _tag(entry, word)) else 0.0 for entry in current}
    surest = sorted(current, key=lambda entry: -scores[entry.id])[:limit]
    hits = tuple(replace(picture, score=scores[picture.id]) for picture in as_pictures(catalog, surest))
    return Review(page.total - (len(page.hits) - len(undecided)), hits, tagged)


def _tag(entry: Entry, word: str) -> Tag | None:
    """The surest of those by which a search for the word finds the picture."""
    tags = entry.tags
    found = entry.rules.identity.among(tag.word for tag in tags).find(word)
    return max((tag for tag in tags if tag.word in found), key=lambda tag: tag.score, default=None)


def _as_of_now(catalog: Catalog, models: Models, version: ModelVersion, entries: list[Entry]) -> list[Entry]:
    """Those that were tagged before the last correction are scored again. Their job may be minutes away."""
    now = version.number, catalog.state().log
    if not (stale := {entry.content_hash for entry in entries if (entry.base, entry.log) != now}):
        return entries
    with catalog.reading() as connection:
        stored = features.load(connection, version.encoder, stale)
    regions = models.regions(version, stored)
    with models.live.current(version) as replayed:
        if replayed.version.encoder != version.encoder:
            return entries
        now_said = replayed.annotate(entries, stored, regions)
    return [
        replace(e, annotation=now_said[e.number].annotation) if e.number in now_said else e for e in entries
    ]
