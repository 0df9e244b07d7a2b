"""A library's model versions, with their summaries, encoders and vectors, each loaded on first use."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from annotator.annotation import Theme
from annotator.arrays import Ints
from annotator.progress import Progress, silent
from annotator.report import Quality, Report, WordQuality
from annotator.words.identity import WordIdentity
from annotator.words.vocabulary import Vocabulary
from indexer.catalog import versions, word_lists
from indexer.catalog.database import Catalog
from indexer.catalog.theme_choices import theme_of
from indexer.catalog.versions import ModelVersion
from indexer.latest import Latest
from indexer.models.live import LiveModel
from indexer.store.local import Store

if TYPE_CHECKING:
    from annotator.encoders import Encoder
    from indexer.vectors.nearest import Vectors


class Models:
    def __init__(self, catalog: Catalog, store: Store, first_encoder: str | None) -> None:
        self._catalog, self._store, self._first_encoder = catalog, store, first_encoder
        self.live = LiveModel(catalog, store)
        self._encoder: Latest[Encoder] = Latest()
        self._vectors: Latest[Vectors] = Latest()
        self._vocabulary: Latest[Vocabulary | None] = Latest()
        self._words: Latest[list[str]] = Latest()
        self._themes: Latest[dict[str, Theme]] = Latest()

    def current(self) -> ModelVersion | None:
        """None until the library has had work to do."""
        with self._catalog.reading() as connection:
            return versions.current(connection)

    def encoder(self, name: str, progress: Progress = silent) -> "Encoder":
        from annotator.encoders import load_encoder

        return self._encoder.get(name, lambda: load_encoder(name, progress))

    def encoder_in_use(self, progress: Progress = silent) -> "Encoder":
        from annotator.encoders import DEFAULT_ENCODER

        version = self.current()
        return self.encoder(version.encoder if version else self._first_encoder or DEFAULT_ENCODER, progress)

    def regions(self, version: ModelVersion, content_hashes: Iterable[str]) -> dict[str, Ints]:
        """By content hash, for those pictures that have any."""
        from indexer.store import regions

        has_any = self.encoder(version.encoder).grid
        return regions.load(self._store, version.encoder, content_hashes) if has_any else {}

    def vectors(self, version: ModelVersion) -> "Vectors":
        return self._vectors.get(version.encoder, lambda: self._open_vectors(version.encoder))

    def rules(self) -> word_lists.Rules:
        with self._catalog.reading() as connection:
            return word_lists.rules(connection)

    def identity(self) -> WordIdentity:
        """The library's words as they stand. The same object until the word list or the model changes."""
        return self.rules().identity

    def vocabulary(self, version: ModelVersion) -> Vocabulary | None:
        """The library's words, if they are closed."""

        def parsed() -> Vocabulary | None:
            text = self._summary(version, "vocabulary")
            return None if text is None else Vocabulary.parse(text, "the library's vocabulary")

        return self._vocabulary.get(version.name, parsed)

    def words(self, version: ModelVersion) -> list[str]:
        return self._words.get(version.name, lambda: self._summary(version, "words"))

    def themes(self, version: ModelVersion) -> dict[str, Theme]:
        return self._themes.get(
            version.name, lambda: {t["id"]: theme_of(t) for t in self._summary(version, "themes")}
        )

    def report(self, version: ModelVersion) -> Report:
        report = self._summary(version, "report")
        return Report(
            **report
            | {name: tuple(value) for name, value in report.items() if isinstance(value, list)}
            | {"by_word": tuple(WordQuality(**word) for word in report["by_word"])}
            | {"quality": report["quality"] and Quality(**report["quality"])}
        )

    def close(self) -> None:
        self._encoder.clear()
        self._vectors.clear()

    def _open_vectors(self, encoder: str) -> "Vectors":
        from indexer.catalog.features import StoredFeatures
        from indexer.vectors.nearest import Vectors
        from indexer.vectors.shared import SharedVectors

        source = StoredFeatures(self._catalog, encoder)
        if not self._store.is_remote:
            return Vectors(self._store.folder / "vectors", encoder, source)
        return SharedVectors(self._store, self._catalog.server_name, encoder, source)

    def _summary(self, version: ModelVersion, part: str) -> Any:
        with self._catalog.reading() as connection:
            return versions.summary_part(connection, version, part)
