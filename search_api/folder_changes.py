"""The paths that the system reports as changed, gathered until a burst of changes has passed."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from watchdog import events
from watchdog.observers import Observer

_QUIET_SECONDS = 0.2
_MOST_ROUNDS = 8
_KINDS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class FolderChanges:
    """At any depth in these folders, but not behind links. Raises OSError if they cannot be watched."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._observer, self._lock = Observer(), threading.Lock()
        self._paths: set[Path] = set()
        for folder in folders:
            real, handler = folder.resolve(), events.FileSystemEventHandler()
            handler.on_any_event = partial(self._note, folder, real)  # type: ignore[method-assign]
            self._observer.schedule(handler, str(real), recursive=True, event_filter=_KINDS)

    def __enter__(self) -> Self:
        try:
            self._observer.start()
        except OSError:
            self._observer.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    def are_heard(self) -> bool:
        """A folder's watch ends when the folder is deleted."""
        return all(emitter.is_alive() for emitter in self._observer.emitters)

    def take(self, stop: threading.Event) -> set[Path]:
        """Waits a moment, and longer while changes keep coming."""
        for _ in range(_MOST_ROUNDS):
            before = len(self._paths)
            if stop.wait(_QUIET_SECONDS) or len(self._paths) == before:
                break
        with self._lock:
            paths, self._paths = self._paths, set()
        return paths

    def _note(self, folder: Path, real: Path, event: events.FileSystemEvent) -> None:
        paths = (Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path)
        with self._lock:
            self._paths.update(folder / path.relative_to(real) for path in paths if path.is_relative_to(real))
