"""Choosing the textual clusters that annotate a picture: the most of alpha * diversity + beta * accuracy."""

import numpy as np
from scipy.special import rel_entr

from annotator.arrays import Floats, Ints
from annotator.methods.hierarchy.tree import Tree

CLUSTERS = 6
CONSIDERED = 60


def link_strengths(tree: Tree, rows: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """The textual clusters that go with a visual one, given as weighted pictures, and their strengths.

    A strength is the term of the two clusters' mutual information in which both hold, but for the visual
    cluster's own probability, which all its links share.
    """
    above = tree.ancestry[tree.leaf_of[rows]]
    clusters, places = np.unique(above.indices, return_inverse=True)
    shares = np.bincount(places, np.repeat(weights, np.diff(above.indptr))) / weights.sum()
    strengths = rel_entr(shares, tree.sizes[clusters] / len(tree.order))
    return clusters[strengths > 1e-6], strengths[strengths > 1e-6]


def choose(tree: Tree, clusters: Ints, strengths: Floats, alpha: float) -> Ints:
    """Greedily, the places in `clusters` of those to use. None lies inside another.

    Accuracy is strength times depth, and diversity the mean distance in the tree to those already chosen;
    each is scaled to at most 1. Where a picture's links scatter over sibling clusters, their parent's is the
    stronger, so the annotation generalises.
    """
    accuracy = strengths * tree.depths[clusters]
    best = np.argsort(-accuracy, kind="stable")[:CONSIDERED]
    accuracy, depths = accuracy[best] / accuracy.max(), tree.depths[clusters[best]]
    above = tree.ancestry[clusters[best]]
    common = (above @ above.T).toarray() - 1  # the depth of the lowest common ancestor
    distances = depths[:, None] + depths - 2 * common
    apart = common < np.minimum.outer(depths, depths)

    chosen = [0]
    while len(chosen) < CLUSTERS and (free := apart[chosen].all(axis=0)).any():
        diversity = distances[chosen].mean(axis=0) / distances.max()
        chosen.append(int(np.argmax(np.where(free, alpha * diversity + (1 - alpha) * accuracy, -1))))
    return best[chosen]
