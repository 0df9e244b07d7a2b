"""Finding the file that a row names, though the label file was written on another machine."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from annotator.labels.label_studio import original_name
from annotator.pictures.names import absolute, is_picture_name

# COCO and Flickr8k keep their labels in a folder beside that of the pictures.
_LABEL_FOLDER = re.compile(r"annotations?|.*_text", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:file|https?|s3|gs)://[^/]*(/[^?#]*).*")


class Locator:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listing = cache(lambda folder: _by_name(folder.glob("*")))

    def locate(self, names: Iterable[str]) -> dict[str, tuple[Path, bool]]:
        """For each name, the picture's absolute path, and whether a file is there."""
        best = {named: self._best(named) for named in dict.fromkeys(names)}
        # Of D:\2019\a.jpg and D:\2020\a.jpg, only one can be the a.jpg that is here.
        claims = defaultdict[Path, set[tuple[int, str]]](set)
        for named, (path, dropped) in best.items():
            if path and dropped:
                claims[path].add((dropped, _folded(named.replace("\\", "/"))))
        located = {}
        for named, (path, dropped) in best.items():
            if path and (not dropped or sum(other <= dropped for other, _ in claims[path]) == 1):
                located[named] = absolute(path), True
            else:
                located[named] = absolute(self._folder / named.replace("\\", "/")), False
        return located

    def _best(self, named: str) -> tuple[Path | None, int]:
        """The file, and how many folders had to be dropped from the start of its path."""
        # Path.is_file raises for a name that is too long.
        found = (each for each in self._candidates(named) if each[0] and os.path.isfile(each[0]))  # noqa: PTH113
        return next(found, (None, 0))

    def _candidates(self, named: str) -> Iterator[tuple[Path | None, int]]:
        yield self._folder / os.path.expanduser(named), 0  # noqa: PTH111 (Path.expanduser raises for "~a.jpg")
        if original := original_name(named):
            yield from self._candidates(named.rpartition("/")[2])
            named = original
        elif address := _ADDRESS.fullmatch(named):
            named = unquote(address[1])
        path = PureWindowsPath(named)
        yield self._folder / path.as_posix(), 0
        # A file that is gone from a folder of this machine is not another one of its name.
        is_here = os.path.isdir(os.path.expanduser(path.parent.as_posix()))  # noqa: PTH111, PTH112
        is_foreign = (path.anchor or named.startswith("~/")) and not is_here
        if is_foreign:
            yield from ((self._loosely(path.parts[start:]), start) for start in range(1, len(path.parts)))
        elif not path.root:
            yield self._loosely(path.parts), 0
        if len(path.parts) == 1 or is_foreign or original:
            name, dropped = _folded(path.name), len(path.parts) if is_foreign else 0
            yield _only(self._nearby.get(name)), dropped
            if original or not is_picture_name(name):
                yield _only(self._nearby_loosely.get(_plain(name))), dropped

    def _loosely(self, parts: Iterable[str]) -> Path | None:
        """As Windows and macOS would find it: without regard to case or to the form of accents."""
        path: Path | None = self._folder
        for part in parts:
            path = path and _only(self._listing(path).get(_folded(part)))
        return path

    @cached_property
    def _nearby(self) -> dict[str, list[Path]]:
        top = self._folder.parent if _LABEL_FOLDER.fullmatch(self._folder.name) else self._folder
        return _by_name([*top.glob("*/*"), *top.glob("*/*/*")])

    @cached_property
    def _nearby_loosely(self) -> dict[str, list[Path]]:
        """Label Studio replaces spaces and drops signs, and competitions leave out the extension."""
        found = defaultdict[str, list[Path]](list)
        for name, paths in (*self._listing(self._folder).items(), *self._nearby.items()):
            for key in (name, name.rpartition(".")[0]) if is_picture_name(name) else ():
                found[_plain(key)] += paths
        return found


def _by_name(paths: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in paths:
        found[_folded(path.name)].append(path)
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _plain(name: str) -> str:
    return re.sub(r"[^-\w.]", "", name.replace(" ", "_"))


def _only(paths: list[Path] | None) -> Path | None:
    return paths[0] if paths and len(paths) == 1 else None
