"""A hierarchy of pictures by recursive normalised cuts, and what sets each cluster apart from its parent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.themes.cuts import bisect, neighbour_graph

LEAF = 10
"""A cluster of this many pictures or fewer is not cut."""
ALL_ALIKE = 0.99
KEPT_DIVERGENCE = 0.95
"""A cluster's discriminative features are the fewest that make this share of its divergence."""


@dataclass(frozen=True)
class Tree:
    """Clusters are numbered from the root, 0, with each parent before its children."""

    parents: Ints
    order: Ints
    """The pictures, so arranged that cluster c is `order[starts[c]:ends[c]]`."""
    starts: Ints
    ends: Ints

    @classmethod
    def grow(cls, points: Floats) -> "Tree":
        graph, order = neighbour_graph(points), np.arange(len(points))
        clusters = [(-1, 0, len(points))]
        for cluster, (_, start, end) in enumerate(clusters):
            rows = order[start:end]
            if (
                len(rows) > LEAF
                and np.linalg.norm(points[rows[:: len(rows) // 500 + 1]].mean(axis=0)) < ALL_ALIKE
            ):
                left, right = bisect(graph, rows)
                order[start:end] = np.concatenate([left, right])
                clusters += [(cluster, start, start + len(left)), (cluster, start + len(left), end)]
        parents, starts, ends = np.array(clusters).T.copy()
        return cls(parents, order, starts, ends)

    @cached_property
    def sizes(self) -> Ints:
        return self.ends - self.starts

    @cached_property
    def leaves(self) -> Ints:
        """In the order of `order`."""
        leaves = np.setdiff1d(np.arange(len(self.parents)), self.parents)
        return leaves[np.argsort(self.starts[leaves])]

    @cached_property
    def leaf_of(self) -> Ints:
        return np.repeat(self.leaves, self.sizes[self.leaves])[np.argsort(self.order)]

    @cached_property
    def ancestry(self) -> csr_array:
        """(clusters, clusters): a row has ones at the cluster itself and at all above it."""
        lines = [[0]]
        for cluster, parent in enumerate(self.parents[1:].tolist(), start=1):
            lines.append([*lines[parent], cluster])
        above = np.concatenate(lines)
        return csr_array((np.ones(len(above), np.float32), above, np.cumsum([0, *map(len, lines)])))

    @cached_property
    def depths(self) -> Ints:
        return np.diff(self.ancestry.indptr) - 1

    def members(self, cluster: int) -> Ints:
        return self.order[self.starts[cluster] : self.ends[cluster]]

    def sums(self, rows: Floats | csr_array) -> Floats | csr_array:
        """For each cluster, the sum of its pictures' rows."""
        pictures = np.arange(len(self.order))
        shape = (len(self.parents), len(pictures))
        in_leaves = csr_array((np.ones(len(pictures), np.float32), (self.leaf_of, pictures)), shape=shape)
        return self.ancestry.T @ (in_leaves @ rows)


def discriminative(divergences: Floats) -> Flags:
    """Along the last axis, the features that carry most of the Kullback-Leibler divergence."""
    descending = -np.sort(-divergences, axis=-1)
    totals = np.cumsum(descending, axis=-1)
    needed = np.argmax(totals >= KEPT_DIVERGENCE * totals[..., -1:], axis=-1, keepdims=True)
    return divergences >= np.take_along_axis(descending, needed, axis=-1)
