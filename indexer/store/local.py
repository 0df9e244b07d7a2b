"""A store in a folder."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from annotator import atomic
from indexer.servers import Outage


class Store:
    """A folder on this machine or a shared one. A key appears whole or not at all."""

    is_remote = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, key: str, source: BinaryIO, durable: bool = False) -> None:
        """`durable` is for what cannot be made again, and must outlast a power cut."""
        with replacing(self.folder / key, durable) as file:
            shutil.copyfileobj(source, file)

    def write_file(self, key: str, source: Path) -> None:
        with source.open("rb") as file:
            self.write(key, file, durable=True)

    def write_folder(self, key: str, folder: Path) -> None:
        try:
            for path in sorted(path for path in folder.rglob("*") if path.is_file()):
                self.write_file(f"{key}/{path.relative_to(folder).as_posix()}", path)
        except Outage:
            self.remove(key)
            raise

    def open(self, key: str) -> BinaryIO:
        return (self.folder / key).open("rb")

    def exists(self, key: str) -> bool:
        return (self.folder / key).exists()

    def names(self, folder: str) -> list[str]:
        return [path.name for path in (self.folder / folder).glob("*")]

    def remove(self, key: str) -> None:
        if (path := self.folder / key).is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def local_copy(self, key: str) -> Path:
        """Where this machine can read a file or a folder that is written once and never changes."""
        return self.folder / key


def unwritable(place: Path | str, error: OSError) -> Outage:
    """The system's error for a full disk does not say which disk."""
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return Outage(
            f"{place} cannot be written, since too many files and connections are open; nothing is lost; "
            "send fewer at a time, or raise the limit (`ulimit -n`)"
        )
    return Outage(
        f"{place} cannot be written: {error.strerror or error}; nothing is lost; "
        "check that its disk has room and that it may be written to"
    )


@contextmanager
def writing_to(place: Path | str) -> Iterator[None]:
    try:
        yield
    except Outage:
        raise
    except OSError as error:
        raise unwritable(place, error) from error


@contextmanager
def replacing(path: Path, durable: bool) -> Iterator[BinaryIO]:
    """As `annotator.atomic.replacing`, but a failure is an Outage that names the file."""
    with writing_to(path), atomic.replacing(path, durable) as file:
        yield file
