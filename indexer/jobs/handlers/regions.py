"""The REGIONS job: pictures that have features but no regions, as after an upgrade, catch up."""

from collections.abc import Sequence

from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from indexer.catalog import pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.ingest.pixels import best_source, decoded
from indexer.models.versions import Models
from indexer.store import regions
from indexer.store.local import Store


def catch_up(catalog: Catalog, store: Store, models: Models, numbers: Sequence[int]) -> list[int]:
    """Returns the pictures that have regions now. Their features stay as they are."""
    encoder = models.encoder_in_use()
    if encoder.grid is None:
        return []
    with catalog.reading() as connection:
        entries = [entry for entry in pictures.load(connection, numbers).values() if not entry.forgotten]
    encoder.prepare()

    def encode(entry: Entry) -> bool:
        try:
            with best_source(catalog, store, entry) as source:
                _, found = encoder.encode_with_regions(decoded(source, encoder.side, entry.facts.turn).image)
        except UnreadablePicture:  # It keeps the tags of its whole picture.
            return False
        assert found is not None
        regions.save(store, encoder.name, entry.content_hash, found)
        return True

    done = [entry for entry, saved in zip(entries, in_parallel(encode, entries), strict=True) if saved]
    with catalog.reading() as connection:
        # `forget` may have come in between.
        now = pictures.load(connection, (entry.number for entry in done)).values()
        erased = pictures.unshared(connection, {entry.content_hash for entry in now if entry.forgotten})
    regions.erase(store, erased)
    return [entry.number for entry in done]
