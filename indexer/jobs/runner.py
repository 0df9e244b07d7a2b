"""Who runs a library's jobs: this process (`local`), or Celery workers (`celery`)."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

from annotator.progress import Progress, silent
from indexer.backends import Backends
from indexer.catalog import jobs
from indexer.catalog.jobs import Kind, Priority
from indexer.jobs.policy import queue_due


class Runner(ABC):
    is_local: bool
    """Whether jobs wait for this process, which has no workers to leave them to."""

    def __init__(self, backends: Backends) -> None:
        self._backends = backends

    @abstractmethod
    def wake(self) -> None:
        """Announce that there is new work."""

    @abstractmethod
    def hand_over(self) -> None:
        """Leave what is queued to whoever works, and let search see what has changed already."""

    @abstractmethod
    def work_until(
        self,
        done: Callable[[], bool],
        up_to: int = Priority.ANY,
        kinds: Collection[Kind] = tuple(Kind),
        timeout: float | None = None,
        progress: Progress = silent,
    ) -> None:
        """Have jobs run until `done` holds, or for `timeout` seconds."""

    @abstractmethod
    def importing(self, progress: Progress) -> AbstractContextManager[Callable[[], None]]:
        """Goes around an import, and gives the function that it calls after queuing each batch."""

    @abstractmethod
    def serve(self, stop: threading.Event) -> None:
        """Run jobs in this thread until `stop` is set."""

    @abstractmethod
    def close(self) -> None:
        """Release what the runner holds, and close the back ends."""

    def drain(
        self, up_to: int = Priority.ANY, progress: Progress = silent, timeout: float | None = None
    ) -> None:
        """Wait until no job up to this priority is left. Workers read text in their own time."""
        awaited = (
            up_to if self.is_local or up_to > Priority.ANY else min(up_to, jobs.just_before(Priority.OCR))
        )

        def none_left() -> bool:
            with self._backends.catalog.reading() as connection:
                return not jobs.any_left(connection, awaited)

        def none_to_come() -> bool:
            # In this order: another worker's last batch may be what makes a training due.
            if not none_left():
                return False
            queue_due(self._backends.catalog, self._backends.models)
            return none_left()

        self.work_until(none_to_come, up_to, timeout=timeout, progress=progress)
