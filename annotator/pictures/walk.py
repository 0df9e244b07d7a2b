"""Finding the pictures in folders, with their sidecars, at one `stat` a picture."""

import os
import stat
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import UnreadablePicture
from annotator.pictures.companions import Companions
from annotator.pictures.decode import check_picture
from annotator.pictures.names import UNREAD_FORMATS, absolute, is_picture_name, is_sidecar_name, suffix_of
from annotator.pictures.packages import is_litter


@dataclass(frozen=True, slots=True)
class Found:
    """A picture by its name, or any file that was asked for by name."""

    path: Path
    size: int
    mtime_ns: int
    sidecars: tuple[Path, ...] = ()
    sidecar_mtime_ns: int = 0
    """A number that changes with every edit of the picture or a sidecar, even one that keeps its time."""


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A video, a document, or another program's litter. A folder of litter counts once."""

    path: Path

    @property
    def format(self) -> str | None:
        """Its name, if this is somebody's picture in a format that is not read."""
        return None if is_litter(self.path) else UNREAD_FORMATS.get(suffix_of(self.path.name))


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


def linked_folders(root: Path, skip: Iterable[Path] = ()) -> list[Path]:
    """The links by which a walk of `root` leaves its tree."""
    walker = _Walker(skip, with_files=False)
    deque(walker.visit(absolute(root)), maxlen=0)
    return walker.followed


class _Folder:
    """One listing of a folder, which also tells which sidecars there are."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with os.scandir(path) as entries:
            self.entries = sorted(entries, key=lambda entry: entry.name)
        self._companions = Companions(self.entries)
        self._claimed: set[str] = set()

    def contents(self) -> Generator[Entry, None, list[os.DirEntry[str]]]:
        """Yields all but the folders to enter, and returns those."""
        folders, others = [], []
        for entry in self.entries:
            try:
                if is_litter(entry.path):
                    others.append(entry.name)
                elif entry.is_dir():
                    folders.append(entry)
                elif _is_picture(entry):
                    yield self.found(entry.name, entry.stat())
                elif not is_sidecar_name(entry.name):
                    others.append(entry.name)
            except OSError as error:
                yield _unlistable(self.path / entry.name, error)
        yield from (PassedOver(self.path / name) for name in others if name not in self._claimed)
        return folders

    def folders(self) -> list[os.DirEntry[str]]:
        # DirEntry.is_dir raises for a link that leads in a circle.
        near = (entry for entry in self.entries if entry.is_dir(follow_symlinks=False) or entry.is_symlink())
        return [entry for entry in near if os.path.isdir(entry) and not is_litter(entry.path)]  # noqa: PTH112

    def found(self, name: str, status: os.stat_result) -> Found | Unlistable:
        path = self.path / name
        if not stat.S_ISREG(status.st_mode):
            return Unlistable(path, "not an ordinary file")
        sidecars = {self.path / entry.name: entry.stat() for entry in self._companions.of(name)}
        self._claimed.update(sidecar.name for sidecar in sidecars)
        stamp = status.st_ctime_ns + sum(s.st_mtime_ns + s.st_ctime_ns + s.st_size for s in sidecars.values())
        return Found(path, status.st_size, status.st_mtime_ns, tuple(sidecars), stamp % 2**63)


class _Walker:
    def __init__(self, skip: Iterable[Path], with_files: bool = True) -> None:
        self._with_files = with_files
        self.followed: list[Path] = []
        self._skip = {_real(path) for path in skip}
        self._entered = set(self._skip)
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
        folders, links = [(root, _real(root))], deque[Path]()
        while folders or links:
            if not folders:
                link = links.popleft()
                if self._leads_astray(link):
                    yield PassedOver(link)
                    continue
                folders.append((link, _real(link)))
            path, real = folders.pop()
            if real in self._entered:
                yield PassedOver(path)
                continue
            self._entered.add(real)
            if path != root and path.is_symlink():
                self.followed.append(path)
            try:
                folder = _Folder(path)
                below = (yield from folder.contents()) if self._with_files else folder.folders()
            except OSError as error:
                yield _unlistable(path, error)
                continue
            links += (path / entry.name for entry in below if entry.is_symlink())
            folders += (
                (path / entry.name, real / entry.name) for entry in below[::-1] if not entry.is_symlink()
            )

    def _leads_astray(self, link: Path) -> bool:
        """Up to a folder that holds the link, and so to all its neighbours, or into a skipped one."""
        target = _real(link)
        return _real(link.parent).is_relative_to(target) or not self._skip.isdisjoint(target.parents)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_picture(entry: os.DirEntry[str]) -> bool:
    """By its name. Only a file with no extension, as web stores keep them, is looked into."""
    if "." in entry.name or not entry.is_file():
        return is_picture_name(entry.name)
    with suppress(UnreadablePicture):
        check_picture(Path(entry))
        return True
    return False


def _unlistable(path: Path, error: OSError) -> Unlistable:
    return Unlistable(path, (error.strerror or str(error)).lower())
