"""The ways on from a picture. Each strip offers something that those before it do not."""

from collections.abc import Iterator

from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.lookup import as_pictures
from indexer.queries.finder import Finder
from indexer.queries.occasions import OccasionFinder
from indexer.records import Occasion, Picture, Strip
from indexer.search.search import MAX_LIMIT

MOST_THEMES = 3


def strips(
    catalog: Catalog, finder: Finder, occasions: OccasionFinder, entry: Entry, limit: int, filter: str
) -> list[Strip]:
    """No picture is in two strips, and none is empty."""
    if not entry.searchable:
        return []
    [picture] = as_pictures(catalog, [entry])
    with catalog.reading() as connection:
        arranged = arrangement(connection)
    found: list[Strip] = []
    seen: set[str] = set()
    occasion = occasions.at(entry.taken.replace(microsecond=0), filter) if entry.facts.dated else None
    for strip, narrowed in _ways(picture, arranged, occasion):
        related = finder.related(entry, min(limit + len(seen), MAX_LIMIT), narrowed, None, filter)
        if hits := tuple(other for other in related if other.id not in seen)[:limit]:
            found.append(Strip(strip.kind, strip.title, strip.query, strip.theme, hits))
            seen.update(other.id for other in hits)
    return found


def _ways(picture: Picture, arranged: Arrangement, occasion: Occasion | None) -> Iterator[tuple[Strip, str]]:
    """Each strip without its hits, and the query that they come from."""
    covered = []
    if occasion:
        yield Strip("occasion", occasion.title, occasion.query), occasion.query
        covered.append(occasion.query)
    own = [theme.id for theme in picture.themes if theme.id in arranged.parents][:MOST_THEMES]
    broader = arranged.ancestors(own[0])[:1] if own else []
    for id in (*own, *broader):
        query = f"theme:{id}"
        yield Strip("theme", arranged.title(id), query, id), " -".join((query, *covered))
        covered.append(query)
    # The pictures most like it are in the strips above.
    title = "Further afield" if own else "More like it"
    yield Strip("alike", title, f"like:{picture.id}"), " ".join(f"-{query}" for query in covered)
