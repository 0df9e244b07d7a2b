"""Pictures coming in: folders, uploads and the documents of another index."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING, Any, BinaryIO

from annotator.errors import ThemetagError
from annotator.pictures.names import absolute
from annotator.progress import Progress, silent
from indexer import lookup, status
from indexer.catalog.roots import record as record_roots
from indexer.library.search import SearchMethods
from indexer.lookup import Name, as_pictures, one_or_many
from indexer.records import (
    Added,
    Failure,
    Folder,
    Picture,
)
from indexer.servers import needing_extra

if TYPE_CHECKING:
    from indexer.enrich.task import Change, Enriched

if TYPE_CHECKING:
    from indexer.ingest.uploads import Upload


class IngestMethods(SearchMethods):
    def add(
        self,
        paths: Name | Iterable[Name],
        model: Name | None = None,
        wait: bool = True,
        progress: Progress = silent,
    ) -> Added:
        """Take in files and folders, and follow what has changed in those that are known."""
        from indexer.ingest import folders

        roots = [absolute(path) for path in one_or_many(paths)]
        absent = [
            Failure(str(root), "there is no such file or folder") for root in roots if not root.exists()
        ]
        status.note_folders(self._catalog, (), (failure.path for failure in absent))
        if absent and len(absent) == len(roots):
            raise ThemetagError(f"{absent[0].path} does not exist: check the name, or plug in its drive")
        if model is not None:
            from indexer.learn import adopt

            adopt(
                self._catalog,
                self._store,
                self._models,
                self._index,
                self._runner,
                absolute(model),
                wait,
                progress,
            )
        roots = [root for root in roots if root.exists()]
        with self._catalog.writing() as connection:
            record_roots(connection, (root for root in roots if root.is_dir()))
        tally = folders.Tally(self._catalog)
        with self._runner.importing(progress) if wait else nullcontext(self._runner.wake) as keep_up:
            added = folders.scan(self._catalog, roots, progress, keep_up)
        status.note_folders(self._catalog, roots, added.unplugged)
        folders.lift_tombstones(self._catalog, roots)
        self._settle(wait, progress=progress)
        added = tally.onto(added, roots)
        return replace(added, failures=(*absent, *status.failures_under(self._catalog, roots)))

    def rescan(self, paths: Iterable[Name]) -> Added:
        """For a watcher: `add` without waiting, where a missing path was deleted and tombstones hold."""
        from indexer.ingest.folders import scan

        roots = [absolute(path) for path in paths]
        added = scan(self._catalog, roots, after_batch=self._runner.wake)
        status.note_folders(self._catalog, roots, added.unplugged)
        self._settle(wait=False)
        return added

    def upload(
        self,
        stream: BinaryIO | bytes,
        name: str,
        ref: str | None = None,
        attributes: Mapping[str, object] | None = None,
        wait: bool = False,
        keywords: Sequence[str] = (),
        replace: bool = False,
    ) -> Picture:
        """Store a seekable stream durably, and queue it first. What is no picture is refused.

        `keywords` are people's tags. With `replace`, it takes the place of the ref's earlier pictures.
        """
        from indexer.ingest.uploads import Upload

        stream = BytesIO(stream) if isinstance(stream, bytes) else stream
        (outcome,) = self.upload_all([Upload(stream, name, ref, attributes, keywords)], replace)
        if isinstance(outcome, ThemetagError):
            raise outcome
        return self.wait_for([outcome.id])[0] if wait else outcome

    def upload_all(self, uploads: Sequence["Upload"], replace: bool = False) -> list[Picture | ThemetagError]:
        """As `upload`, in one commit. For each, its picture or why it was refused."""
        from indexer.corrections.listings import replace_pictures
        from indexer.ingest.uploads import upload

        if replace:
            outcomes = replace_pictures(self._catalog, self._store, self._models, uploads)
        else:
            outcomes = upload(self._catalog, self._store, uploads)
        entries = [each for each in outcomes if not isinstance(each, ThemetagError)]
        self._runner.wake()
        if replace or any(entry.searchable for entry in entries):
            self._runner.hand_over()
        stored = iter(as_pictures(self._catalog, entries))
        return [each if isinstance(each, ThemetagError) else next(stored) for each in outcomes]

    def change_attributes(
        self, pictures: Name | Iterable[Name], changes: Mapping[str, object]
    ) -> list[Picture]:
        """None takes an attribute away, and those that are not named stay."""
        from indexer.corrections.listings import change_attributes

        entries = [lookup.find(self._catalog, name) for name in one_or_many(pictures)]
        entries = change_attributes(self._catalog, entries, changes)
        self._runner.hand_over()
        return as_pictures(self._catalog, entries)

    def wait_for(self, ids: Sequence[str], timeout: float | None = None) -> list[Picture]:
        """The pictures once each is searchable or has failed, or as they are after `timeout` seconds."""

        def none_queued() -> bool:
            return not any(e.status == "queued" and e.listed for e in lookup.by_ids(self._catalog, ids))

        self._runner.work_until(none_queued, timeout=timeout)
        return self.pictures_by_id(ids)

    def enrich(
        self,
        index: str,
        image_field: str,
        roots: Name | Iterable[Name],
        each: Callable[["Change | Failure"], None] = lambda news: None,
        stop: threading.Event | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> "Enriched":
        """Tag the documents of an index of yours. `options` are those of `indexer.enrich.task.Task`."""
        with needing_extra("enrich"):
            from indexer.enrich.run import enrich
            from indexer.enrich.task import Task

        task = Task(index, image_field, [os.fspath(root) for root in one_or_many(roots)], **options)
        return enrich(self._backends, self._runner, task, each, stop or threading.Event(), progress)

    def folders(self) -> list[Folder]:
        """Those that were added."""
        from indexer.queries.folders import folders

        return folders(self._catalog)
