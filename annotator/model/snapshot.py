"""A model's snapshot: what training makes, and a model's folder holds. Nothing changes it afterwards."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from annotator.annotation import Theme
from annotator.arrays import Flags, Floats, Ints, unit
from annotator.errors import ThemetagError
from annotator.feedback.groups import unknown_origins
from annotator.feedback.visibility import Background
from annotator.methods.protocol import NOTHING_GIVEN, Given, Scorer
from annotator.methods.ranking import Ranking
from annotator.model.scores import with_broader
from annotator.model.spread import SCORER_CREDIT, Partial, Spread, Weights
from annotator.model.training_set import TrainingSet
from annotator.report import Report
from annotator.sparse.dictionary import Dictionary, Query
from annotator.sparse.tables import row_words
from annotator.themes.membership import Membership
from annotator.themes.naming import cluster_members
from annotator.words.fallback import ZeroShotFallback
from annotator.words.identity import WordIdentity
from annotator.words.label_index import LabelIndex
from annotator.words.learnability import mute
from annotator.words.vocabulary import Vocabulary
from annotator.words.word_list import EMPTY_WORD_LIST, WordList


@dataclass(frozen=True)
class Learned:
    """What was learned from keyworded pictures. Its words are the model's first."""

    scorer: Scorer
    labels: csr_array
    """(keyworded pictures, words)"""
    non_visual: Ints
    """Outside a library, the words that cannot be seen in pixels."""
    propagated: Floats
    """For each word, the share of its score that comes by propagation. The scorer would give a word that few
    keyworded pictures lack to every picture."""
    groups: Ints | None = None
    """For each keyworded picture, the number of the group with which it is held out."""
    partial: Partial | None = None
    """Set in a library."""

    @property
    def without_noes(self) -> Floats:
        """For each word, how far it spreads from its own pictures alone, since few others speak against it
        or those that lack it prove nothing."""
        return np.maximum(self.propagated, self.partial.doubts) if self.partial else self.propagated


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
    word_list: WordList = EMPTY_WORD_LIST
    namesakes: tuple[str, ...] = ()
    """People's words that are spelt like a listed one, and mean something else."""
    origins: np.ndarray | None = None
    """When and in which folder each dictionary picture was taken."""
    spread: Spread | None = None
    """Set in a library."""

    @cached_property
    def theme_members(self) -> csr_array:
        """(dictionary pictures, themes): above 0 for a picture in a theme, or beneath it."""
        if self.membership:
            return self.membership.members
        return cluster_members(self.dictionary.theme_of, self.themes)

    @property
    def labels(self) -> csr_array | None:
        return self.learned.labels if self.learned else None

    @cached_property
    def identity(self) -> WordIdentity:
        return WordIdentity(self.vocabulary, self.word_list)

    @cached_property
    def background(self) -> Background:
        origins = unknown_origins(len(self.keys)) if self.origins is None else self.origins
        return Background(self.dictionary.space, self.dictionary.atoms, origins, placed=True)

    @cached_property
    def log_odds(self) -> Floats:
        """For each word, that it is visible. Where nothing was judged, the scorer's words are taken to be."""
        if self.spread:
            return self.spread.log_odds
        return np.where(np.arange(len(self.words)) < self._scored, np.inf, 0)

    @cached_property
    def propagated(self) -> Floats:
        return self._for_all_words(self.learned.without_noes if self.learned else [])

    @property
    def by_meaning(self) -> Floats:
        return self.spread.by_meaning if self.spread else np.ones(len(self.words), np.float32)

    def trained_weights(self, log_odds: Floats) -> Floats:
        left = 1 - self._for_all_words(self.learned.propagated if self.learned else [])
        return (expit(log_odds + SCORER_CREDIT) * left).astype(np.float32)

    def fuse(
        self,
        queries: Sequence[Query],
        labels: csr_array | None,
        weights: Weights,
        given: Sequence[Given] = (),
    ) -> Floats:
        """(queries, words): the higher of the method's probability and the zero-shot one."""
        given = given or [NOTHING_GIVEN] * len(queries)
        trained, zero_shot = self._trained(queries, labels, given), self._zero_shot(queries, given)
        return np.maximum(trained * weights.trained, zero_shot * weights.zero_shot)

    def witnesses(self, query: Query, labels: csr_array | None) -> dict[int, dict[str, float]]:
        """For each word, the training pictures behind the method's score."""
        found: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        if self.learned and labels is not None:
            rows, weights = self.learned.scorer.witnesses(query, self.dictionary, labels)
            for row, weight in zip(rows, weights, strict=True):
                for word in row_words(labels, row) if row < labels.shape[0] and weight > 0 else ():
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
        labels = self.pictures.labels(LabelIndex(self.words, self.identity, self.namesakes), len(self.words))
        return unit(labels.T @ self.dictionary.atoms[: labels.shape[0]])

    def rows_to_propagate(self, label_index: LabelIndex, words: Flags) -> list[int]:
        """People's pictures with a correction, or with one of these words."""
        pictures = self.pictures
        says_more = np.diff(pictures.rejected.indptr) > 0
        says_more[pictures.keyworded :] = True
        if pictures.taught_words is not None:
            says_more |= np.diff(pictures.taught_words.indptr) > 0
        if words[: self._scored].any():
            says_more |= pictures.labels(label_index, len(words)) @ words > 0
        return np.flatnonzero(says_more).tolist()

    @property
    def _scored(self) -> int:
        return self.learned.labels.shape[1] if self.learned else 0

    def _for_all_words(self, of_scored: Floats | list[float]) -> Floats:
        return np.append(of_scored, np.ones(len(self.words) - self._scored)).astype(np.float32)

    def _trained(self, queries: Sequence[Query], labels: csr_array | None, given: Sequence[Given]) -> Floats:
        probabilities = np.zeros((len(queries), len(self.words)), np.float32)
        if (learned := self.learned) and labels is not None:
            scores = learned.scorer.probabilities(queries, self.dictionary, labels, given)
            probabilities[:, : scores.shape[1]] = mute(scores, learned.non_visual)
        return probabilities

    def _zero_shot(self, queries: Sequence[Query], given: Sequence[Given]) -> Floats:
        # One place more, for the words of column -1.
        probabilities = np.zeros((len(queries), len(self.words) + 1), np.float32)
        if fallback := self.fallback:
            features, regions = np.array([q.features for q in queries]), [q.regions for q in queries]
            table = fallback.zero_shot.probabilities(features, regions)
            for own, scores, known in zip(probabilities, table, given, strict=True):
                said = [self.words[word] for word in known.words if word < len(self.words)]
                # Listed words that the owner has merged share a column.
                np.maximum.at(own, fallback.columns, with_broader(scores, fallback.vocabulary, said))
        return probabilities[:, :-1]
