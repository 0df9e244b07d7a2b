"""A cache of one value."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Latest(Generic[T]):
    """Keeps the value of the last key asked for. Threads that ask at once make it only once."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._kept: tuple[Hashable, T] | None = None

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if self._kept is None or self._kept[0] != key:
                self._kept = key, make()
            return self._kept[1]

    def clear(self) -> T | None:
        """Returns the value that it had."""
        with self._lock:
            kept, self._kept = self._kept, None
        return kept[1] if kept else None
