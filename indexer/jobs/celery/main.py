"""The main process of `themetag worker`, which only starts the others and notifies them."""

import os
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from joblib import cpu_count

from indexer.backends import Backends
from indexer.jobs.celery.app import celery_app
from indexer.jobs.celery.notifier import Notifier
from indexer.settings import Settings

SWEEP_SECONDS = 2.0
"""The longest that an idle worker takes to notice a lost message, a dead worker or the end of an outage."""

# There is a process for each core already. Its few threads for pictures fill the waits for a remote store.
_THREADS = {"OMP_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "4"}


def run_worker(settings: Settings, processes: int | None = None, heartbeat: Path | None = None) -> int:
    """Works until SIGTERM or Ctrl-C, finishes the batches in hand, and returns an exit status."""
    with closing(Backends(settings)) as backends:
        app = celery_app(settings, backends.catalog.server_name)
    processes = processes or cpu_count()
    for name, threads in _THREADS.items():
        os.environ.setdefault(name, threads)
    worker = app.Worker(
        concurrency=processes,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    threading.Thread(target=_sweep, args=(Notifier(app), heartbeat), daemon=True).start()
    worker.start()
    return worker.exitcode or 0


def _sweep(notifier: Notifier, heartbeat: Path | None) -> None:
    while True:
        if notifier.notify() and heartbeat:
            with suppress(OSError):  # The health check will tell. The notifications must go on.
                heartbeat.touch()
        time.sleep(SWEEP_SECONDS)
