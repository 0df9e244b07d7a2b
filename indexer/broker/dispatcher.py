"""What stands in for a library's own worker when a broker is set: it rings, and waits."""

import logging
import math
import time
from collections.abc import Callable, Collection

from annotator.progress import Progress, silent
from indexer.broker.app import celery_app
from indexer.broker.bell import Bell
from indexer.catalog import jobs, pace
from indexer.catalog.database import CatalogUnavailable, read_state
from indexer.catalog.jobs import Kind, Priority
from indexer.parts import Parts
from indexer.servers import Outage
from indexer.sync import sync
from indexer.work.worker import Worker

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 20.0
"""A wait that is this long with no worker in sight is worth a message."""


class Dispatcher(Worker):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._bell = Bell(celery_app(parts.settings, parts.name))

    def wake(self) -> None:
        self._bell.ring()

    def hand_over(self) -> None:
        """The change is safe in the catalog, and if search is down the workers copy it later."""
        try:
            super().hand_over()
        except Outage as error:
            logger.warning("search is behind: %s", error)

    def work_until(
        self,
        done: Callable[[], bool],
        up_to: int = Priority.ANY,
        kinds: Collection[Kind] = tuple(Kind),
        timeout: float | None = None,
        progress: Progress = silent,
    ) -> None:
        """Waits through outages, as the workers do."""
        self.wake()
        started, most, told = time.monotonic(), 0, set[str]()
        while (waited := time.monotonic() - started) < (math.inf if timeout is None else timeout):
            try:
                if done():
                    return sync(self._parts)
                most = self._show_backlog(most, progress)
                news = self._absence() if waited > PATIENCE_SECONDS else None
            except (Outage, CatalogUnavailable) as error:
                news = str(error)
            if news and news not in told:
                told.add(news)
                logger.warning("still waiting: %s", news)
            time.sleep(min(0.02 + waited / 10, 1))
        return None

    def close(self) -> None:
        self._bell.close()
        super().close()

    def _show_backlog(self, most: int, progress: Progress) -> int:
        if progress is not silent:
            with self._parts.catalog.reading() as connection:
                queued = read_state(connection).queued
            if most := max(most, queued):
                progress("Waiting for the workers", most - queued, most)
        return most

    def _absence(self) -> str | None:
        with self._parts.catalog.reading() as connection:
            if jobs.leased(connection) or pace.last_minute(connection):
                return None
        return "no worker is at work; start `themetag worker` with the same settings, or read its log"
