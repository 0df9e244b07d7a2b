"""From a picture's bytes to its features, fingerprint and thumbnail, in one decoding."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from annotator.encoders import Encoder
from annotator.encoders.encoder import Encoding
from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.pictures.decode import Decoded, read_picture
from annotator.pictures.thumbnail import THUMBNAIL_SIDE, thumbnail
from indexer.catalog import features, files, fingerprints
from indexer.catalog.database import Catalog
from indexer.catalog.fingerprints import Fingerprint
from indexer.catalog.pictures import Entry
from indexer.ingest.identity import hash_content
from indexer.store import regions
from indexer.store.keys import is_borrowed, thumbnail_key
from indexer.store.local import Store

Source = AbstractContextManager[Path | BinaryIO]


class Encodings:
    """What is known of a batch's bytes, and what its threads find out, until `save` commits it."""

    def __init__(
        self, catalog: Catalog, store: Store, encoder: Encoder, content_hashes: Iterable[str]
    ) -> None:
        self._store, self._encoder = store, encoder
        content_hashes = list(content_hashes)
        with catalog.reading() as connection:
            self.features = features.load(connection, encoder.name, content_hashes)
            self.fingerprints = fingerprints.load(connection, content_hashes)
        self.encoded: set[str] = set()
        self._turned: set[str] = set()
        self._started: dict[str, Callable[[], Encoding]] = {}
        if not self.features.keys() >= set(content_hashes):
            encoder.prepare()

    def knows(self, content_hash: str) -> bool:
        return content_hash in self.features and content_hash in self.fingerprints

    def follow_turn(self, entry: Entry, content_hash: str, turn: int | None) -> None:
        """Drops what is known of these bytes, if that may have been made with another turn."""
        if turn != entry.facts.turn or (turn and content_hash != entry.content_hash):
            self.features.pop(content_hash, None)
            self._turned.add(content_hash)

    def encode(self, content_hash: str, source: Path | BinaryIO, turn: int | None = None) -> None:
        """Raises UnreadablePicture."""
        self.start(content_hash, source, turn)
        self._finish(content_hash)

    def start(self, content_hash: str, source: Path | BinaryIO, turn: int | None = None) -> None:
        """As `encode`, but it does not wait for a GPU: the features are there after `finish`."""
        picture = decoded(source, self._encoder.side, turn)
        if content_hash not in self.features:
            self._started[content_hash] = self._encoder.submit(picture.image)
        self._store.write(thumbnail_key(content_hash), BytesIO(thumbnail(picture.image)))
        self.fingerprints[content_hash] = Fingerprint.of(picture)

    def finish(self) -> None:
        list(in_parallel(self._finish, list(self._started)))

    def _finish(self, content_hash: str) -> None:
        if finish := self._started.get(content_hash):
            vector, parts = finish()
            if parts is not None:
                regions.save(self._store, self._encoder.name, content_hash, parts)
            self.features[content_hash] = vector
            self.encoded.add(content_hash)
            self._started.pop(content_hash, None)

    def save(self, connection: sa.Connection, content_hashes: Iterable[str]) -> None:
        content_hashes = set(content_hashes)
        for content_hash in content_hashes & self._turned:
            features.erase(connection, content_hash)
            fingerprints.erase(connection, content_hash)
        features.save(
            connection,
            self._encoder.name,
            {c: self.features[c] for c in content_hashes & self.features.keys()},
        )
        fingerprints.save(
            connection, {c: self.fingerprints[c] for c in content_hashes & self.fingerprints.keys()}
        )


def decoded(source: Path | BinaryIO, side: int, turn: int | None) -> Decoded:
    """Only a file has sidecars. A stored thumbnail is turned already."""
    return read_picture(source, side, turn if isinstance(source, Path) else None)


def best_source(catalog: Catalog, store: Store, entry: Entry) -> Source:
    """The picture's original if that can be had, or else its thumbnail. Raises UnreadablePicture."""
    try:
        return original_source(catalog, store, entry)
    except UnreadablePicture:
        if store.exists(thumbnail_key(entry.content_hash)):
            return store.open(thumbnail_key(entry.content_hash))
        raise


def original_source(catalog: Catalog, store: Store, entry: Entry) -> Source:
    """Raises UnreadablePicture."""
    with catalog.reading() as connection:
        present = files.of_pictures(connection, [entry.number]).get(entry.number, [])
    for file in present:
        if file.content_hash == entry.content_hash and file.is_unchanged():
            return nullcontext(Path(file.path))
    if upload := open_upload(store, entry):
        return upload
    # An upload's path is only the name that somebody gave it.
    if Path(entry.path).is_absolute() and hash_content(Path(entry.path)) == entry.content_hash:
        return nullcontext(Path(entry.path))
    raise UnreadablePicture("its original is gone")


def open_upload(store: Store, entry: Entry) -> BinaryIO | None:
    with suppress(FileNotFoundError):
        return store.open(entry.upload) if entry.upload else None
    with suppress(FileNotFoundError):
        return store.open(thumbnail_key(entry.content_hash)) if is_borrowed(entry.upload) else None
    return None


def preview(catalog: Catalog, store: Store, entry: Entry, side: int) -> bytes:
    with best_source(catalog, store, entry) as source:
        # The shorter side that fits `side` on the longer one is all that need be decoded.
        shorter, longer = sorted((entry.width or 1, entry.height or 1))
        return thumbnail(decoded(source, max(1, side * shorter // longer), entry.facts.turn).image, side)


def stored_thumbnail(catalog: Catalog, store: Store, entry: Entry) -> bytes:
    """One that is lost, or not made yet, is drawn from the original."""
    with suppress(FileNotFoundError), store.open(thumbnail_key(entry.content_hash)) as file:
        if jpeg := file.read():
            return jpeg
    return preview(catalog, store, entry, THUMBNAIL_SIDE)
