"""The library's model as it stands: the version, with the log of later corrections replayed."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from operator import attrgetter
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.words.word_list import WordList
from indexer.catalog import features, pictures, word_lists
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.catalog.versions import RESTORED, ModelVersion
from indexer.store import regions
from indexer.store.keys import model_key
from indexer.store.local import Store

if TYPE_CHECKING:
    from annotator.feedback.prototypes import RegionSource
    from annotator.model.batch import Annotated
    from annotator.model.model import Model

SAMPLE = 1024
"""Pictures that stand for a library that is no longer like its model's."""
STEPS = 16
"""It is looked at again whenever it has grown by one part in so many."""
FEWEST_NEW = 16
"""Fewer new pictures say nothing of their kind."""


@dataclass
class Replayed:
    version: ModelVersion
    model: "Model"
    log: int
    word_list: WordList
    next_look: int = 0
    """The count of encodings at which the library is next looked at."""

    def annotate(
        self, entries: Iterable[Entry], vectors: Mapping[str, Floats], regions: Mapping[str, Ints]
    ) -> dict[int, "Annotated"]:
        """By number, for those whose content hash is among the `vectors`."""
        from annotator.model.batch import Annotated, EncodedPicture

        def encoded(entry: Entry) -> EncodedPicture:
            said, content = entry.people_labels, entry.content_hash
            earlier = None
            if entry.scores and entry.base == self.version.number:
                earlier = Annotated(entry.annotation, entry.scores)
            return EncodedPicture(
                vectors[content], entry.key, said.words, said.removed, regions.get(content), earlier=earlier
            )

        known = {entry.number: encoded(entry) for entry in entries if entry.content_hash in vectors}
        return dict(zip(known, self.model.annotate_all([*known.values()]), strict=True))


class LiveModel:
    """Loaded once and kept warm. It follows a new version and a new word list by itself."""

    def __init__(self, catalog: Catalog, store: Store) -> None:
        self._catalog, self._store = catalog, store
        self._lock = threading.Lock()
        self._replayed: Replayed | None = None

    @contextmanager
    def current(self, version: ModelVersion) -> Iterator[Replayed]:
        """Replaying changes the model in place, so one thread has it at a time."""
        with self._lock:
            with self._catalog.reading() as connection:
                words = word_lists.rules(connection).identity.word_list
            if self._replayed is None or self._replayed.version.number < version.number:
                model = load_model(self._store, version, words, partial(self._regions, version.encoder))
                self._replayed = Replayed(version, model, version.log, words)
            elif (last := self._replayed).word_list is not words and last.word_list != words:
                self._replayed = Replayed(last.version, last.model.under(words), last.version.log, words)
            self._replay(self._replayed)
            if self._replayed.model.has_words_to_spread:
                self._follow_growth(self._replayed)
            yield self._replayed

    def _regions(self, encoder: str, keys: Sequence[str]) -> dict[str, Ints]:
        with self._catalog.reading() as connection:
            entries = pictures.having(connection, "key", keys)
        stored = regions.load(self._store, encoder, (entry.content_hash for entry in entries))
        return {entry.key: stored[entry.content_hash] for entry in entries if entry.content_hash in stored}

    def _follow_growth(self, replayed: Replayed) -> None:
        """People's words spread by what is ordinary in the library, and a training may be long in coming."""
        state = self._catalog.state()
        if (encoded := state.encoded) < replayed.next_look:
            return
        size = min(encoded, state.done + state.queued)  # Counting the read ones would scan the catalog.
        if self._has_changed(replayed, size, encoded) and (sample := self._sample(replayed.version, 0)):
            replayed.model.measure_against(sample)
        replayed.next_look = encoded + size // STEPS + 1

    def _has_changed(self, replayed: Replayed, size: int, encoded: int) -> bool:
        """Whether the library has outgrown the model, or taken in a run of pictures of another kind."""
        version, seen = replayed.version, len(replayed.model.snapshot.keys)
        # After an undo, growth is counted from a larger library than the model has seen.
        if size >= version.outgrown_at or (version.request == RESTORED and seen < min(SAMPLE, size * 2 / 3)):
            return True
        growth = size - version.done_seen
        if (runs := growth // max(size // STEPS, FEWEST_NEW)) < 1:
            return False
        new = np.array([example.features for example in self._sample(version, encoded - growth)])
        return any(map(replayed.model.confuses, np.array_split(new, runs)))

    def _sample(self, version: ModelVersion, after: int) -> list[Example]:
        """Drawn from the pictures that were encoded after so many others, and in that order."""
        with self._catalog.reading() as connection:
            later = pictures.IS_READ, pictures.table.c.encoded > after
            entries = pictures.where(connection, *later, order="content_hash", limit=SAMPLE)
            stored = features.load(connection, version.encoder, (entry.content_hash for entry in entries))
        entries.sort(key=attrgetter("encoded"))
        return [example_of(e, stored[e.content_hash], ()) for e in entries if e.content_hash in stored]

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
                    if entry.forgotten or entry.content_hash not in stored:
                        replayed.model.forget(entry.key)
                    else:
                        example = example_of(entry, stored[entry.content_hash], known)
                        replayed.model.teach(
                            replace(example, steps=_steps_since(entry, replayed.version.log))
                        )
        replayed.log = position


def load_model(
    store: Store,
    version: ModelVersion,
    word_list: WordList | None = None,
    regions: "RegionSource | None" = None,
) -> "Model":
    from annotator.model.model import Model

    folder = store.local_copy(model_key(version.name))
    try:
        return Model.load(folder, word_list, regions)
    except ThemetagError as error:
        raise ThemetagError(f"{error} (`themetag learn` trains the library a new model)") from error


def example_of(entry: Entry, vector: Floats, common: Collection[str]) -> Example:
    """Of a caption's words only the `common` ones teach: most of the rest describe nothing to be seen."""
    people_labels = entry.people_labels
    words = people_labels.keywords + tuple(word for word in people_labels.caption_words if word in common)
    identity = entry.rules.identity
    return Example(
        entry.key,
        vector,
        words,
        people_labels.removed,
        people_labels.keyworded,
        people_labels.context,
        taught=identity.other_than(words, identity.other_than(words, entry.corrections.added)),
        taken=datetime.fromisoformat(entry.facts.shot) if entry.facts.shot else None,
        folder="" if entry.upload else PurePath(entry.path).parent.as_posix(),
    )


def _steps_since(entry: Entry, position: int) -> dict[str, int]:
    steps = (entry.steps or {}).items()
    return {entry.rules.identity.respelled(word): step for word, step in steps if step > position}
