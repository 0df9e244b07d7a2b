"""The runner inside `add` and `serve`, and inside each process of `themetag worker`."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack, suppress

from annotator.errors import ThemetagError
from annotator.progress import Progress, silent
from indexer.backends import Backends
from indexer.catalog import jobs
from indexer.catalog.jobs import LONG, Job, Kind, Priority
from indexer.jobs.policy import queue_due
from indexer.jobs.read_ahead import in_background, read_ahead
from indexer.jobs.runner import Runner

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
"""Work that this process queues wakes its worker at once; this is for other processes' work."""
OUTAGE_SECONDS = 5.0

_SHORT = tuple(kind for kind in Kind if kind not in LONG)
_STAGES = {
    Kind.READ: "Reading pictures",
    Kind.RETAG: "Retagging",
    Kind.OCR: "Reading text in pictures",
    Kind.REGIONS: "Looking for small things",
}


class _Stopped(BaseException):
    """Ends a training at its next report of progress. Like Ctrl-C, it costs the job no attempt."""


class LocalRunner(Runner):
    is_local = True

    def __init__(self, backends: Backends) -> None:
        super().__init__(backends)
        self._news = threading.Condition()
        self._events = 0
        self._serving = 0

    def wake(self) -> None:
        """Tell every waiting thread that there is new work, or that some is done."""
        with self._news:
            self._events += 1
            self._news.notify_all()

    def hand_over(self) -> None:
        self.wake()
        self._backends.index.sync()

    def take_turn(self) -> bool:
        """Run one batch, as one worker among many. Returns whether there was one."""
        from indexer.jobs.batch import run_batch

        queue_due(self._backends.catalog, self._backends.models)
        kinds = tuple(Kind) if self._is_turn_of(LONG) else _SHORT
        return bool(run_batch(self._backends, kinds=kinds))

    def work_until(
        self,
        done: Callable[[], bool],
        up_to: int = Priority.ANY,
        kinds: Collection[Kind] = tuple(Kind),
        timeout: float | None = None,
        progress: Progress = silent,
    ) -> None:
        """Run jobs in this thread, unless another thread is there to. Waits for those that others hold."""
        from indexer.jobs.batch import run_batch

        deadline = math.inf if timeout is None else time.monotonic() + timeout
        ran: Counter[str] = Counter()
        totals: Counter[str] = Counter()
        self.wake()
        while True:
            events = self._events
            if done() or time.monotonic() > deadline:
                self._backends.index.sync()
                return
            batch = [] if self._serving else run_batch(self._backends, up_to, kinds, progress)
            if not batch:
                self._wait(events, POLL_SECONDS)
                continue
            self.wake()
            if progress is not silent and up_to >= Priority.ANY:
                self._report(batch, ran, totals, progress)

    def drain(
        self, up_to: int = Priority.ANY, progress: Progress = silent, timeout: float | None = None
    ) -> None:
        """Text is read on several cores meanwhile: a screenshot costs as much as thirty photos."""
        with ExitStack() as readers:
            for _ in range(self._text_readers() if up_to >= Priority.OCR and not self._serving else 0):
                readers.enter_context(in_background(self, Priority.OCR, (Kind.OCR,)))
            super().drain(up_to, progress, timeout)

    def importing(self, progress: Progress) -> AbstractContextManager[Callable[[], None]]:
        return read_ahead(self._backends.catalog, self._backends.models, self, progress)

    def serve(self, stop: threading.Event) -> None:
        """Work until `stop` is set. Training has a thread of its own, so that uploads never wait for it."""
        from indexer.jobs.batch import warm_up

        trainer = threading.Thread(target=self._loop, args=(stop, LONG), daemon=True, name="themetag-learn")
        trainer.start()
        with self._news:
            self._serving += 1
        try:
            self._surviving(stop, lambda: warm_up(self._backends.models))
            self._loop(stop, _SHORT)
        finally:
            with self._news:
                self._serving -= 1
        trainer.join()

    def close(self) -> None:
        self._backends.close()

    def _loop(self, stop: threading.Event, kinds: Collection[Kind]) -> None:
        from indexer.jobs.batch import run_batch

        def heed_stop(stage: str, done: int, total: int | None) -> None:
            if stop.is_set():
                raise _Stopped

        def step() -> None:
            events = self._events
            if self._is_turn_of(kinds) and run_batch(self._backends, kinds=kinds, progress=heed_stop):
                self.wake()
            elif kinds is LONG:
                # Woken at each step of an upload, it would only compete with it for the interpreter.
                stop.wait(POLL_SECONDS)
            else:
                self._wait(events, POLL_SECONDS)

        with suppress(_Stopped):
            while not stop.is_set():
                self._surviving(stop, step)

    def _is_turn_of(self, kinds: Collection[Kind]) -> bool:
        """A long job still waits for more urgent ones, or an import would train over and over."""
        if kinds is not LONG or self._backends.models.current() is None:
            return True
        with self._backends.catalog.reading() as connection:
            waiting = jobs.next_batch(connection, Priority.ANY, LONG)
            return bool(waiting) and not jobs.any_left(connection, jobs.more_urgent_than(waiting[0].priority))

    @staticmethod
    def _surviving(stop: threading.Event, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            expected = isinstance(error, ThemetagError | OSError)
            logger.error("work is held up, and will be tried again: %s", error, exc_info=not expected)
            stop.wait(OUTAGE_SECONDS)

    def _wait(self, events: int, seconds: float) -> None:
        with self._news:
            self._news.wait_for(lambda: self._events != events, seconds)

    def _text_readers(self) -> int:
        """Besides the calling thread."""
        with self._backends.catalog.reading() as connection:
            waiting = jobs.next_batch(connection, Priority.OCR, (Kind.OCR,))
        # One that was in a crash is tried with nothing beside it to share the blame.
        if not waiting or waiting[0].attempts:
            return 0
        from annotator.encoders.parallel import cores
        from annotator.ocr import AT_ONCE

        return min(cores(), AT_ONCE) - 1

    def _report(self, batch: list[Job], ran: Counter[str], totals: Counter[str], progress: Progress) -> None:
        kind = Kind(batch[0].kind)
        ran[kind] += len(batch)
        if kind in _STAGES:
            if ran[kind] > totals[kind] or kind is Kind.OCR:  # Other threads read text too.
                with self._backends.catalog.reading() as connection:
                    left = jobs.backlog(connection).get(kind, 0)
                totals[kind] = max(totals[kind], ran[kind] + left)
                ran[kind] = totals[kind] - left
            progress(_STAGES[kind], ran[kind], totals[kind])
