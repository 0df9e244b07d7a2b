"""Finding the file that a row names, though the label file was written on another machine."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath

from annotator.pictures.names import absolute

# COCO and Flickr8k keep their labels in a folder beside that of the pictures.
_LABEL_FOLDER = re.compile(r"annotations?|.*_text", re.IGNORECASE)


class Locator:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listing = cache(lambda folder: _by_name(folder.glob("*")))

    def locate(self, named: str) -> tuple[Path, bool]:
        """The picture's absolute path, and whether a file is there."""
        for path in filter(None, self._candidates(named)):
            if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
                return absolute(path), True
        return absolute(self._folder / named.replace("\\", "/")), False

    def _candidates(self, named: str) -> Iterator[Path | None]:
        yield self._folder / os.path.expanduser(named)  # noqa: PTH111 (Path.expanduser raises for "~a.jpg")
        windows = PureWindowsPath(named)
        yield self._folder / windows.as_posix()
        if windows.drive:
            # C:\Photos\2019\a.jpg, in a folder that has since been copied here.
            yield from (self._loosely(windows.parts[start:]) for start in range(1, len(windows.parts)))
        elif not windows.root:
            yield self._loosely(windows.parts)
        if len(windows.parts) == 1:
            yield _only(self._nearby.get(_folded(named)))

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


def _by_name(paths: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in paths:
        found[_folded(path.name)].append(path)
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _only(paths: list[Path] | None) -> Path | None:
    return paths[0] if paths and len(paths) == 1 else None
