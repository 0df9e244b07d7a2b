"""Where in a picture one of its words is."""

from annotator.words.locating import Location, locate
from indexer.catalog import features
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.models.versions import Models


def where(catalog: Catalog, models: Models, entry: Entry, word: str) -> Location:
    if (version := models.current()) is None:
        return Location(word)
    with models.live.current(version) as replayed:
        version = replayed.version
        with catalog.reading() as connection:
            stored = features.load(connection, version.encoder, [entry.content_hash])
        regions = models.regions(version, stored).get(entry.content_hash)
        presence = (
            None if regions is None else replayed.model.presence(word, stored[entry.content_hash], regions)
        )
    grid = models.encoder(version.encoder).grid
    return Location(word) if presence is None or grid is None else locate(word, presence, grid)
