"""A model: features in, tags and themes out. It is a snapshot, plus what it was taught since."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from threading import RLock

import numpy as np
from threadpoolctl import ThreadpoolController

from annotator.annotation import SEARCHABLE, Annotation, Evidence, ThemeWeight, Witness
from annotator.arrays import Floats, Ints
from annotator.evaluation import held_out_quality
from annotator.examples import Example
from annotator.feedback.propagation import Propagation
from annotator.methods.protocol import Given
from annotator.methods.registry import find_method
from annotator.model import serialization
from annotator.model.scores import Scores
from annotator.model.snapshot import Snapshot
from annotator.model.training_set import LabelIndex
from annotator.report import Quality
from annotator.sparse.dictionary import Query

WITNESSES = 5
LEAST_THEME_WEIGHT = 0.08

# One picture's matrices are small: more threads would only take cores from the encoder.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


class Model:
    """Thread-safe."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.method, self.encoder, self.vocabulary = snapshot.method, snapshot.encoder, snapshot.vocabulary
        self.themes, self.report = snapshot.themes, snapshot.report
        self.words_a_picture = find_method(snapshot.method).words_a_picture
        self._label_index = LabelIndex(snapshot.words, snapshot.vocabulary)
        self._rows = {key: row for row, key in enumerate(snapshot.keys)}
        self._lessons = Propagation(snapshot.dictionary.atoms, snapshot.keys)
        self._lock = RLock()
        for row in snapshot.rows_with_lessons():
            self.teach(snapshot.pictures.example(row))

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
        present = self.snapshot.dictionary.present
        return (example for row, example in enumerate(self.snapshot.pictures) if present[row])

    def annotate(
        self,
        features: Floats,
        key: str | None = None,
        given: Collection[str] = (),
        rejected: Collection[str] = (),
    ) -> Annotation:
        """The tags that are worth keeping, but for those that a person has given or rejected."""
        scores = self.score(features, key, given, rejected)
        return Annotation(scores.at_least(SEARCHABLE), scores.themes)

    @one_thread
    def score(
        self,
        features: Floats,
        key: str | None = None,
        given: Collection[str] = (),
        rejected: Collection[str] = (),
        given_theme: str | None = None,
    ) -> Scores:
        """The picture named by `key` is left out of the dictionary, and does not learn from itself."""
        with self._lock:
            query, words = self._look(features, key), self._label_index.numbers(given)
            known = Given(words, self.snapshot.members(given_theme)) if given_theme else Given(words)
            probabilities = self._taught(self.snapshot.probabilities(query, known), query, key)
            offered = np.delete(np.arange(len(probabilities)), words + self._label_index.numbers(rejected))
        code = self.snapshot.dictionary.code_within(query, known.rows) if given_theme else query.code
        themes = self._themes(*self.snapshot.dictionary.contributions(query, code, with_own=not given_theme))
        return Scores(self.words, probabilities, self.snapshot.ranking.ranks(probabilities), offered, themes)

    @one_thread
    def explain(self, features: Floats, words: Sequence[str], key: str | None = None) -> list[Evidence]:
        """For each word, the pictures behind whichever part of the model did most for its score."""
        with self._lock:
            query = self._look(features, key)
            before = self.snapshot.probabilities(query)
            after = self._taught(before, query, key)
            witnesses = self.snapshot.witnesses(query)
            evidence = []
            for word in words:
                number, weights = self._label_index.number(word), {}
                if number is not None:
                    taught = number >= len(before) or after[number] > 1.5 * before[number]
                    weights = self._lessons.teachers(number, query.picture) if taught else witnesses[number]
                evidence.append(self._evidence(word, Counter({k: w for k, w in weights.items() if k != key})))
            return evidence

    def teach(self, example: Example) -> None:
        """Take what a person now says of a picture in place of all that was said of it before."""
        with self._lock:
            for word in example.words:
                self._label_index.learn(word)
            words = {number for word in example.words for number in self._label_index.implied(word)}
            if example.key in self._rows:
                self.snapshot.dictionary.present[self._rows[example.key]] = True
            learned = self.snapshot.learned
            if learned:
                words -= self.snapshot.keep_labels(self._rows.get(example.key), words)
                words -= set(learned.non_visual.tolist())
            picture = self.snapshot.dictionary.space.place(example.features[None])[0]
            self._lessons.set(example.key, picture, words, self._label_index.numbers(example.rejected))

    def forget(self, key: str) -> None:
        with self._lock:
            self._lessons.drop(key)
            if key in self._rows:
                self.snapshot.dictionary.present[self._rows[key]] = False

    def unseen_lessons(self) -> tuple[str, ...]:
        """Words of corrections that cannot be seen in pixels, and that the model has no other way to give."""
        with self._lock:
            meant = self.snapshot.fallback.columns if self.snapshot.fallback else ()
            trained = np.flatnonzero(~self.snapshot.learned.one_sided) if self.snapshot.learned else ()
            return tuple(
                self.words[w] for w in self._lessons.non_visual() if w not in meant and w not in trained
            )

    def held_out(self, examples: Sequence[Example]) -> Quality | None:
        """The snapshot's quality on the keyworded examples, each judged as if it had not been trained on."""
        return held_out_quality(self.snapshot, examples)

    def _look(self, features: Floats, key: str | None) -> Query:
        return self.snapshot.dictionary.look(np.asarray(features, np.float32)[None], [key in self._rows])[0]

    def _taught(self, probabilities: Floats, query: Query, key: str | None) -> Floats:
        every_word = np.zeros(len(self.words), np.float32)
        every_word[: len(probabilities)] = probabilities
        return self._lessons.adjust(every_word, query.picture, key)

    def _themes(self, rows: Ints, weights: Floats) -> tuple[ThemeWeight, ...]:
        shares = self.snapshot.dictionary.theme_weights(rows, weights)
        shares = shares[:1] + [(theme, share) for theme, share in shares[1:] if share >= LEAST_THEME_WEIGHT]
        total = sum(share for _, share in shares)
        return tuple(
            ThemeWeight(self.themes[t].id, self.themes[t].label, round(s / total, 4)) for t, s in shares
        )

    def _evidence(self, word: str, weights: Counter[str]) -> Evidence:
        strongest = weights.most_common(WITNESSES)
        total = sum(weight for _, weight in strongest)
        pictures = tuple(Witness(key, round(weight / total, 4)) for key, weight in strongest)
        rows = {
            self._rows[each.key]: each.weight for each in pictures if each.key in self._rows and each.weight
        }
        return Evidence(word, pictures, self._themes(np.array([*rows], np.int64), np.array([*rows.values()])))
