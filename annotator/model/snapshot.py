"""A model's snapshot: what training makes, and a model's folder holds. Nothing changes it afterwards."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.arrays import Flags, Floats, Ints, unit
from annotator.errors import ThemetagError
from annotator.methods.protocol import NOTHING_GIVEN, Given, Scorer
from annotator.methods.ranking import Ranking
from annotator.model.scores import with_broader
from annotator.model.training_set import TrainingSet
from annotator.report import Report
from annotator.sparse.dictionary import Dictionary, Query
from annotator.sparse.tables import row_words
from annotator.themes.membership import Membership
from annotator.themes.naming import cluster_members
from annotator.words.fallback import ZeroShotFallback
from annotator.words.label_index import LabelIndex
from annotator.words.learnability import mute
from annotator.words.vocabulary import Vocabulary


@dataclass(frozen=True)
class Learned:
    """What was learned from keyworded pictures. Its words are the model's first."""

    scorer: Scorer
    labels: csr_array
    """(keyworded pictures, words)"""
    non_visual: Ints
    """The words that cannot be seen in pixels."""
    one_sided: Flags
    """Words that too few keyworded pictures lack. The scorer would give them to every picture, so they spread
    as corrections do."""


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
    """In the order of `membership`; with none, of the dictionary's groups, and then their branches."""
    themes_issued: int
    learned: Learned | None
    fallback: ZeroShotFallback | None
    ranking: Ranking
    report: Report
    membership: Membership | None = None
    """None where the themes are the groups of layer 1, as in the papers."""

    @cached_property
    def theme_members(self) -> csr_array:
        """(dictionary pictures, themes): above 0 for a picture in a theme, or beneath it."""
        if self.membership:
            return self.membership.members
        return cluster_members(self.dictionary.theme_of, self.themes)

    @property
    def labels(self) -> csr_array | None:
        return self.learned.labels if self.learned else None

    def fuse(self, query: Query, labels: csr_array | None, given: Given = NOTHING_GIVEN) -> Floats:
        """For each of `words`, the higher of the method's probability and the zero-shot one."""
        return np.maximum(self._trained(query, labels, given), self._zero_shot(query, given))

    def witnesses(self, query: Query, labels: csr_array | None) -> dict[int, dict[str, float]]:
        """For each word, the training pictures behind its score, unless its zero-shot score is higher."""
        found: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        if self.learned and labels is not None:
            trained = self._trained(query, labels) >= self._zero_shot(query)
            rows, weights = self.learned.scorer.witnesses(query, self.dictionary, labels)
            for row, weight in zip(rows, weights, strict=True):
                for word in row_words(labels, row) if row < labels.shape[0] and weight > 0 else ():
                    if trained[word]:
                        found[word][self.keys[row]] += float(weight)
        return found

    def presence(self, word: int, features: Floats, regions: Ints) -> Floats | None:
        """By the word's meaning, if the model goes by that."""
        if not self.fallback:
            return None
        # The words of a closed vocabulary are the zero-shot scorer's, also where training has taken over.
        columns = [word] if self.vocabulary else np.flatnonzero(self.fallback.columns == word)
        return self.fallback.zero_shot.presence(columns[0], features, regions) if len(columns) else None

    def members(self, theme: str, present: Flags) -> Ints:
        """Those of the `present` dictionary pictures that are in a theme, or beneath a branch."""
        column = [i for i, each in enumerate(self.themes) if theme in (each.id, *each.formerly)]
        if not column:
            raise ThemetagError(f"The model has no theme {theme}: `tag` prints the IDs of a picture's themes")
        return np.flatnonzero((self.theme_members[:, column].sum(axis=1) > 0) & present)

    def word_centroids(self) -> Floats:
        """For each word, the mean direction of people's pictures of it."""
        labels = self.pictures.labels(LabelIndex(self.words, self.vocabulary), len(self.words))
        return unit(labels.T @ self.dictionary.atoms[: labels.shape[0]])

    def rows_to_propagate(self) -> list[int]:
        """People's pictures that say something which the scorer does not cover."""
        says_more = np.diff(self.pictures.rejected.indptr) > 0
        says_more[self.pictures.keyworded :] = True
        if self.learned and self.learned.one_sided.any():
            says_more[: self.pictures.keyworded] |= self.learned.labels @ self.learned.one_sided > 0
        return np.flatnonzero(says_more).tolist()

    def _trained(self, query: Query, labels: csr_array | None, given: Given = NOTHING_GIVEN) -> Floats:
        probabilities = np.zeros(len(self.words), np.float32)
        if (learned := self.learned) and labels is not None:
            scores = learned.scorer.probabilities(query, self.dictionary, labels, given)
            probabilities[: len(scores)] = mute(scores, learned.non_visual) * ~learned.one_sided
        return probabilities

    def _zero_shot(self, query: Query, given: Given = NOTHING_GIVEN) -> Floats:
        # One place more, for the words of column -1.
        probabilities = np.zeros(len(self.words) + 1, np.float32)
        if self.fallback:
            scores = self.fallback.zero_shot.probabilities(query.features[None], [query.regions])[0]
            said = [self.words[word] for word in given.words if word < len(self.words)]
            probabilities[self.fallback.columns] = with_broader(scores, self.fallback.vocabulary, said)
        return probabilities[:-1]
