"""Finding the pictures in folders, with their sidecars, at one `stat` a picture."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from annotator.pictures.names import is_litter, is_picture_name, is_sidecar_name, sidecar_names


@dataclass(frozen=True, slots=True)
class Found:
    """A picture by its name, or any file that was asked for by name."""

    path: Path
    size: int
    mtime_ns: int
    sidecars: tuple[Path, ...] = ()
    sidecar_mtime_ns: int = 0
    """When the newest sidecar changed; 0 with none."""


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A video, a document, or another program's litter. A folder of litter counts once."""

    path: Path


@dataclass(frozen=True, slots=True)
class Unlistable:
    """A folder or a picture that could not be looked at, and may well still be there."""

    path: Path
    error: str


Entry = Found | PassedOver | Unlistable


def walk(paths: Iterable[Path], skip: Iterable[Path] = ()) -> Iterator[Entry]:
    """Everything in and under `paths`, a folder at a time and in order of name, with absolute paths.

    Links are followed, but no folder is entered twice, nor are those in `skip`. A file that is named
    in `paths` is Found whatever its name, so that reading it tells the user what is wrong with it.
    """
    walker = _Walker(skip)
    for path in paths:
        yield from walker.visit(absolute(path))


def absolute(path: Path) -> Path:
    """Without `..`, but with links left as they are named."""
    return Path(os.path.abspath(path))  # noqa: PTH100


class _Folder:
    """One listing of a folder, which also tells which sidecars there are."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with os.scandir(path) as entries:
            self.entries = sorted(entries, key=lambda entry: entry.name)
        self._sidecars = {entry.name: entry for entry in self.entries if is_sidecar_name(entry.name)}

    def found(self, name: str, status: os.stat_result) -> Found | Unlistable:
        path = self.path / name
        if not stat.S_ISREG(status.st_mode):
            return Unlistable(path, "not an ordinary file")
        changed = {
            self.path / sidecar: entry.stat().st_mtime_ns
            for sidecar in (*sidecar_names(name), *sidecar_names(path.stem))
            if (entry := self._sidecars.get(sidecar)) and entry.is_file()
        }
        newest = max(changed.values(), default=0)
        return Found(path, status.st_size, status.st_mtime_ns, tuple(changed), newest)


class _Walker:
    def __init__(self, skip: Iterable[Path]) -> None:
        self._skip = {os.path.realpath(path) for path in skip}
        self._entered: set[str] = set()
        self._parent: _Folder | None = None

    def visit(self, path: Path) -> Iterator[Entry]:
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                yield from self._tree(path)
                return
            # A shell's `*.jpg` names thousands of files of one folder, which is listed once.
            if self._parent is None or self._parent.path != path.parent:
                self._parent = _Folder(path.parent)
            yield self._parent.found(path.name, status)
        except OSError as error:
            yield _unlistable(path, error)

    def _tree(self, root: Path) -> Iterator[Entry]:
        # Links wait until the end, so that a folder reached both ways is known by its real name.
        folders, links = [root], list[Path]()
        while folders or links:
            path = folders.pop() if folders else links.pop(0)
            real = os.path.realpath(path)
            if real in self._skip or real in self._entered:
                yield PassedOver(path)
                continue
            self._entered.add(real)
            try:
                folder = _Folder(path)
            except OSError as error:
                yield _unlistable(path, error)
                continue
            below: list[Path] = []
            for entry in folder.entries:
                try:
                    if is_litter(entry.name):
                        yield PassedOver(path / entry.name)
                    elif entry.is_dir():
                        (links if entry.is_symlink() else below).append(path / entry.name)
                    elif is_picture_name(entry.name):
                        yield folder.found(entry.name, entry.stat())
                    elif not is_sidecar_name(entry.name):
                        yield PassedOver(path / entry.name)
                except OSError as error:
                    yield _unlistable(path / entry.name, error)
            folders.extend(reversed(below))


def _unlistable(path: Path, error: OSError) -> Unlistable:
    return Unlistable(path, (error.strerror or str(error)).lower())
