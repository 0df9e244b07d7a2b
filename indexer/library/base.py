"""Opening and closing a library, and waiting for its jobs."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

from annotator.progress import Progress, silent
from indexer.backends import Backends
from indexer.catalog.jobs import Priority
from indexer.jobs.local import LocalRunner
from indexer.jobs.runner import Runner
from indexer.lookup import Name
from indexer.queries.finder import Finder
from indexer.queries.themes import Themes
from indexer.servers import needing_extra
from indexer.settings import read_settings

if TYPE_CHECKING:
    from indexer.corrections.arranging import Arranger
    from indexer.queries.occasions import OccasionFinder
    from indexer.vocabulary import Words


class LibraryBase:
    def __init__(self, folder: Name | None = None, create: bool = True, **settings: str | None) -> None:
        """Opens the library, or makes it if it may `create`. `settings` are those of `Settings`."""
        self.settings = read_settings(library=folder, **settings)
        self.folder = self.settings.library
        self._backends = backends = Backends(self.settings, create)
        self._catalog, self._store = backends.catalog, backends.store
        self._models, self._index = backends.models, backends.index
        self._finder = Finder(self._catalog, self._models, self._index)
        self._themes = Themes(self._catalog, self._models, self._index)
        self._runner = _open_runner(backends)

    def work(self, stop: threading.Event) -> None:
        """Run jobs until `stop` is set, with the model and encoder kept warm. Give it a thread."""
        self._runner.serve(stop)

    def warm_up(self) -> None:
        """Load what searches need, so that the first is as quick as the others."""
        self._finder.warm_up()

    def background_tasks(self) -> list[Callable[[threading.Event], None]]:
        """What a server runs in threads for this library: `work`, unless it has workers."""
        return [self.work] if self._runner.is_local and not self._catalog.is_read_only else []

    def close(self) -> None:
        try:
            if self._catalog.has_changed:
                from indexer import snapshots

                snapshots.take_before_closing(self._catalog, self._store)
        finally:
            self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @cached_property
    def _arranger(self) -> "Arranger":
        from indexer.corrections.arranging import Arranger

        return Arranger(self._catalog, self._models, self._index)

    @cached_property
    def _occasions(self) -> "OccasionFinder":
        from indexer.queries.occasions import OccasionFinder

        return OccasionFinder(self._catalog, self._models, self._index)

    @cached_property
    def _words(self) -> "Words":
        from indexer.vocabulary import Words

        return Words(self._backends, self._runner)

    def _settle(self, wait: bool, up_to: int = Priority.ANY, progress: Progress = silent) -> None:
        if wait:
            self._runner.drain(up_to, progress)
        else:
            self._runner.hand_over()


def word_sequence(words: Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else list(words)


def _open_runner(backends: Backends) -> Runner:
    if not backends.settings.has_workers:
        return LocalRunner(backends)
    with needing_extra("THEMETAG_BROKER_URL"):
        from indexer.jobs.celery.runner import CeleryRunner

    return CeleryRunner(backends)
