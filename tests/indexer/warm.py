"""Imported once by the fork server of `processes`, which then has every module and compiled kernel loaded."""

from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

import indexer.learn  # noqa: F401
from indexer.library import Library
from tests.indexer import tiny

tiny.install()
# OpenMP's threads do not survive a fork.
threadpool_limits(1)
with TemporaryDirectory() as scratch, Library(f"{scratch}/library", encoder="tiny") as library:
    library.add(
        [tiny.save(Path(scratch, f"{n}.jpg"), word, n, [word]) for n, word in enumerate(["a", "b"] * 15)]
    )
