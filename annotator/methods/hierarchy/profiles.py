"""Clusters as their discriminative features: a picture has those of every cluster that it belongs to."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from annotator.arrays import Floats, unit
from annotator.methods.hierarchy.tree import Tree, discriminative
from annotator.sparse.tables import word_table


def visual_profiles(tree: Tree, atoms: Floats) -> Floats:
    """A unit row for each leaf: the sum, from the root down, of each cluster's discriminative departures.

    A feature is taken as Gaussian, with the parent's variance in both clusters.
    """
    means = tree.sums(atoms) / tree.sizes[:, None]
    variances = tree.sums(atoms**2) / tree.sizes[:, None] - means**2
    departures = means - means[tree.parents]
    departures *= discriminative(departures**2 / (2 * np.maximum(variances[tree.parents], 1e-9)))
    departures[0] = means[0]
    return unit(tree.ancestry[tree.leaves] @ departures)


def telling_words(tree: Tree, counts: csr_array) -> csr_array:
    """(clusters, words): ones at the discriminative words of a cluster and of all above it.

    `counts` is that shape too. Words are Bernoulli variables, and count only if commoner than in the
    parent. The root, having no parent, is told by all its words, but does not hand them down.
    """
    own: list[list[int]] = [[]]
    for cluster, parent in enumerate(tree.parents[1:].tolist(), start=1):
        (words, here), (parents_words, there) = _row(counts, cluster), _row(counts, parent)
        p, q = here / tree.sizes[cluster], there[np.searchsorted(parents_words, words)] / tree.sizes[parent]
        divergences = (rel_entr(p, q) + rel_entr(1 - p, 1 - q)) * (p > q)
        # What all of a cluster's pictures have tells it as well, though its parent has that too.
        own.append(words[discriminative(divergences) | (p == 1)].tolist() if len(words) else [])
    at_root = word_table([_row(counts, 0)[0].tolist(), *[[]] * (len(own) - 1)], counts.shape[1])
    return csr_array(tree.ancestry @ word_table(own, counts.shape[1]) + at_root > 0, dtype=np.float32)


def _row(table: csr_array, row: int) -> tuple[np.ndarray, Floats]:
    part = slice(table.indptr[row], table.indptr[row + 1])
    return table.indices[part], table.data[part]
