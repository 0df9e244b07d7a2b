"""A model: features in, tags and themes out. It is a snapshot with an overlay of corrections."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from threading import RLock

import numpy as np
from threadpoolctl import ThreadpoolController

from annotator.annotation import SHOWN, Annotation, Evidence, Witness
from annotator.arrays import Floats, Ints
from annotator.examples import Example
from annotator.feedback.prototypes import RegionSource
from annotator.methods.registry import find_method
from annotator.model import pipeline, serialization
from annotator.model.batch import Annotated, Batch, EncodedPicture
from annotator.model.overlay import Overlay
from annotator.model.scores import Scores
from annotator.model.snapshot import Snapshot
from annotator.model.spread import NON_VISUAL
from annotator.model.stored_scores import digest
from annotator.model.theme_weights import themes_among
from annotator.words.identity import WordIdentity
from annotator.words.word_list import WordList

WITNESSES = 5
TAUGHT_LIFT = 1.5
"""A score that corrections multiply by more than this is put down to them."""
ALIKE = 0.1
"""A mean cosine between pictures. On Flickr8k's training rows it is under 0.01 for the kinds that a model has
seen, and 0.16 to 0.38 for those that it has not."""

# One picture's matrices are small: more threads would only take cores from the encoder.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


class Model:
    """Thread-safe."""

    def __init__(
        self, snapshot: Snapshot, word_list: WordList | None = None, regions: RegionSource | None = None
    ) -> None:
        """`word_list` is the owner's, if it has changed since the training. With the `regions` of its
        pictures, small things can be taught."""
        self.snapshot, self._regions = snapshot, regions
        self.method, self.encoder, self.vocabulary = snapshot.method, snapshot.encoder, snapshot.vocabulary
        self.themes, self.report = snapshot.themes, snapshot.report
        self.words_a_picture = find_method(snapshot.method).words_a_picture
        identity = snapshot.identity if word_list is None else WordIdentity(snapshot.vocabulary, word_list)
        self._overlay = Overlay(snapshot, identity, regions)
        self._label_index, self._rows = self._overlay.label_index, self._overlay.rows
        self._lock = RLock()
        self._digested: tuple[object, bytes] = None, b""

    @classmethod
    def load(
        cls, folder: Path | str, word_list: WordList | None = None, regions: RegionSource | None = None
    ) -> "Model":
        return cls(serialization.read(Path(folder)), word_list, regions)

    def under(self, word_list: WordList) -> "Model":
        """The same snapshot with another word list, and without what was taught since."""
        return Model(self.snapshot, word_list, self._regions)

    def save(self, folder: Path | str) -> None:
        """Write the snapshot. What was taught since is not part of it."""
        serialization.write(self.snapshot, Path(folder))

    @property
    def words(self) -> Sequence[str]:
        with self._lock:
            return self._overlay.words

    @property
    def words_on_offer(self) -> list[str]:
        """Without the built-in words of a model that keeps to people's own."""
        with self._lock:
            weights = self._overlay.weights
            withheld = np.flatnonzero(weights.zero_shot + weights.trained == 0)
            return np.delete(np.array(self._overlay.words, object), withheld).tolist()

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
        return self.annotate_all([EncodedPicture(features, key, given, rejected, regions)])[0].annotation

    @one_thread
    def annotate_all(self, pictures: Sequence[EncodedPicture]) -> list[Annotated]:
        with self._lock:
            return (
                Batch(self.snapshot, self._overlay, pictures).annotated(*self._states()) if pictures else []
            )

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
        return self.score_all([EncodedPicture(features, key, given, rejected, regions, given_theme)])[0]

    @one_thread
    def score_all(self, pictures: Sequence[EncodedPicture]) -> list[Scores]:
        with self._lock:
            return Batch(self.snapshot, self._overlay, pictures).scores() if pictures else []

    @one_thread
    def explain(
        self, features: Floats, words: Sequence[str], key: str | None = None, regions: Ints | None = None
    ) -> list[Evidence]:
        """For each word, the pictures behind its score, or else the nearest of people's pictures of it."""
        with self._lock:
            [query] = Batch(
                self.snapshot, self._overlay, [EncodedPicture(features, key, regions=regions)]
            ).queries([0])
            fused = self.snapshot.fuse([query], self._overlay.labels, self._overlay.weights)
            before = fused[0]
            after = pipeline.corrected(self._overlay, fused, query.picture[None], [key], [regions])[0]
            witnesses = self.snapshot.witnesses(query, self._overlay.labels)
            evidence = []
            for word in words:
                number, weights = self._label_index.number(word), {}
                if number is not None:
                    taught = number >= len(before) or after[number] > TAUGHT_LIFT * before[number]
                    if taught or not (weights := {k: w for k, w in witnesses[number].items() if k != key}):
                        weights = self._overlay.pictures_of(number, query.picture)
                evidence.append(self._evidence(word, Counter({k: w for k, w in weights.items() if k != key})))
            return evidence

    def presence(self, word: str, features: Floats, regions: Ints) -> Floats | None:
        """How much of each of a picture's regions the word has. None for a word that no region can show."""
        with self._lock:
            if (number := self._label_index.number(word)) is None:
                return None
            by_meaning = self.snapshot.presence(number, features, regions)
            return self._overlay.propagation.presence(number, regions) if by_meaning is None else by_meaning

    def teach(self, example: Example) -> None:
        """Take what a person now says of a picture in place of all that was said of it before."""
        with self._lock:
            self._overlay.teach(example)

    def forget(self, key: str) -> None:
        with self._lock:
            self._overlay.forget(key)

    @property
    def has_words_to_spread(self) -> bool:
        return self._overlay.has_words_to_spread

    def confuses(self, features: Floats) -> bool:
        """Whether these pictures look alike to the snapshot as a whole, as those of an unseen kind do."""
        if (count := len(features)) < 2:
            return False
        total = self.snapshot.dictionary.space.place(features).sum(axis=0)
        return bool(total @ total - count > ALIKE * count * (count - 1))

    def measure_against(self, sample: Sequence[Example]) -> None:
        """Spread people's words by what is ordinary in this random sample of a library, and no longer by the
        pictures of the training. Against too few, or those of another kind, all pictures look alike."""
        with self._lock:
            self._overlay.measure_against(sample)

    def unspread(self, non_visual: Ints) -> tuple[str, ...]:
        """The words that people have used and that it gives to no picture: those of the keywords in
        `non_visual` that nobody has taught since, and those of corrections that cannot be seen."""
        with self._lock:
            words, fallback = self._overlay.words, self.snapshot.fallback
            log_odds = dict.fromkeys(non_visual.tolist(), -np.inf) | self._overlay.propagation.log_odds()
            given = {*np.flatnonzero(self._overlay.weights.trained >= SHOWN).tolist()} - {
                *non_visual.tolist()
            }
            given.update(fallback.columns.tolist() if fallback else ())
            return tuple(
                words[w] for w, odds in sorted(log_odds.items()) if odds < NON_VISUAL and w not in given
            )

    def _states(self) -> tuple[bytes, bytes]:
        """Digests of all that corrections change in fusion, and in the dictionary pictures that vote on
        themes. The labels may be many, and seldom change. With none, fusion uses no dictionary picture."""
        overlay, weights = self._overlay, self._overlay.weights
        if (labels := overlay.labels) is not None and labels is not self._digested[0]:
            self._digested = labels, digest(labels.indptr.astype(np.int64), labels.indices.astype(np.int32))
        present = digest(np.packbits(overlay.present))
        learned = b"" if labels is None else self._digested[1] + present
        return digest(learned, weights.trained, weights.zero_shot), present

    def _evidence(self, word: str, weights: Counter[str]) -> Evidence:
        strongest = weights.most_common(WITNESSES)
        total = sum(weight for _, weight in strongest)
        pictures = tuple(Witness(key, round(weight / total, 4)) for key, weight in strongest)
        rows = {
            self._rows[each.key]: each.weight for each in pictures if each.key in self._rows and each.weight
        }
        return Evidence(word, pictures, themes_among(self.snapshot, rows))
