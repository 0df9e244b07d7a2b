"""What people have said since training. It lies over a snapshot, which never changes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from annotator.arrays import Floats, Ints
from annotator.examples import Example
from annotator.feedback.groups import origins_of
from annotator.feedback.listed import TYPICAL, ListedWords
from annotator.feedback.propagation import Prior, Propagation, Source, Verdict, likeness
from annotator.feedback.prototypes import Prototypes, RegionSource
from annotator.feedback.visibility import Background, evenly
from annotator.methods.registry import find_method
from annotator.model.snapshot import Snapshot
from annotator.model.spread import Weights
from annotator.sparse.space import Space
from annotator.sparse.tables import row_words
from annotator.words.identity import WordIdentity
from annotator.words.label_index import LabelIndex
from annotator.words.namesakes import Namesakes

NEAREST = 16
NEGLIGIBLE = 0.02
"""Keywords that propagation would weigh less than this are left to the scorer."""


class Overlay:
    """Its state depends only on what people say now, and not on what they said and took back."""

    def __init__(
        self, snapshot: Snapshot, identity: WordIdentity, regions: RegionSource | None = None
    ) -> None:
        self._snapshot, self._identity, self._regions = snapshot, identity, regions
        self.rows = {key: row for row, key in enumerate(snapshot.keys)}
        self.label_index = LabelIndex(snapshot.words, identity, snapshot.namesakes)
        """The snapshot's words, and then those taught since."""
        self.present = np.ones(len(snapshot.keys), bool)
        """For each dictionary picture: false once it is forgotten."""
        self.labels: csr_array | None = snapshot.labels
        """The snapshot's labels, less those that people have taken back. Copied at the first change."""
        self._set_background(snapshot.background, self.rows)

        self._chosen = [identity.spreads(word) for word in snapshot.words]
        self._visible = np.array(
            [
                odds if on is None else (2 * on - 1) * np.inf
                for odds, on in zip(snapshot.log_odds, self._chosen, strict=True)
            ]
        )
        self._propagated = expit(self._visible) * snapshot.propagated >= NEGLIGIBLE
        self._trained_spellings = frozenset(snapshot.pictures.typed)
        self._namesakes = None
        if snapshot.fallback and identity.closed is None:
            self._namesakes = Namesakes(snapshot.fallback.zero_shot, identity)
        self._said: dict[str, Example] = {}
        self._holders: dict[str, set[str]] = defaultdict(set)
        """For each spelling, the keys of the pictures in `_said` that have it."""
        self._unsettled: set[str] = set()
        self._naming: tuple[list[str], Weights] | None = None
        for row in snapshot.rows_to_propagate(self.label_index, self._propagated):
            self.teach(snapshot.pictures.example(row))

    @property
    def words(self) -> list[str]:
        """The label index's words, in people's commonest spellings."""
        return self._settled()[0]

    @property
    def weights(self) -> Weights:
        return self._settled()[1]

    @property
    def has_words_to_spread(self) -> bool:
        return bool(self._said)

    def teach(self, example: Example) -> None:
        """Take what a person now says of a picture in place of all that was said of it before."""
        self._unsay(example.key)
        self._said[example.key] = example
        for word in example.words:
            self._holders[word].add(example.key)
        self._unsettled.update(example.words)
        self._propagate(example)

    def forget(self, key: str) -> None:
        self._unsay(key)
        self.propagation.drop(key)
        if key in self.rows:
            self.present[self.rows[key]] = False

    def measure_against(self, sample: Sequence[Example]) -> None:
        """Take the ordinary pictures, and the space in which words spread, from this sample."""
        features = np.array([example.features for example in sample], np.float32)
        space = Space.fit(features, find_method(self._snapshot.method).whitening)
        background = Background(space, space.place(features), origins_of(sample), placed=True)
        self._set_background(background, {example.key: row for row, example in enumerate(sample)})
        for example in self._said.values():
            self._propagate(example)

    @contextmanager
    def without(self, keys: Iterable[str]) -> Iterator[None]:
        """For the time being, these pictures spread nothing."""
        self._settled()
        examples = [self._said[key] for key in keys if key in self._said]
        for example in examples:
            self.propagation.drop(example.key)
        yield
        for example in examples:
            self._propagate(example)

    def correct(
        self,
        probabilities: Floats,
        pictures: Floats,
        keys: Sequence[str | None],
        regions: Sequence[Ints | None],
    ) -> Floats:
        """The snapshot's probabilities for placed pictures after the corrections, with those of the words
        taught since. No row depends on the others."""
        every_word = np.zeros((len(probabilities), len(self.words)), np.float32)
        every_word[:, : probabilities.shape[1]] = probabilities
        self.propagation.adjust(every_word, self._in_background(pictures), keys, regions)
        return every_word

    def pictures_of(self, word: int, picture: Floats) -> dict[str, float]:
        """People's pictures of a word, with their similarity to this one."""
        found = self.propagation.examples_of(word, self._in_background(picture[None])[0])
        if len(rows := _rows_with(self.labels, word)):
            rows = self._snapshot.dictionary.nearest_of(rows[self.present[rows]], picture, NEAREST)
            weights = likeness(self._snapshot.dictionary.atoms[rows] @ picture).tolist()
            found |= dict(zip((self._snapshot.keys[row] for row in rows), weights, strict=True))
        return found

    def _set_background(self, background: Background, rows: Mapping[str, int]) -> None:
        self._background, fallback = background, self._snapshot.fallback
        listed = ListedWords(fallback, background) if fallback else None
        prototypes = Prototypes(self._regions, list(rows))
        self.propagation = Propagation(background, rows, self._prior, prototypes, listed)

    def _in_background(self, pictures: Floats) -> Floats:
        """From the dictionary's space to the background's. One by one, so that rounding ignores the batch."""
        old, new = self._snapshot.dictionary.space, self._background.space
        if new is old:
            return pictures
        return np.array([new.place(old.unplace(picture[None]))[0] for picture in pictures])

    def _labelled(self, word: int) -> dict[str, Floats]:
        snapshot, rows = self._snapshot, _rows_with(self._snapshot.labels, word)
        rows = rows[evenly(len(rows), TYPICAL)]
        pictures = self._in_background(snapshot.dictionary.atoms[rows])
        return {snapshot.keys[row]: picture for row, picture in zip(rows, pictures, strict=True)}

    def _unsay(self, key: str) -> None:
        self._naming = None
        if example := self._said.pop(key, None):
            for word in example.words:
                self._holders[word].discard(key)
            self._unsettled.update(example.words)

    def _propagate(self, example: Example) -> None:
        index, snapshot, row = self.label_index, self._snapshot, self.rows.get(example.key)
        for word in example.words:
            index.learn(word)
        trained: set[int] = set()
        if row is not None:
            # Without any word, a keyworded picture would speak against them all.
            self.present[row] = bool(example.words or example.rejected) or row >= snapshot.pictures.keyworded
            self._keep_labels(row, {number for word in example.words for number in index.implied(word)})
            trained = {number for word in snapshot.pictures.keywords(row) for number in index.implied(word)}

        verdicts: dict[int, Verdict] = {}
        for number in (number for word in example.keywords for number in index.implied(word)):
            if number not in trained:
                verdicts[number] = Verdict(Source.KEYWORD)
            elif number < len(self._propagated) and self._propagated[number]:
                verdicts[number] = Verdict(Source.TRAINED)
        for word in example.taught_words:
            verdicts |= dict.fromkeys(index.implied(word), Verdict(Source.TAUGHT, example.steps.get(word, 0)))
        for number in snapshot.learned.non_visual.tolist() if snapshot.learned else ():
            verdicts.pop(number, None)
        for word in example.rejected:
            verdicts |= dict.fromkeys(
                index.numbers([word]), Verdict(Source.REMOVED, example.steps.get(word, 0))
            )

        origin = origins_of([example])[0] if row is None else snapshot.background.origins[row]
        picture = self._background.space.place(example.features[None])[0]
        self.propagation.set(example.key, picture, origin, verdicts)

    def _keep_labels(self, row: int, words: set[int]) -> None:
        """A keyworded picture has those of its labels that are among `words`."""
        original, labels = self._snapshot.labels, self.labels
        if original is None or labels is None or row >= labels.shape[0]:
            return
        kept = [word for word in row_words(original, row) if word in words]
        if kept != row_words(labels, row):
            start, end = labels.indptr[row : row + 2]
            indices = np.concatenate([labels.indices[:start], kept, labels.indices[end:]]).astype(np.int32)
            starts = labels.indptr.copy()
            starts[row + 1 :] += len(kept) - (end - start)
            self.labels = csr_array((np.ones(len(indices), np.float32), indices, starts), labels.shape)

    def _prior(self, word: int) -> Prior:
        snapshot, name = self._snapshot, self.label_index.words[word]
        if word >= len(snapshot.words):
            return Prior(name, 0.0, 1.0, self._identity.spreads(name))
        judged = float(snapshot.log_odds[word]), float(snapshot.propagated[word])
        return Prior(name, *judged, self._chosen[word], lambda: self._labelled(word))

    def _settled(self) -> tuple[list[str], Weights]:
        if self._naming is None:
            self._find_namesakes()
            snapshot, words = self._snapshot, list(self.label_index.words)
            by_meaning = snapshot.by_meaning.copy()
            spellings = Counter({word: len(keys) for word, keys in sorted(self._holders.items()) if keys})
            scored = snapshot.labels.shape[1] if snapshot.labels is not None else 0
            for word, _ in reversed(spellings.most_common()):
                if (number := self.label_index.number(word)) is not None and number >= scored:
                    words[number] = self._identity.name(word)
                    by_meaning[number : number + 1] = 1
            self._naming = words, Weights(snapshot.trained_weights(self._visible), by_meaning)
        return self._naming

    def _find_namesakes(self) -> None:
        """Among the spellings that are new since the training."""
        index, unsettled, self._unsettled = self.label_index, self._unsettled - self._trained_spellings, set()
        if self._namesakes is None:
            return
        for word in filter(self._namesakes.may_be, unsettled):
            features = [self._said[key].features for key in sorted(self._holders[word])]
            if self._namesakes.is_one(word, features) != (word in index.namesakes):
                index.namesakes ^= {word}
                for example in self._said.values():
                    if word in example.words or word in example.rejected:
                        self._propagate(example)


def _rows_with(labels: csr_array | None, word: int) -> Ints:
    if labels is None:
        return np.empty(0, np.int64)
    return np.searchsorted(labels.indptr, np.flatnonzero(labels.indices == word), "right") - 1
