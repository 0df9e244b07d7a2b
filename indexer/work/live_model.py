"""The library's model as it stands: the base, with the log of later corrections replayed."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from annotator.arrays import Floats
from annotator.errors import ThemetagError
from annotator.examples import Example
from indexer.catalog import features, pictures
from indexer.catalog.bases import Base
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.parts import Parts
from indexer.store.keys import model_key

if TYPE_CHECKING:
    from annotator.model.model import Model


@dataclass
class Replayed:
    base: Base
    model: "Model"
    log: int


class LiveModel:
    """Loaded once and kept warm. It follows a new base by itself."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._lock = threading.Lock()
        self._replayed: Replayed | None = None

    @contextmanager
    def current(self, base: Base) -> Iterator[Replayed]:
        """Replaying changes the model in place, so one thread has it at a time."""
        with self._lock:
            if self._replayed is None or self._replayed.base.number < base.number:
                self._replayed = Replayed(base, load_model(self._parts, base), base.log)
            self._replay(self._replayed)
            yield self._replayed

    def _replay(self, replayed: Replayed) -> None:
        position = self._parts.catalog.state().log
        if position == replayed.log:
            return
        known = set(replayed.model.words)
        with self._parts.catalog.reading() as connection:
            for batch in batched(pictures.logged_since(connection, replayed.log, position)):
                entries = pictures.load(connection, batch).values()
                stored = features.load(
                    connection, replayed.base.encoder, (entry.content for entry in entries)
                )
                for entry in entries:
                    if entry.said and entry.content in stored:
                        replayed.model.teach(example_of(entry, stored[entry.content], known))
                    else:
                        replayed.model.forget(entry.key)
        replayed.log = position


def load_model(parts: Parts, base: Base) -> "Model":
    from annotator.model.model import Model

    folder = parts.store.local_copy(model_key(base.name))
    try:
        return Model.load(folder)
    except ThemetagError as error:
        raise ThemetagError(f"{error} (`themetag learn` trains the library a new model)") from error


def example_of(entry: Entry, vector: Floats, common: Collection[str]) -> Example:
    """Of a caption's words only the `common` ones teach: most of the rest describe nothing to be seen."""
    said = entry.said
    words = said.keywords + tuple(word for word in said.caption_words if word in common)
    return Example(entry.key, vector, words, said.removed, said.keyworded, said.context)
