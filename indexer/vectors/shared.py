"""The vector file of a library whose store is remote: one worker writes it, and every machine fetches it."""

from annotator.progress import Progress, silent
from indexer.store.local import Store
from indexer.vectors.file import superseded
from indexer.vectors.nearest import FeatureSource, Vectors
from indexer.vectors.scan import Scan


class SharedVectors(Vectors):
    """The store is asked for a newer file only when this machine's is old enough to have one."""

    def __init__(self, store: Store, library: str, encoder: str, source: FeatureSource) -> None:
        super().__init__(store.folder / "vectors" / library, encoder, source)
        self._store = store
        self._key = f"vectors/{library}/{self._folder.name}"

    def scan(self) -> Scan:
        if super().is_due():
            self._fetch()
        return super().scan()

    def is_due(self) -> bool:
        if not super().is_due():
            return False
        self._fetch()
        return super().is_due()

    def rebuild(self, progress: Progress = silent) -> None:
        super().rebuild(progress)
        if newest := max(self._folder.glob("*.faiss"), default=None):
            self._store.write_file(f"{self._key}/{newest.name}", newest)
            for name in superseded(self._store.names(self._key), newest.name):
                self._store.remove(f"{self._key}/{name}")

    def _fetch(self) -> None:
        if names := self._store.names(self._key):
            self._store.local_copy(f"{self._key}/{max(names)}")
