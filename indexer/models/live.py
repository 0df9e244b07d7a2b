"""The library's model as it stands: the version, with the log of later corrections replayed."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from annotator.annotation import Annotation
from annotator.arrays import Floats, Ints
from annotator.errors import ThemetagError
from annotator.examples import Example
from indexer.catalog import features, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.catalog.versions import ModelVersion
from indexer.store.keys import model_key
from indexer.store.local import Store

if TYPE_CHECKING:
    from annotator.model.model import Model


@dataclass
class Replayed:
    version: ModelVersion
    model: "Model"
    log: int

    def annotate(self, entry: Entry, vector: Floats, regions: Ints | None) -> Annotation:
        people_labels = entry.people_labels
        return self.model.annotate(
            vector, key=entry.key, given=people_labels.words, rejected=people_labels.removed, regions=regions
        )


class LiveModel:
    """Loaded once and kept warm. It follows a new version by itself."""

    def __init__(self, catalog: Catalog, store: Store) -> None:
        self._catalog, self._store = catalog, store
        self._lock = threading.Lock()
        self._replayed: Replayed | None = None

    @contextmanager
    def current(self, version: ModelVersion) -> Iterator[Replayed]:
        """Replaying changes the model in place, so one thread has it at a time."""
        with self._lock:
            if self._replayed is None or self._replayed.version.number < version.number:
                self._replayed = Replayed(version, load_model(self._store, version), version.log)
            self._replay(self._replayed)
            yield self._replayed

    def _replay(self, replayed: Replayed) -> None:
        position = self._catalog.state().log
        if position == replayed.log:
            return
        known = set(replayed.model.words)
        with self._catalog.reading() as connection:
            for batch in batched(pictures.logged_since(connection, replayed.log, position)):
                entries = pictures.load(connection, batch).values()
                stored = features.load(
                    connection, replayed.version.encoder, (entry.content_hash for entry in entries)
                )
                for entry in entries:
                    if entry.people_labels and entry.content_hash in stored:
                        replayed.model.teach(example_of(entry, stored[entry.content_hash], known))
                    else:
                        replayed.model.forget(entry.key)
        replayed.log = position


def load_model(store: Store, version: ModelVersion) -> "Model":
    from annotator.model.model import Model

    folder = store.local_copy(model_key(version.name))
    try:
        return Model.load(folder)
    except ThemetagError as error:
        raise ThemetagError(f"{error} (`themetag learn` trains the library a new model)") from error


def example_of(entry: Entry, vector: Floats, common: Collection[str]) -> Example:
    """Of a caption's words only the `common` ones teach: most of the rest describe nothing to be seen."""
    people_labels = entry.people_labels
    words = people_labels.keywords + tuple(word for word in people_labels.caption_words if word in common)
    return Example(
        entry.key, vector, words, people_labels.removed, people_labels.keyworded, people_labels.context
    )
