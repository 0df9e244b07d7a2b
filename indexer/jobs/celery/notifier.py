"""Notifying workers that the job table has work."""

import logging
import threading
import time

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from indexer.jobs.celery.app import TASK, TIMEOUT_SECONDS

logger = logging.getLogger(__name__)


class Notifier:
    """A lost message costs only time, since every worker also notifies itself now and then."""

    def __init__(self, app: Celery) -> None:
        self._app = app
        self._connection = app.connection_for_write()
        self._lock = threading.Lock()
        self._silent_until = 0.0

    def notify(self, workers: int = 1) -> bool:
        """Returns whether the broker answered. Messages that are waiting count, so the queue stays short."""
        with self._lock:
            if time.monotonic() < self._silent_until:
                return False
            try:
                self._send(workers)
            except (OperationalError, RedisError, OSError) as error:
                logger.warning("the broker cannot be reached; jobs wait in the catalog: %s", error)
                self._connection.collect()
                self._silent_until = time.monotonic() + TIMEOUT_SECONDS
                return False
            return True

    def close(self) -> None:
        self._connection.collect()

    def _send(self, workers: int) -> None:
        self._connection.ensure_connection(max_retries=0)
        queue = self._app.amqp.default_queue(self._connection.default_channel)
        for _ in range(workers - queue.queue_declare().message_count):
            self._app.send_task(TASK, connection=self._connection, ignore_result=True)
