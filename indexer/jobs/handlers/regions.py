"""The REGIONS job: pictures that have features but no regions, as after an upgrade, catch up."""

from collections.abc import Sequence
from contextlib import suppress

from annotator.encoders.parallel import in_batches, in_parallel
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

    def encode(batch: list[Entry]) -> list[Entry]:
        readable, images = [], []
        for entry in batch:
            # One that cannot be read keeps the tags of its whole picture.
            with suppress(UnreadablePicture), best_source(catalog, store, entry) as source:
                images.append(decoded(source, encoder.side, entry.facts.turn).image)
                readable.append(entry)
        for entry, (_, found) in zip(readable, encoder.submit(images)(), strict=True):
            assert found is not None
            regions.save(store, encoder.name, entry.content_hash, found)
        return readable

    done = [entry for batch in in_parallel(encode, in_batches(entries, encoder.batch)) for entry in batch]
    with catalog.reading() as connection:
        # `forget` may have come in between.
        now = pictures.load(connection, (entry.number for entry in done)).values()
        erased = pictures.unshared(connection, {entry.content_hash for entry in now if entry.forgotten})
    regions.erase(store, erased)
    return [entry.number for entry in done]
