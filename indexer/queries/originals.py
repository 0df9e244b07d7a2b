"""A picture's own bytes."""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from indexer.catalog import files
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.lookup import NotFound
from indexer.store.keys import is_borrowed
from indexer.store.local import Store


def open_original(catalog: Catalog, store: Store, entry: Entry) -> BinaryIO:
    """The file at the picture's path, or else a copy of it, or else the upload."""
    with catalog.reading() as connection:
        present = files.of_pictures(connection, [entry.number]).get(entry.number, [])
    for file in sorted(present, key=lambda file: file.path != entry.path):
        with suppress(OSError):
            if Path(file.path).is_file():
                return Path(file.path).open("rb")
    if entry.upload and not is_borrowed(entry.upload):
        with suppress(FileNotFoundError):
            return store.open(entry.upload)
    raise NotFound(f"the original of {entry.path} cannot be read now: it may be on a drive that is unplugged")
