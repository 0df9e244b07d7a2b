"""Erasing pictures for good. What models, indexes and snapshots hold of them, the UPKEEP job removes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from indexer.catalog import features, forgotten, history, identities, pictures, printed, schema, upkeep
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched, delete_in
from indexer.descriptions import once_each
from indexer.store import regions
from indexer.store.keys import thumbnail_key
from indexer.store.local import Store

# These let a scan know the picture's file again, and let workers follow its leaving.
_KEPT = (schema.files, schema.identities, schema.origins, schema.forgotten, schema.log, schema.erasures)


@dataclass(frozen=True, slots=True)
class Unneeded:
    """What to remove from the store once the catalog has committed."""

    uploads: Sequence[str] = ()
    content_hashes: Sequence[str] = ()

    def remove_from(self, store: Store) -> None:
        for key in (*self.uploads, *map(thumbnail_key, self.content_hashes)):
            store.remove(key)
        regions.erase(store, self.content_hashes)


def put_away(connection: sa.Connection, numbers: Collection[int]) -> Unneeded:
    """Leave only tombstones."""
    uploads = [entry.upload for entry in pictures.load(connection, numbers).values() if entry.upload]
    pictures.edit(connection, numbers, forgotten.tombstone)
    printed.erase(connection, numbers)
    unshared = pictures.unshared(connection, identities.contents_of(connection, numbers))
    for content_hash in unshared:
        features.erase(connection, content_hash)
    return Unneeded(uploads, sorted(unshared))


def erase(connection: sa.Connection, numbers: Collection[int], is_asked_for: bool = False) -> Unneeded:
    """As `put_away`, and nothing is kept to undo it. `is_asked_for` by a person, it cannot wait its turn."""
    if not numbers:
        return Unneeded()
    stashes = forgotten.load(connection, numbers)
    entries = pictures.load(connection, numbers).values()
    said = [stashes[e.number].onto(e) if e.forgotten and e.number in stashes else e for e in entries]
    words = {entry.number: _words(entry) for entry in said}
    unneeded = put_away(connection, numbers)
    history.erase(connection, numbers)
    for table in schema.metadata.sorted_tables[::-1]:
        for key in table.foreign_keys if table not in _KEPT else ():
            if key.references(schema.pictures):
                delete_in(connection, key.parent, numbers)
    uploaded = [entry for entry in entries if entry.upload or entry.ref]
    delete_in(connection, schema.origins.c.picture, (entry.number for entry in uploaded))
    unshared = pictures.unshared(connection, {entry.content_hash for entry in uploaded})
    delete_in(connection, schema.fingerprints.c.content_hash, unshared)
    for batch in batched(stashes):
        connection.execute(
            sa.update(forgotten.table).where(forgotten.table.c.picture.in_(batch)).values(work=None)
        )
    upkeep.note_erasures(connection, words, is_asked_for)
    return unneeded


def let_go(connection: sa.Connection, former: Collection[Entry]) -> Unneeded:
    """For pictures, as they were, whose documents a site has deleted.

    Their pixels and their words go. Features and corrections stay, for an index that is being rebuilt.
    """
    now = pictures.having(connection, "content_hash", (entry.content_hash for entry in former))
    left = {entry.number for entry in now if not entry.listed}
    unshared = {entry.content_hash for entry in former} - {
        e.content_hash for e in now if e.listed or not e.ref
    }
    # Without its fingerprint, a picture that comes back is decoded and drawn again.
    delete_in(connection, schema.fingerprints.c.content_hash, unshared)
    upkeep.note_erasures(
        connection,
        {e.number: e.labels.keywords for e in former if e.number in left and e.labels.keywords},
        False,
    )
    return Unneeded((), sorted(unshared))


def _words(entry: Entry) -> tuple[str, ...]:
    said = entry.description
    return once_each(
        said.keywords
        + said.ancestors
        + said.caption_words
        + entry.corrections.added
        + entry.corrections.removed
    )
