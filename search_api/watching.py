"""Keeping a library in line with a folder: at once where the system tells of changes, and else by scans."""

import logging
import math
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from annotator.pictures.companions import may_be_companion
from annotator.pictures.names import is_picture_name
from annotator.pictures.packages import is_litter
from annotator.pictures.walk import linked_folders
from indexer.library import Library
from search_api.folder_changes import FolderChanges

logger = logging.getLogger(__name__)

RESCAN_SECONDS = 900
"""A network drive tells of no changes that other machines make."""
RETRY_SECONDS = 60


class Watcher:
    def __init__(self, library: Library, folder: Path) -> None:
        self._library, self._folder = library, folder

    def run(self, stop: threading.Event) -> None:
        """Take in the folder, and follow it until `stop` is set. Give it a thread."""
        while not stop.is_set():
            try:
                self._follow(stop)
            except Exception as error:
                logger.warning("%s is scanned now and then, as watching it failed: %s", self._folder, error)
                self._scan_unwatched()
                stop.wait(RETRY_SECONDS)

    def _follow(self, stop: threading.Event) -> None:
        """Returns when the watch must be set anew: for a new link, or a drive that is plugged in or out."""
        identity = self._identity()
        if identity is None:
            self._library.note_away(self._folder)
            while self._identity() is None and not stop.is_set():
                stop.wait(1)
            return
        linked = linked_folders(self._folder, skip=[self._library.folder])
        with FolderChanges([self._folder, *linked]) as changes:
            # The first scan starts once the watch is set, so that nothing can fall between them.
            scanned = -math.inf
            while True:
                if time.monotonic() - scanned > RESCAN_SECONDS:
                    self._scan([self._folder])
                    scanned = time.monotonic()
                paths = changes.take(stop)
                if stop.is_set() or self._identity() != identity or not changes.are_heard():
                    return
                if any(path.is_symlink() and path.is_dir() and path not in linked for path in paths):
                    return
                self._scan(set(filter(None, map(self._place, paths))))

    def _place(self, path: Path) -> Path | None:
        """What to scan for a change, so that the outcome is that of scanning the whole folder."""
        relative = path.relative_to(self._folder)
        steps = (*reversed(relative.parents), relative)[1:]
        is_ours = path.resolve().is_relative_to(self._library.folder.resolve())
        if is_ours or any(is_litter(self._folder / step) for step in steps):
            return None
        # Which links are followed is the walk's decision, which it makes from above them.
        for step in steps:
            if (self._folder / step).is_symlink():
                return self._folder / step.parent
        if path.is_dir():
            return path
        if may_be_companion(path.name):
            return path.parent
        if is_picture_name(path.name) or not path.exists():
            return path
        return None if path.suffix else path.parent

    def _scan(self, places: Iterable[Path]) -> None:
        if paths := sorted(places):
            for failure in self._library.rescan(paths).failures:
                logger.warning("%s: %s", failure.path, failure.error)

    def _scan_unwatched(self) -> None:
        try:
            self._scan([self._folder] if self._identity() else [])
        except Exception as error:
            logger.error("%s could not be scanned, and will be tried again: %s", self._folder, error)

    def _identity(self) -> tuple[int, int] | None:
        """None while the folder is away. Its pictures then stay as they are."""
        try:
            status = self._folder.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino
