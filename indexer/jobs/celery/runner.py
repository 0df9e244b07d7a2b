"""The runner of a library that has a broker: it notifies the workers, and waits for them."""

import logging
import math
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext

from annotator.progress import Progress, silent
from indexer.backends import Backends
from indexer.catalog import jobs, throughput
from indexer.catalog.database import CatalogUnavailable, read_state
from indexer.catalog.jobs import Kind, Priority
from indexer.jobs.celery.app import celery_app
from indexer.jobs.celery.notifier import Notifier
from indexer.jobs.local import LocalRunner
from indexer.servers import Outage

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 20.0
"""A wait that is this long with no worker in sight is worth a message."""


class CeleryRunner(LocalRunner):
    is_local = False

    def __init__(self, backends: Backends) -> None:
        super().__init__(backends)
        self._notifier = Notifier(celery_app(backends.settings, backends.catalog.server_name))

    def wake(self) -> None:
        self._notifier.notify()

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
                    return self._backends.index.await_shares()
                most = self._show_backlog(most, progress)
                news = self._absence() if waited > PATIENCE_SECONDS else None
            except (Outage, CatalogUnavailable) as error:
                news = str(error)
            if news and news not in told:
                told.add(news)
                logger.warning("still waiting: %s", news)
            time.sleep(min(0.005 + waited / 20, 1))
        return self.hand_over()

    def importing(self, progress: Progress) -> AbstractContextManager[Callable[[], None]]:
        return nullcontext(self.wake)

    def close(self) -> None:
        self._notifier.close()
        super().close()

    def _show_backlog(self, most: int, progress: Progress) -> int:
        if progress is not silent:
            with self._backends.catalog.reading() as connection:
                queued = read_state(connection).queued
            if most := max(most, queued):
                progress("Waiting for the workers", most - queued, most)
        return most

    def _absence(self) -> str | None:
        with self._backends.catalog.reading() as connection:
            if jobs.leased(connection) or throughput.last_minute(connection):
                return None
        return "no worker is at work; start `themetag worker` with the same settings, or read its log"
