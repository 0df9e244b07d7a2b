"""The parts of one library, opened on first use and shared by all its threads."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from annotator.annotation import Theme
from annotator.errors import ThemetagError
from annotator.progress import Progress, silent
from annotator.report import Quality, Report, WordQuality
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from indexer.catalog import bases, synced
from indexer.catalog.bases import Base
from indexer.catalog.database import Catalog
from indexer.servers import needing_extra
from indexer.settings import Settings
from indexer.store import open_store

if TYPE_CHECKING:
    from annotator.encoders import Encoder
    from indexer.search.index import Index
    from indexer.search.search import Search
    from indexer.search.vectors import Vectors

T = TypeVar("T")


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = settings.library
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ThemetagError(
                f"{self.folder} cannot be a library: {error.strerror}; name another folder with --library"
            ) from error
        self.catalog = Catalog(self.folder, settings.database_url)
        self.store = open_store(self.folder, settings.store_url)
        self.recovered = False
        self._lock = threading.RLock()
        self._kept: dict[str, tuple[object, Any]] = {}

    def base(self) -> Base | None:
        """None until the library has had work to do."""
        with self.catalog.reading() as connection:
            return bases.current(connection)

    @cached_property
    def name(self) -> str:
        """The library's name on servers that others may share."""
        return f"themetag-{self.catalog.state().id}"

    @property
    def index_name(self) -> str:
        return (self.settings.opensearch_index or self.name) if self.settings.opensearch_url else "embedded"

    @property
    def index(self) -> "Index":
        return self._keep("index", None, self._open_index)

    def synced(self) -> int:
        """The index holds every revision up to this one."""
        with self.catalog.reading() as connection:
            return synced.position(connection, self.index_name)

    def encoder(self, name: str, progress: Progress = silent) -> "Encoder":
        from annotator.encoders import load_encoder

        return self._keep("encoder", name, lambda: load_encoder(name, progress))

    def encoder_in_use(self, progress: Progress = silent) -> "Encoder":
        from annotator.encoders import DEFAULT_ENCODER

        return self.encoder(
            base.encoder if (base := self.base()) else self.settings.encoder or DEFAULT_ENCODER, progress
        )

    def vectors(self, base: Base) -> "Vectors":
        return self._keep("vectors", base.encoder, lambda: self._open_vectors(base.encoder))

    def search(self, base: Base) -> "Search":
        from indexer.search.search import Search

        def opened() -> Search:
            return Search(
                self.index,
                self.vectors(base),
                words=self.words(base),
                vocabulary=self.vocabulary(base) or built_in_vocabulary(),
                encoder=lambda: self.encoder(base.encoder),
                synced=self.synced,
            )

        return self._keep("search", base.name, opened)

    def vocabulary(self, base: Base) -> Vocabulary | None:
        """The library's words, if they are closed."""

        def parsed() -> Vocabulary | None:
            text = self._summary(base, "vocabulary")
            return None if text is None else Vocabulary.parse(text, "the library's vocabulary")

        return self._keep("vocabulary", base.name, parsed)

    def words(self, base: Base) -> list[str]:
        return self._keep("words", base.name, lambda: self._summary(base, "words"))

    def themes(self, base: Base) -> dict[str, Theme]:
        return self._keep(
            "themes", base.name, lambda: {t["id"]: Theme(**t) for t in self._summary(base, "themes")}
        )

    def theme_parents(self, base: Base) -> dict[str, str | None]:
        return self._keep("parents", base.name, lambda: {t.id: t.parent for t in self.themes(base).values()})

    def report(self, base: Base) -> Report:
        report = self._summary(base, "report")
        return Report(
            **report
            | {name: tuple(value) for name, value in report.items() if isinstance(value, list)}
            | {"by_word": tuple(WordQuality(**word) for word in report["by_word"])}
            | {"quality": report["quality"] and Quality(**report["quality"])}
        )

    def close(self) -> None:
        with self._lock:
            if "index" in self._kept:
                self.index.close()
            self._kept.clear()
        self.catalog.close()

    def _open_index(self) -> "Index":
        if not self.settings.opensearch_url:
            from indexer.search.embedded import EmbeddedIndex

            return EmbeddedIndex(self.folder / "search")
        with needing_extra("THEMETAG_OPENSEARCH_URL"):
            from indexer.opensearch.connection import connect
            from indexer.search.opensearch import OpenSearchIndex

        return OpenSearchIndex(connect(self.settings), self.index_name, self.name)

    def _open_vectors(self, encoder: str) -> "Vectors":
        from indexer.catalog.features import StoredFeatures
        from indexer.search.vectors import Vectors
        from indexer.store.shared_vectors import SharedVectors

        source = StoredFeatures(self.catalog, encoder)
        if not self.store.is_remote:
            return Vectors(self.store.folder / "vectors", encoder, source)
        return SharedVectors(self.store, self.name, encoder, source)

    def _summary(self, base: Base, part: str) -> Any:
        with self.catalog.reading() as connection:
            return bases.summary_part(connection, base, part)

    def _keep(self, part: str, version: object, make: Callable[[], T]) -> T:
        """One version of each part is kept: asking for another replaces it."""
        with self._lock:
            if part not in self._kept or self._kept[part][0] != version:
                self._kept[part] = (version, make())
            return self._kept[part][1]
