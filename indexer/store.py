"""Uploads, thumbnails and models, in the library folder or at any fsspec URL."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO
from uuid import uuid4

from annotator.errors import ThemetagError

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem


def thumbnail_key(content: str) -> str:
    return f"thumbnails/{content[:2]}/{content}.jpg"


def model_key(name: str) -> str:
    return f"models/{name}"


def new_upload_key() -> str:
    name = uuid4().hex
    return f"uploads/{name[:2]}/{name}"


class Store:
    """A key appears whole or not at all. Folders are written once and never change."""

    def __init__(self, library: Path, url: str | None = None) -> None:
        self._url = url or str(library)
        self._fetched = library / "fetched"

    def write(self, key: str, source: BinaryIO, durable: bool = False) -> None:
        """`durable` is for what cannot be made again, and must outlast a power cut."""
        path = self._path(key)
        if not self._is_local:
            with self._files.open(path, "wb") as file:
                shutil.copyfileobj(source, file)
            return
        with replacing(Path(path), durable) as file:
            shutil.copyfileobj(source, file)

    def open(self, key: str) -> BinaryIO:
        return self._files.open(self._path(key), "rb")

    def exists(self, key: str) -> bool:
        return self._files.exists(self._path(key))

    def names(self, folder: str) -> list[str]:
        if not self.exists(folder):
            return []
        return [Path(path).name for path in self._files.ls(self._path(folder), detail=False, refresh=True)]

    def remove(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(self._path(key), recursive=True)
        shutil.rmtree(self._fetched / key, ignore_errors=True)

    def write_folder(self, key: str, folder: Path) -> None:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                with path.open("rb") as file:
                    self.write(f"{key}/{path.relative_to(folder).as_posix()}", file, durable=True)

    def local_folder(self, key: str) -> Path:
        """The folder on this machine. One in a remote store is fetched the first time."""
        if self._is_local:
            return Path(self._path(key))
        folder = self._fetched / key
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self._fetched) as scratch:
                self._files.get(self._path(key), f"{scratch}/folder", recursive=True)
                with suppress(OSError):  # Another process has fetched it meanwhile.
                    Path(scratch, "folder").rename(folder)
        return folder

    def _path(self, key: str) -> str:
        return f"{self._place[1]}/{key}"

    @property
    def _files(self) -> "AbstractFileSystem":
        return self._place[0]

    @property
    def _is_local(self) -> bool:
        return getattr(self._files, "local_file", False)

    @cached_property
    def _place(self) -> tuple["AbstractFileSystem", str]:
        from fsspec import url_to_fs

        try:
            return url_to_fs(self._url)
        except (ImportError, ValueError) as error:
            raise ThemetagError(f"the store cannot be opened: {error}; check THEMETAG_STORE_URL") from error


@contextmanager
def replacing(path: Path, durable: bool) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
