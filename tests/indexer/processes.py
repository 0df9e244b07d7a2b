"""Real processes that work on a library and die by SIGKILL, forked after the slow imports."""

import itertools
import multiprocessing
import os
import signal

import sqlalchemy as sa

from indexer.library import Library
from tests.indexer import tiny

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.indexer.warm"])


def start(folder, method, *arguments, dies_at=None):
    """`dies_at` counts the moments just before and just after each commit to the catalog."""
    process = _context.Process(
        target=_work, args=(folder, method, arguments, dies_at, os.environ["THEMETAG_CONFIG"])
    )
    process.start()
    return process


def survives(folder, method, *arguments, dies_at=None):
    process = start(folder, method, *arguments, dies_at=dies_at)
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode == 0


def _work(folder, method, arguments, dies_at, settings):
    moments = itertools.count()

    def perhaps_die(*_):
        if next(moments) == dies_at:
            os.kill(os.getpid(), signal.SIGKILL)

    def committing(connection):
        connection.info["committed"] = True
        perhaps_die()

    sa.event.listen(sa.Engine, "commit", committing)
    sa.event.listen(
        sa.Pool, "checkin", lambda _, record: record.info.pop("committed", False) and perhaps_die()
    )
    os.environ["THEMETAG_CONFIG"] = settings
    tiny.install()
    with Library(folder) as library:
        getattr(library, method)(*arguments)
