"""Uploads, thumbnails and models, in the library folder or at any fsspec URL."""

from pathlib import Path

from indexer.store.local import Store


def open_store(library: Path, url: str | None) -> Store:
    if url is None:
        return Store(library)
    if "://" not in (place := url.removeprefix("file://")):
        return Store(Path(place).expanduser().absolute())
    from indexer.store.remote import RemoteStore

    return RemoteStore(url, library / "fetched")
