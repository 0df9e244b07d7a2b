"""Real processes that work on a library and are killed or run out of room, forked after slow imports."""

import itertools
import multiprocessing
import os
import resource
import signal
import sys

import sqlalchemy as sa

from annotator.errors import ThemetagError
from indexer.library import Library
from tests.indexer import tiny

_NO_ROOM = 28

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


def fits(folder, method, *arguments, room):
    """Whether it succeeds while no file can grow past `room` bytes. If not, it must blame the disk."""
    process = _context.Process(
        target=_work_within, args=(folder, method, arguments, room, os.environ["THEMETAG_CONFIG"])
    )
    process.start()
    process.join()
    assert process.exitcode in (0, _NO_ROOM)
    return process.exitcode == 0


def _work_within(folder, method, arguments, room, settings):
    os.environ["THEMETAG_CONFIG"] = settings
    with Library(folder) as library:
        library.search()
        sys.dont_write_bytecode = True  # Python 3.11 would keep a .pyc that the limit has cut short.
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        try:
            getattr(library, method)(*arguments)
        except ThemetagError as error:
            sys.exit(_NO_ROOM if "disk has room" in str(error) else str(error))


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
