"""What each process of `themetag worker` does with a message."""

import logging
from functools import cache

from celery import Celery, Task, shared_task

from annotator.errors import ThemetagError
from indexer.broker.app import TASK
from indexer.broker.bell import Bell
from indexer.parts import Parts
from indexer.work.job import warm_up
from indexer.work.worker import Worker

logger = logging.getLogger(__name__)


@shared_task(name=TASK, bind=True)
def work(task: Task) -> None:
    """One batch a message, so that a worker that is told to stop does so soon."""
    try:
        worker, bell = _opened(task.app)
        if worker.take_turn():
            # One for this process and one for another: a backlog soon has every free process at work.
            bell.ring(2)
    except (ThemetagError, OSError) as error:
        logger.error("work is held up, and will be tried again: %s", error)


@cache
def _opened(app: Celery) -> tuple[Worker, Bell]:
    """The model and the encoder are loaded once, and the model follows the library's by itself."""
    parts = Parts(app.conf.themetag_settings)
    worker = Worker(parts)
    # A damaged model must not keep the worker from training its replacement.
    try:
        warm_up(parts, worker.live)
    except ThemetagError as error:
        logger.error("the model was not loaded: %s", error)
    return worker, Bell(app)
