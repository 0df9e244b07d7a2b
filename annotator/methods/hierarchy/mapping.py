"""The second paper's method: from a picture to visual clusters, over links to textual ones, and to words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.sparse import csr_array, hstack

from annotator.arrays import Flags, Floats, Ints
from annotator.methods.calibration import OrderKeeping
from annotator.methods.hierarchy.profiles import telling_words, visual_profiles
from annotator.methods.hierarchy.strategy import choose, link_strengths
from annotator.methods.hierarchy.tree import Tree
from annotator.methods.protocol import NOTHING_GIVEN, FitContext, Given, Trained
from annotator.methods.ranking import Ranking
from annotator.metrics import PAPER_WORDS, best_words, f1
from annotator.sparse.dictionary import Dictionary, Query
from annotator.sparse.prefetch import Prefetch
from annotator.sparse.products import correlate
from annotator.themes.cuts import text_points

NEAREST_LEAVES = 6
SHARPNESS = 10
MEMBERS = 64
"""The most pictures that stand for one leaf, or for what a person gave."""
AGREEMENT = 10
"""A picture counts so many times more for each given word or cluster that it has."""
CONTEXT_WEIGHT = 0.5


@dataclass(frozen=True)
class Mapping:
    visual: Tree
    profiles: Prefetch
    """Of the visual tree's leaves."""
    textual: Tree
    counts: csr_array
    """(textual clusters, words): how many of a cluster's pictures have each of its telling words."""
    frequency: Floats
    generality: float = 0.0
    """The weight of the root, which holds all pictures: the most general annotation."""
    idf_power: float = 0.0

    def pictures(
        self, query: Query, dictionary: Dictionary, labels: csr_array, given: Given
    ) -> tuple[Ints, Floats]:
        """The picture's visual cluster, as weighted pictures: the members of the leaves that fit it best."""
        leaves = self.visual.leaves[self.profiles.nearest(query.picture[None], NEAREST_LEAVES)[0]]
        known = given.rows[given.rows < labels.shape[0]]
        rows = np.concatenate(
            [
                dictionary.nearest_of(known, query.picture, MEMBERS),
                *(self.visual.members(leaf)[:MEMBERS] for leaf in leaves),
            ]
        )
        rows = np.setdiff1d(rows[query.present[rows]], query.twins)
        words = [word for word in given.words if word < labels.shape[1]]
        agreements = np.isin(rows, known) + (labels[rows][:, words].sum(axis=1) if words else 0)
        return rows, np.exp(
            SHARPNESS * correlate(dictionary.atoms, rows, query.picture)
        ) * AGREEMENT**agreements

    def clusters(self, rows: Ints, weights: Floats, alpha: float) -> tuple[Ints, Floats]:
        """The textual clusters that annotate those pictures' like, best first, and their strengths."""
        clusters, strengths = link_strengths(self.textual, rows, weights) if len(rows) else (rows, weights)
        if not len(clusters):
            return np.zeros(1, int), np.ones(1)  # Nothing is known but what holds for all pictures.
        chosen = choose(self.textual, clusters, strengths, alpha)
        return clusters[chosen], strengths[chosen]

    def score(self, query: Query, dictionary: Dictionary, labels: csr_array, given: Given) -> Floats:
        """Each word's sum of weights in the chosen clusters, from 0 to 1."""
        rows, weights = self.pictures(query, dictionary, labels, given)
        clusters, strengths = self.clusters(rows, weights, dictionary.coding.alpha)
        counts, sizes = self.counts[clusters].toarray(), self.textual.sizes[clusters]
        if len(twins := query.twins[query.twins < labels.shape[0]]):
            inside = self.textual.ancestry[self.textual.leaf_of[twins]][:, clusters].T
            counts, sizes = np.maximum(counts - inside @ labels[twins], 0), sizes - inside.sum(axis=1)
        return self.weigh((strengths / strengths.sum() / np.maximum(sizes, 1)) @ counts)

    def weigh(self, shares: Floats) -> Floats:
        idf = np.log(1 + 1 / self.frequency)
        mixed = (1 - self.generality) * shares + self.generality * self.frequency
        return mixed * (idf / idf.max()) ** self.idf_power

    def tuned(self, shares: Floats, truth: Flags) -> "Mapping":
        """The weighing that gets most held-out tags right, counted both by picture and by word."""

        def merit(mapping: Mapping) -> float:
            five = best_words(mapping.weigh(shares), PAPER_WORDS)
            return (five & truth).sum() / truth.sum() + f1(five, truth)

        settings = product((0.0, 0.3, 0.6, 0.8, 0.9), (0.0, 0.5, 1.0))
        choices = (replace(self, generality=root, idf_power=power) for root, power in settings)
        return max(choices, key=merit) if truth.any() else self


@dataclass(frozen=True)
class Hierarchy:
    mapping: Mapping
    calibration: OrderKeeping

    def probabilities(
        self, queries: Sequence[Query], dictionary: Dictionary, labels: csr_array, given: Sequence[Given]
    ) -> Floats:
        pairs = zip(queries, given, strict=True)
        scores = (self.mapping.score(query, dictionary, labels, known) for query, known in pairs)
        return np.array([*map(self.calibration.probabilities, scores)])

    def witnesses(self, query: Query, dictionary: Dictionary, labels: csr_array) -> tuple[Ints, Floats]:
        return self.mapping.pictures(query, dictionary, labels, NOTHING_GIVEN)

    def without(self, folds: Sequence[Ints], dictionary: Dictionary, labels: csr_array) -> list["Hierarchy"]:
        return [self] * len(folds)


def train_hierarchy(context: FitContext) -> Trained:
    labels, atoms = context.labels, context.dictionary.atoms[: context.labels.shape[0]]
    context.progress("Cutting the hierarchies", 0, 2)
    visual = Tree.grow(atoms)
    context.progress("Cutting the hierarchies", 1, 2)
    textual = Tree.grow(text_points(csr_array(hstack([labels, context.surrounding * CONTEXT_WEIGHT]))))
    context.progress("Cutting the hierarchies", 2, 2)

    counts = csr_array(textual.sums(labels))
    counts.sort_indices()
    frequency = (labels.sum(axis=0) + 0.5) / (len(atoms) + 1)
    profiles = Prefetch.build(visual_profiles(visual, atoms))
    mapping = Mapping(
        visual, profiles, textual, csr_array(counts * telling_words(textual, counts)), frequency
    )

    scores = np.array(
        [mapping.score(query, context.dictionary, labels, NOTHING_GIVEN) for query in context.queries]
    )
    mapping = mapping.tuned(scores, context.truth)
    scores = mapping.weigh(scores)
    calibration = OrderKeeping.fit(scores, context.truth)
    held_out = np.array([calibration.probabilities(row) for row in scores])
    return Trained(
        Hierarchy(mapping, calibration),
        held_out,
        Ranking.tuned(labels.sum(axis=0), held_out, context.truth, (0.0,)),
    )
