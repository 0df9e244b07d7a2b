"""One run of `enrich`: read what has changed, have the library tag it, and write what differs."""

import hashlib
import logging
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from time import monotonic, time

from filelock import FileLock, Timeout
from opensearchpy import OpenSearch

from annotator.errors import ThemetagError
from annotator.progress import Progress
from indexer.backends import Backends
from indexer.catalog import documents
from indexer.catalog.database import CatalogUnavailable
from indexer.catalog.documents import Stage
from indexer.enrich import changes, pruning
from indexer.enrich.feeds import Feeds
from indexer.enrich.intake import Intake, Page
from indexer.enrich.numbers import SpellingSerializer
from indexer.enrich.paths import Json
from indexer.enrich.roots import Roots
from indexer.enrich.source import NOT_FOUND, Shard, Source
from indexer.enrich.task import Change, Enriched, Task
from indexer.enrich.writing import Writer, wake_retagged, wake_shown
from indexer.jobs.local import LocalRunner
from indexer.jobs.runner import Runner
from indexer.opensearch.connection import OpenSearchError, connect
from indexer.records import Failure
from indexer.servers import Outage

logger = logging.getLogger(__name__)

PAGE = 100
PAGES_A_ROUND = 10
"""Pages that are fetched and tagged before any is written, so that a small index is written only once."""
PASSES = 3
"""The most that a run makes while the owner's writes keep getting ahead of its own."""
POLL_SECONDS = 5.0
FOLLOW_RECHECK_SECONDS = 24 * 3600


def enrich(
    backends: Backends,
    runner: Runner,
    task: Task,
    each: Callable[[Change | Failure], None],
    stop: threading.Event,
    progress: Progress,
) -> Enriched:
    if task.follow and task.recheck is None:
        task = replace(task, recheck=FOLLOW_RECHECK_SECONDS)
    with ExitStack() as stack:
        client = stack.enter_context(closing(connect(backends.settings, serializer=SpellingSerializer())))
        roots = stack.enter_context(closing(Roots(task.roots)))
        stack.enter_context(_alone(backends.catalog.folder, task.index))
        if runner.is_local:
            # The cluster is theirs: the library's own search stays in its folder.
            backends = Backends(replace(backends.settings, opensearch_url=None))
            runner = stack.enter_context(closing(LocalRunner(backends)))
        return _Run(backends, runner, client, roots, task, each, stop, progress).run()


@contextmanager
def _alone(folder: Path, index: str) -> Iterator[None]:
    lock = FileLock(folder / "enriching" / hashlib.sha256(index.encode()).hexdigest(), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise ThemetagError(
            f"another `enrich` of {index} is running on this library: stop it first"
        ) from None
    try:
        yield
    finally:
        lock.release()


class _RateLimit:
    def __init__(self, rate: float | None, stop: threading.Event) -> None:
        self._rate, self._stop, self._free = rate or math.inf, stop, 0.0

    def wait_for(self, count: int) -> None:
        self._stop.wait(max(0, self._free - monotonic()))
        self._free = monotonic() + count / self._rate


class _Run:
    def __init__(
        self,
        backends: Backends,
        runner: Runner,
        client: OpenSearch,
        roots: Roots,
        task: Task,
        each: Callable[[Change | Failure], None],
        stop: threading.Event,
        progress: Progress,
    ) -> None:
        self._catalog, self._store = backends.catalog, backends.store
        self._runner, self._task = runner, task
        self._stop, self._progress = stop, progress
        self._source = Source(client, task)
        self._intake = Intake(self._catalog, self._store, task, roots)
        self._writer = Writer(self._catalog, client, task, each)
        self._tally = self._writer.tally
        self._fetching, self._writing = _RateLimit(task.rate, stop), _RateLimit(task.rate, stop)
        self._is_waiting = (documents.followed(task.index), documents.table.c.stage == Stage.WAITING.value)
        self._started = time()
        self._taken = 0
        """Documents that are waiting or done, which is what the limit counts."""
        self._pruned: set[Shard] = set()
        self._has_unfollowed = True

    def run(self) -> Enriched:
        indexes = self._source.indexes()
        self._writer.target.prepare(indexes, self._source.sample(indexes), dry_run=True)
        wake_shown(self._catalog, self._task.index)
        if self._task.follow:
            self._follow()
        else:
            for _ in range(PASSES):
                overtaken = self._tally.overtaken
                self._pass()
                if self._tally.overtaken == overtaken:
                    break
        tally = self._tally
        return Enriched(tally.documents, tally.written, tally.removed, tuple(chain(*tally.failures.values())))

    def _follow(self) -> None:
        while self._size(self._tally.documents):
            try:
                self._pass()
            except (Outage, CatalogUnavailable, OpenSearchError) as error:
                if isinstance(error, OpenSearchError) and error.kind != NOT_FOUND:
                    raise
                logger.warning("enriching is held up, and will be tried again: %s", error)
            if self._size(self._tally.documents):
                self._stop.wait(POLL_SECONDS)

    def _pass(self) -> None:
        """Up to where the shards stand now, so that it ends however fast their owner writes."""
        indexes = self._source.indexes()
        shards = self._source.shards(indexes)
        target = self._writer.target.prepare(indexes, (), self._task.dry_run)
        feeds = Feeds(self._catalog, self._task, target)
        self._has_unfollowed |= feeds.keep_only(shards)
        with self._catalog.reading() as connection:
            self._taken = self._tally.documents + documents.count(connection, *self._is_waiting)

        def size() -> int:
            return self._size(self._taken)

        self._take(changes.changes(self._source, feeds, shards, size))
        if size():
            self._prune(feeds, indexes, shards)
            due = changes.rechecks(self._source, feeds, self._started, size)
            self._take(islice(due, 1) if self._task.follow else due)
            self._runner.drain(progress=self._progress)
            wake_retagged(self._catalog, self._task.index)
        self._write()

    def _take(self, pages: Iterator[Page]) -> None:
        for first in pages:
            with self._runner.importing(self._progress) as keep_up:
                for page in chain([first], islice(pages, PAGES_A_ROUND - 1)):
                    self._fetching.wait_for(len(page.documents))
                    self._intake.take(page)
                    self._taken += len(page.documents)
                    self._progress("Fetching documents", self._taken, None)
                    keep_up()
            self._write()

    def _write(self) -> None:
        self._runner.drain(progress=self._progress)
        while size := self._size(self._tally.documents):
            with self._catalog.reading() as connection:
                records = documents.where(connection, *self._is_waiting, order="checked", limit=size)
            if not records:
                return
            self._writing.wait_for(len(records))
            self._writer.write(records)
            self._progress("Writing documents", self._tally.documents, None)

    def _prune(self, feeds: Feeds, indexes: dict[str, Json], shards: Sequence[Shard]) -> None:
        if self._task.dry_run:
            return
        moved = [shard for shard in shards if shard not in self._pruned]
        doubtful = [pruning.suspects(self._source, feeds, shard, -1, shard.checkpoint) for shard in moved]
        if self._has_unfollowed:
            doubtful.append(pruning.unfollowed(self._catalog, self._task.index))
        for records in chain(*doubtful):
            gone = pruning.departures(self._catalog, self._source, indexes, records)
            self._writer.remove(gone.deleted + gone.rewritten + gone.heirs)
            pruning.let_go(self._catalog, self._store, gone)
        self._pruned, self._has_unfollowed = set(shards), False

    def _size(self, spent: int) -> int:
        """Of the next page: a second's worth at most, and 0 at the limit or when told to stop."""
        room = PAGE if self._task.limit is None else max(0, self._task.limit - spent)
        return 0 if self._stop.is_set() else math.ceil(min(PAGE, room, self._task.rate or PAGE))
