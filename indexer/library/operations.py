"""Export, backups, the library's state, and putting right what has failed."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO

from annotator.pictures.names import absolute
from annotator.progress import Progress, silent
from indexer import status
from indexer.catalog.progress import recorded
from indexer.library.base import LibraryBase
from indexer.lookup import Name
from indexer.records import (
    Checked,
    Exported,
    Failure,
    Notice,
    Snapshot,
    Status,
)


class OperationMethods(LibraryBase):
    def export(
        self,
        format: str,
        out: Name | TextIO | None = None,
        query: str | None = None,
        progress: Progress = silent,
    ) -> Exported:
        """With no `out`, sidecars go beside the pictures, and csv and jsonl to standard output."""
        from indexer.export import formats

        def pages() -> formats.Pages:
            return formats.everything(self._catalog, format) if query is None else self._finder.pages(query)

        place = absolute(out) if isinstance(out, str | os.PathLike) else out
        if format == "xmp" and (place is None or isinstance(place, Path)):
            from indexer.export.sidecars import export_sidecars

            return export_sidecars(self._catalog, self._store, self._runner, pages, place, progress)
        return formats.write_table(self._catalog, self._store, pages(), format, place, query is None)

    def status(self) -> Status:
        return status.status(self._catalog, self._index)

    def check(self, progress: Progress = silent) -> Checked:
        """Verify the catalog, the uploads, the model and the index."""
        from indexer.export.checking import check

        return check(self.settings, progress)

    def snapshots(self) -> list[Snapshot]:
        """The backups that the library has taken by itself, newest first."""
        from indexer import snapshots
        from indexer.export.checking import described

        return list(map(described, snapshots.stored(self.folder, self._store)))

    def uploads_waiting(self) -> int:
        """They go ahead of an import's backlog, which this leaves out."""
        return status.uploads_waiting(self._catalog)

    def failures(self) -> list[Failure]:
        return status.failures(self._catalog)

    def incidents(self) -> list[Notice]:
        """Folders that are away, metadata that cannot be read, and uploads that the API refused."""
        return status.notices(self._catalog)

    def dismiss_incidents(self) -> None:
        status.dismiss_notices(self._catalog)

    def note_away(self, folder: Name) -> None:
        """For a watcher. The next scan of the folder clears the incident."""
        status.note_folders(self._catalog, (), [absolute(folder)])

    def note_refused(self, name: str, cause: str) -> None:
        """For a server, whose owner does not see what a client is told."""
        status.note_refused_upload(self._catalog, name, cause)

    def showing_progress(self) -> AbstractContextManager[Progress]:
        """Gives a `progress` listener whose news appears in `status`, for every process."""
        return recorded(self._catalog)

    def retry(self, wait: bool = True, progress: Progress = silent) -> int:
        """Try again all that has failed, and return how much that was."""
        count = status.retry(self._catalog)
        self._settle(wait, progress=progress)
        return count

    def reindex(self, progress: Progress = silent) -> int:
        """Rebuild search from the catalog while it goes on. Returns the number of pictures."""
        return self._index.reindex(progress)
