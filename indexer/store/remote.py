"""A store at an fsspec URL such as `s3://bucket/prefix`, with copies of its models on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import fsspec

from annotator.errors import ThemetagError
from indexer.servers import Outage, needing_extra
from indexer.store.local import Store


class RemoteStore(Store):
    """Files are read whole, so that a broken connection is never taken for a broken picture."""

    is_remote = True

    def __init__(self, url: str, copies: Path) -> None:
        # fsspec would quote a secret in its error, as a bucket's name, and read the others as a pattern.
        if url.startswith("s3") and set(url) & set("@*?["):
            raise ThemetagError(
                "THEMETAG_STORE_URL cannot hold credentials, or any of @*?[: write it as s3://bucket/prefix, "
                "and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        super().__init__(copies)
        self._url = url

    def write(self, key: str, source: BinaryIO, durable: bool = False) -> None:
        data = source.read()
        with self._reaching(key) as (files, path):
            files.pipe_file(path, data)

    def write_file(self, key: str, source: Path) -> None:
        with self._reaching(key) as (files, path):
            files.put_file(str(source), path)

    def open(self, key: str) -> BinaryIO:
        with self._reaching(key) as (files, path), suppress(FileNotFoundError):
            return BytesIO(files.cat_file(path))
        raise FileNotFoundError(f"the store has no {key}")

    def exists(self, key: str) -> bool:
        with self._reaching(key) as (files, path):
            return files.exists(path)

    def names(self, folder: str) -> list[str]:
        with self._reaching(folder) as (files, path), suppress(FileNotFoundError):
            return [Path(found).name for found in files.ls(path, detail=False)]
        return []

    def remove(self, key: str) -> None:
        with self._reaching(key) as (files, path), suppress(FileNotFoundError):
            files.rm(path, recursive=True)
        super().remove(key)

    def local_copy(self, key: str) -> Path:
        copy = self.folder / key
        if not copy.exists():
            self._drop_old_copies(key.rpartition("/")[0])
            copy.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.folder) as scratch:
                with self._reaching(key) as (files, path), suppress(FileNotFoundError):
                    files.get(path, f"{scratch}/copy", recursive=True)
                # Another process may have fetched it meanwhile. If the store lacks it, its reader says so.
                with suppress(OSError):
                    Path(scratch, "copy").rename(copy)
        return copy

    def _drop_old_copies(self, folder: str) -> None:
        for name in set(super().names(folder)) - set(self.names(folder)):
            super().remove(f"{folder}/{name}")

    @contextmanager
    def _reaching(self, key: str) -> Iterator[tuple[fsspec.AbstractFileSystem, str]]:
        files, root = self._place
        try:
            yield files, f"{root}/{key}"
        except Exception as error:  # Each file system has errors of its own, and few are an OSError.
            raise Outage(f"the store of THEMETAG_STORE_URL cannot be used now: {error}") from error

    @cached_property
    def _place(self) -> tuple[fsspec.AbstractFileSystem, str]:
        try:
            with needing_extra("THEMETAG_STORE_URL"):
                # Other machines write here too, so no listing can be kept.
                return fsspec.url_to_fs(
                    self._url.rstrip("/"), use_listings_cache=False, skip_instance_cache=True
                )
        except ValueError as error:
            raise ThemetagError(f"the store cannot be opened: {error}; check THEMETAG_STORE_URL") from error
