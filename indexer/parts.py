"""The parts of one library, opened on first use and shared by all its threads."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from annotator.annotation import Theme
from annotator.errors import ThemetagError
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from indexer.catalog import bases
from indexer.catalog.bases import Base
from indexer.catalog.database import Catalog
from indexer.settings import Settings
from indexer.store import Store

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
        self.store = Store(self.folder, settings.store_url)
        self.recovered = False
        self._lock = threading.RLock()
        self._kept: dict[str, tuple[object, Any]] = {}

    def base(self) -> Base | None:
        """None until the library has had work to do."""
        with self.catalog.reading() as connection:
            return bases.current(connection)

    @property
    def index(self) -> "Index":
        from indexer.search.embedded import EmbeddedIndex

        return self._keep("index", None, lambda: EmbeddedIndex(self.folder / "search"))

    def encoder(self, name: str) -> "Encoder":
        from annotator.encoders import load_encoder

        return self._keep("encoder", name, lambda: load_encoder(name))

    def vectors(self, base: Base) -> "Vectors":
        from indexer.features import StoredFeatures
        from indexer.search.vectors import Vectors

        source = StoredFeatures(self.catalog, base.encoder)
        return self._keep(
            "vectors", base.encoder, lambda: Vectors(self.folder / "vectors", base.encoder, source)
        )

    def search(self, base: Base) -> "Search":
        from indexer.search.search import Search

        def opened() -> Search:
            return Search(
                self.index,
                self.vectors(base),
                words=self.words(base),
                vocabulary=self.vocabulary(base) or built_in_vocabulary(),
                encoder=lambda: self.encoder(base.encoder),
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

    def report(self, base: Base) -> dict[str, Any]:
        return self._summary(base, "report")

    def close(self) -> None:
        with self._lock:
            if "index" in self._kept:
                self.index.close()
            self._kept.clear()
        self.catalog.close()

    def _summary(self, base: Base, part: str) -> Any:
        with self.catalog.reading() as connection:
            return bases.summary_part(connection, base, part)

    def _keep(self, part: str, version: object, make: Callable[[], T]) -> T:
        """One version of each part is kept: asking for another replaces it."""
        with self._lock:
            if part not in self._kept or self._kept[part][0] != version:
                self._kept[part] = (version, make())
            return self._kept[part][1]
