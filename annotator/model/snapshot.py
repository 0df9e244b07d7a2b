"""A model's snapshot: what training makes, and a model's folder holds."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.arrays import Flags, Floats, Ints, unit
from annotator.errors import ThemetagError
from annotator.methods.protocol import NOTHING_GIVEN, Given, Scorer
from annotator.methods.ranking import Ranking
from annotator.model.scores import with_broader
from annotator.model.serialization import stored
from annotator.model.training_set import LabelIndex, TrainingSet, row_words
from annotator.report import Report
from annotator.sparse.dictionary import Dictionary, Query
from annotator.themes.naming import paths
from annotator.words.learnability import mute
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import ZeroShot


@stored
@dataclass(frozen=True)
class Learned:
    """What keyworded pictures taught. Its words are the model's first."""

    scorer: Scorer
    labels: csr_array
    """(keyworded pictures, words)"""
    non_visual: Ints
    """The words that cannot be seen in pixels."""
    one_sided: Flags
    """Words that too few keyworded pictures lack. The scorer would give them to every picture, so they spread
    as corrections do."""


@stored
@dataclass(frozen=True)
class ZeroShotFallback:
    """Words that are scored by their meaning alone, unless training makes them likelier still."""

    vocabulary: Vocabulary
    zero_shot: ZeroShot
    columns: Ints
    """For each of the zero-shot scorer's words, the model's word, or -1 where training has taken over."""


@stored
@dataclass(frozen=True)
class Snapshot:
    method: str
    encoder: str
    words: tuple[str, ...]
    vocabulary: Vocabulary | None
    """Set if the model is held to these words."""
    pictures: TrainingSet
    keys: tuple[str, ...]
    """The dictionary's pictures: people's, then the sample of untagged ones."""
    dictionary: Dictionary
    themes: tuple[Theme, ...]
    """In the order of the dictionary's theme numbers, and then the branches."""
    themes_issued: int
    learned: Learned | None
    fallback: ZeroShotFallback | None
    ranking: Ranking
    report: Report

    def probabilities(self, query: Query, given: Given = NOTHING_GIVEN) -> Floats:
        """One for each of `words`."""
        return np.maximum(self._learned(query, given), self._meant(query, given))

    def witnesses(self, query: Query) -> dict[int, dict[str, float]]:
        """For each word, the training pictures that speak for it, unless its meaning alone scores higher."""
        found: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        if self.learned:
            labels, trained = self.learned.labels, self._learned(query) >= self._meant(query)
            for row, weight in zip(
                *self.learned.scorer.witnesses(query, self.dictionary, labels), strict=True
            ):
                for word in row_words(labels, row) if row < labels.shape[0] and weight > 0 else ():
                    if trained[word]:
                        found[word][self.keys[row]] += float(weight)
        return found

    def members(self, theme: str) -> Ints:
        """The dictionary pictures in a theme, or beneath a branch."""
        beneath = [i for i, path in enumerate(paths(self.themes)) if theme in (each.id for each in path)]
        if not beneath:
            raise ThemetagError(f"The model has no theme {theme}: `tag` prints the IDs of a picture's themes")
        return np.flatnonzero(np.isin(self.dictionary.theme_of, beneath) & self.dictionary.present)

    def word_centroids(self) -> Floats:
        """For each word, the direction of people's pictures of it."""
        labels = self.pictures.labels(LabelIndex(self.words, self.vocabulary), len(self.words))
        return unit(labels.T @ self.dictionary.atoms[: labels.shape[0]])

    def rows_with_lessons(self) -> list[int]:
        """People's pictures that say something which the scorer does not cover."""
        says_more = np.diff(self.pictures.rejected.indptr) > 0
        says_more[self.pictures.keyworded :] = True
        if self.learned and self.learned.one_sided.any():
            says_more[: self.pictures.keyworded] |= self.learned.labels @ self.learned.one_sided > 0
        return np.flatnonzero(says_more).tolist()

    def keep_labels(self, row: int | None, words: set[int]) -> set[int]:
        """Stop a keyworded picture from speaking for any but these words. Returns those it speaks for."""
        if self.learned is None or row is None or row >= self.pictures.keyworded:
            return set()
        labels = self.learned.labels
        had = row_words(labels, row)
        if not words.issuperset(had):
            labels.data[labels.indptr[row] : labels.indptr[row + 1]] = [word in words for word in had]
            labels.eliminate_zeros()
        return {word for word in words.intersection(had) if not self.learned.one_sided[word]}

    def _learned(self, query: Query, given: Given = NOTHING_GIVEN) -> Floats:
        probabilities = np.zeros(len(self.words), np.float32)
        if learned := self.learned:
            scores = learned.scorer.probabilities(query, self.dictionary, learned.labels, given)
            probabilities[: len(scores)] = mute(scores, learned.non_visual) * ~learned.one_sided
        return probabilities

    def _meant(self, query: Query, given: Given = NOTHING_GIVEN) -> Floats:
        # One place more, for the words of column -1.
        probabilities = np.zeros(len(self.words) + 1, np.float32)
        if self.fallback:
            scores = self.fallback.zero_shot.probabilities(query.features[None])[0]
            said = [self.words[word] for word in given.words if word < len(self.words)]
            probabilities[self.fallback.columns] = with_broader(scores, self.fallback.vocabulary, said)
        return probabilities[:-1]
