"""From a picture's bytes to its features, look and thumbnail, in one decoding."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from annotator.encoders import Encoder
from annotator.errors import UnreadablePicture
from annotator.pictures.decode import read_picture
from annotator.pictures.thumbnail import THUMBNAIL_SIDE, thumbnail
from indexer.catalog import features, files, looks
from indexer.catalog.looks import Look
from indexer.catalog.pictures import Entry
from indexer.intake.identity import content_hash
from indexer.parts import Parts
from indexer.store.keys import is_borrowed, thumbnail_key

Source = AbstractContextManager[Path | BinaryIO]


class Encodings:
    """What is known of a batch's bytes, and what its threads find out, until `save` commits it."""

    def __init__(self, parts: Parts, encoder: Encoder, contents: Iterable[str]) -> None:
        self._parts, self._encoder = parts, encoder
        contents = list(contents)
        with parts.catalog.reading() as connection:
            self.features = features.load(connection, encoder.name, contents)
            self.looks = looks.load(connection, contents)
        self.encoded: set[str] = set()
        if not self.features.keys() >= set(contents):
            encoder.prepare()

    def knows(self, content: str) -> bool:
        return content in self.features and content in self.looks

    def see(self, content: str, source: Path | BinaryIO) -> None:
        """Raises UnreadablePicture."""
        picture = read_picture(source, self._encoder.side)
        self._parts.store.write(thumbnail_key(content), BytesIO(thumbnail(picture.image)))
        self.looks[content] = Look.of(picture)
        if content not in self.features:
            self.features[content] = self._encoder.encode([picture.image])[0]
            self.encoded.add(content)

    def save(self, connection: sa.Connection, contents: Iterable[str]) -> None:
        contents = set(contents)
        features.save(
            connection, self._encoder.name, {c: self.features[c] for c in contents & self.features.keys()}
        )
        looks.save(connection, {c: self.looks[c] for c in contents & self.looks.keys()})


def best_source(parts: Parts, entry: Entry) -> Source:
    """The picture's original if that can be had, or else its thumbnail. Raises UnreadablePicture."""
    with parts.catalog.reading() as connection:
        present = files.of_pictures(connection, [entry.number]).get(entry.number, [])
    for file in present:
        if file.content == entry.content and file.is_unchanged():
            return nullcontext(Path(file.path))
    if upload := open_upload(parts, entry):
        return upload
    cause = UnreadablePicture("its original is gone")
    try:
        # An upload's path is only the name that somebody gave it.
        if Path(entry.path).is_absolute() and content_hash(Path(entry.path)) == entry.content:
            return nullcontext(Path(entry.path))
    except UnreadablePicture as error:
        cause = error
    if parts.store.exists(thumbnail_key(entry.content)):
        return parts.store.open(thumbnail_key(entry.content))
    raise cause


def open_upload(parts: Parts, entry: Entry) -> BinaryIO | None:
    with suppress(FileNotFoundError):
        return parts.store.open(entry.upload) if entry.upload else None
    with suppress(FileNotFoundError):
        return parts.store.open(thumbnail_key(entry.content)) if is_borrowed(entry.upload) else None
    return None


def preview(parts: Parts, entry: Entry, side: int) -> bytes:
    with best_source(parts, entry) as source:
        # The shorter side that fits `side` on the longer one is all that need be decoded.
        shorter, longer = sorted((entry.width or 1, entry.height or 1))
        return thumbnail(read_picture(source, max(1, side * shorter // longer)).image, side)


def stored_thumbnail(parts: Parts, entry: Entry) -> bytes:
    """One that is lost, or not made yet, is drawn from the original."""
    with suppress(FileNotFoundError), parts.store.open(thumbnail_key(entry.content)) as file:
        if jpeg := file.read():
            return jpeg
    return preview(parts, entry, THUMBNAIL_SIDE)
