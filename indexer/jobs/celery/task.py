"""What each process of `themetag worker` does with a message."""

import gc
import logging
from functools import cache

from celery import Celery, Task, shared_task

from annotator.errors import ThemetagError
from indexer.backends import Backends
from indexer.jobs.batch import warm_up
from indexer.jobs.celery.app import TASK
from indexer.jobs.celery.notifier import Notifier
from indexer.jobs.local import LocalRunner

logger = logging.getLogger(__name__)


@shared_task(name=TASK, bind=True)
def work(task: Task) -> None:
    """One batch a message, so that a worker that is told to stop does so soon."""
    try:
        runner, notifier = _opened(task.app)
        if runner.take_turn():
            # One for this process and one for another: a backlog soon has every free process at work.
            notifier.notify(2)
    except (ThemetagError, OSError) as error:
        logger.error("work is held up, and will be tried again: %s", error)


@cache
def _opened(app: Celery) -> tuple[LocalRunner, Notifier]:
    """The model and the encoder are loaded once, and the model follows the library's by itself."""
    # A spawned process has the default again, at which one batch in ten stops for a full collection.
    gc.set_threshold(100_000)
    backends = Backends(app.conf.themetag_settings)
    runner = LocalRunner(backends)
    # A damaged model must not keep the worker from training its replacement.
    try:
        warm_up(backends.models)
    except ThemetagError as error:
        logger.error("the model was not loaded: %s", error)
    return runner, Notifier(app)
