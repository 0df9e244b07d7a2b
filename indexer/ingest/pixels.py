"""From a picture's bytes to its features, fingerprint and thumbnail, in one decoding."""

import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa
from PIL.Image import Image

from annotator.encoders import Encoder
from annotator.encoders.encoder import Pending
from annotator.encoders.parallel import batch_size, in_parallel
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
        self._lock = threading.Lock()
        self._waiting: dict[str, Image] = {}
        self._started: list[tuple[list[str], Pending]] = []
        self._batch = 1
        if unknown := set(content_hashes) - self.features.keys():
            encoder.prepare()
            self._batch = batch_size(len(unknown), encoder.batch)

    def knows(self, content_hash: str) -> bool:
        return content_hash in self.features and content_hash in self.fingerprints

    def follow_turn(self, entry: Entry, content_hash: str, turn: int | None) -> None:
        """Drops what is known of these bytes, if that may have been made with another turn."""
        if turn != entry.facts.turn or (turn and content_hash != entry.content_hash):
            self.features.pop(content_hash, None)
            self._turned.add(content_hash)

    def encode(self, content_hash: str, source: Path | BinaryIO, turn: int | None = None) -> None:
        """Raises UnreadablePicture."""
        self._keep(*self._submit(self._decode(content_hash, source, turn)))

    def start(self, content_hash: str, source: Path | BinaryIO, turn: int | None = None) -> None:
        """As `encode`, but the picture joins others in a batch: the features are there after `finish`."""
        new = self._decode(content_hash, source, turn)
        with self._lock:
            self._waiting |= new
            if len(self._waiting) < self._batch:
                return
            full, self._waiting = self._waiting, {}
        self._started.append(self._submit(full))

    def finish(self) -> None:
        started, self._started, self._waiting = [*self._started, self._submit(self._waiting)], [], {}
        list(in_parallel(lambda batch: self._keep(*batch), [batch for batch in started if batch[0]]))

    def _decode(self, content_hash: str, source: Path | BinaryIO, turn: int | None) -> dict[str, Image]:
        """Keeps the thumbnail and the fingerprint. Returns the picture, if it is still to be encoded."""
        picture = decoded(source, self._encoder.side, turn)
        self._store.write(thumbnail_key(content_hash), BytesIO(thumbnail(picture.image)))
        self.fingerprints[content_hash] = Fingerprint.of(picture)
        return {} if content_hash in self.features else {content_hash: picture.image}

    def _submit(self, pictures: dict[str, Image]) -> tuple[list[str], Pending]:
        return list(pictures), self._encoder.submit(list(pictures.values()))

    def _keep(self, content_hashes: list[str], pending: Pending) -> None:
        for content_hash, (vector, parts) in zip(content_hashes, pending(), strict=True):
            if parts is not None:
                regions.save(self._store, self._encoder.name, content_hash, parts)
            self.features[content_hash] = vector
            self.encoded.add(content_hash)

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
