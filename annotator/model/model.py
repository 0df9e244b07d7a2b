"""A model: features in, tags and themes out. It is a snapshot with an overlay of corrections."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from threading import RLock

import numpy as np
from threadpoolctl import ThreadpoolController

from annotator.annotation import SEARCHABLE, Annotation, Evidence, Witness
from annotator.arrays import Floats, Ints
from annotator.examples import Example
from annotator.methods.protocol import Given
from annotator.methods.registry import find_method
from annotator.model import pipeline, serialization
from annotator.model.overlay import Overlay
from annotator.model.scores import Scores
from annotator.model.snapshot import Snapshot
from annotator.model.theme_weights import picture_themes, themes_among
from annotator.sparse.dictionary import Query

WITNESSES = 5
TAUGHT_LIFT = 1.5
"""A score that corrections multiply by more than this is put down to them."""

# One picture's matrices are small: more threads would only take cores from the encoder.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


class Model:
    """Thread-safe."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.method, self.encoder, self.vocabulary = snapshot.method, snapshot.encoder, snapshot.vocabulary
        self.themes, self.report = snapshot.themes, snapshot.report
        self.words_a_picture = find_method(snapshot.method).words_a_picture
        self._overlay = Overlay(snapshot)
        self._label_index, self._rows = self._overlay.label_index, self._overlay.rows
        self._lock = RLock()

    @classmethod
    def load(cls, folder: Path | str) -> "Model":
        return cls(serialization.read(Path(folder)))

    def save(self, folder: Path | str) -> None:
        """Write the snapshot. What was taught since is not part of it."""
        serialization.write(self.snapshot, Path(folder))

    @property
    def words(self) -> Sequence[str]:
        return self._label_index.words

    def examples(self) -> Iterator[Example]:
        """People's pictures as they were at training, but for those forgotten since."""
        present = self._overlay.present
        return (example for row, example in enumerate(self.snapshot.pictures) if present[row])

    def annotate(
        self,
        features: Floats,
        key: str | None = None,
        given: Collection[str] = (),
        rejected: Collection[str] = (),
        regions: Ints | None = None,
    ) -> Annotation:
        """The tags that are worth keeping, but for those that a person has given or rejected."""
        scores = self.score(features, key, given, rejected, regions=regions)
        return Annotation(scores.at_least(SEARCHABLE), scores.themes)

    @one_thread
    def score(
        self,
        features: Floats,
        key: str | None = None,
        given: Collection[str] = (),
        rejected: Collection[str] = (),
        given_theme: str | None = None,
        regions: Ints | None = None,
    ) -> Scores:
        """The picture named by `key` is left out of the dictionary, and does not learn from itself."""
        with self._lock:
            query, words = self._encode(features, key, regions), self._label_index.numbers(given)
            known = (
                Given(words, self.snapshot.members(given_theme, query.present))
                if given_theme
                else Given(words)
            )
            probabilities = pipeline.probabilities(self.snapshot, self._overlay, query, key, known)
            refused = self._label_index.numbers(rejected)
            offered = np.delete(np.arange(len(probabilities)), words + refused)
        themes = picture_themes(self.snapshot, query, probabilities, known, refused, given_theme)
        return Scores(self.words, probabilities, self.snapshot.ranking.ranks(probabilities), offered, themes)

    @one_thread
    def explain(
        self, features: Floats, words: Sequence[str], key: str | None = None, regions: Ints | None = None
    ) -> list[Evidence]:
        """For each word, the pictures behind whichever part of the model did most for its score."""
        with self._lock:
            query = self._encode(features, key, regions)
            before = self.snapshot.fuse(query, self._overlay.labels)
            after = self._overlay.correct(before, query, key)
            witnesses = self.snapshot.witnesses(query, self._overlay.labels)
            evidence = []
            for word in words:
                number, weights = self._label_index.number(word), {}
                if number is not None:
                    taught = number >= len(before) or after[number] > TAUGHT_LIFT * before[number]
                    weights = (
                        self._overlay.propagation.examples_of(number, query.picture)
                        if taught
                        else witnesses[number]
                    )
                evidence.append(self._evidence(word, Counter({k: w for k, w in weights.items() if k != key})))
            return evidence

    def presence(self, word: str, features: Floats, regions: Ints) -> Floats | None:
        """How much of each of a picture's regions the word has. None for a word that no region can show."""
        with self._lock:
            number = self._label_index.number(word)
        return None if number is None else self.snapshot.presence(number, features, regions)

    def teach(self, example: Example) -> None:
        """Take what a person now says of a picture in place of all that was said of it before."""
        with self._lock:
            self._overlay.teach(example)

    def forget(self, key: str) -> None:
        with self._lock:
            self._overlay.forget(key)

    def non_visual_corrections(self) -> tuple[str, ...]:
        """Words of corrections that cannot be seen in pixels, and that the model has no other way to give."""
        with self._lock:
            zero_shot = self.snapshot.fallback.columns if self.snapshot.fallback else ()
            trained = np.flatnonzero(~self.snapshot.learned.one_sided) if self.snapshot.learned else ()
            words = self._overlay.propagation.non_visual()
            return tuple(self.words[w] for w in words if w not in zero_shot and w not in trained)

    def _encode(self, features: Floats, key: str | None, regions: Ints | None) -> Query:
        overlay, rows = self._overlay, np.asarray(features, np.float32)[None]
        return next(
            pipeline.encode(
                self.snapshot.dictionary,
                overlay.labels,
                rows,
                [key in self._rows],
                overlay.present,
                [regions],
            )
        )

    def _evidence(self, word: str, weights: Counter[str]) -> Evidence:
        strongest = weights.most_common(WITNESSES)
        total = sum(weight for _, weight in strongest)
        pictures = tuple(Witness(key, round(weight / total, 4)) for key, weight in strongest)
        rows = {
            self._rows[each.key]: each.weight for each in pictures if each.key in self._rows and each.weight
        }
        return Evidence(word, pictures, themes_among(self.snapshot, rows))
