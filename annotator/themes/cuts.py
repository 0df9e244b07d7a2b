"""Normalised cuts (Shi and Malik) of a sparse nearest-neighbour graph."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, eigsh

from annotator.arrays import Floats, Ints, unit
from annotator.sparse.prefetch import Prefetch
from annotator.sparse.space import SAMPLE, principal_axes

NEIGHBOURS = 10
DENSE_UP_TO = 200
GLUE = 0.02
"""Faint edges between all points, as a share of the mean degree. They keep the graph in one piece, and
its second eigenvector from settling on a few stray points."""
SMALLEST_SIDE = 0.1
"""Each side of a cut gets this share of the points at least, so that depth grows as a logarithm."""
TEXT_DIMENSIONS = 256


def neighbour_graph(points: Floats) -> csr_array:
    """Symmetric, with cosines as weights, for unit rows."""
    found = Prefetch.build(points).nearest(points, NEIGHBOURS + 1)
    cosines = np.concatenate([points[near] @ point for point, near in zip(points, found, strict=True)])
    starts = np.cumsum([0, *map(len, found)])
    graph = csr_array((np.maximum(cosines, 0), np.concatenate(found), starts), shape=(len(points),) * 2)
    return csr_array(graph.maximum(graph.T))


def text_points(counts: csr_array) -> Floats:
    """Dense unit rows with about the cosines of the tf-idf rows of `counts`, a (texts, words) table."""
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    weights = csr_array(counts @ diags_array(np.log(1 + counts.shape[0] / np.maximum(texts, 1))))[
        :, texts > 0
    ]
    if weights.shape[1] <= TEXT_DIMENSIONS or weights.shape[0] <= TEXT_DIMENSIONS:
        return unit(np.pad(weights.toarray(), ((0, 0), (0, 1))))
    sample = unit(weights[:: weights.shape[0] // SAMPLE + 1].toarray())
    return unit(weights @ principal_axes(sample, TEXT_DIMENSIONS)[1].T)


def bisect(graph: csr_array, rows: Ints) -> tuple[Ints, Ints]:
    """Split some of the graph's points where the normalised cut is least along the second eigenvector."""
    part = graph[rows][:, rows].astype(np.float64)
    degrees = part.sum(axis=1)
    glue = GLUE * degrees.mean() + 1e-9
    order = np.argsort(_second_eigenvector(part, degrees + glue, glue / len(rows)), kind="stable")

    # An edge is cut by every split between its two ends.
    edges, place = part.tocoo(), np.argsort(order)
    opened = np.bincount(
        place[edges.row], edges.data * np.sign(place[edges.col] - place[edges.row]), len(rows)
    )
    left = np.arange(1, len(rows))
    cuts = np.cumsum(opened)[:-1] + glue * left * left[::-1] / len(rows)
    volumes = np.cumsum(degrees[order] + glue)
    costs = cuts / volumes[:-1] + cuts / (volumes[-1] - volumes[:-1])
    costs[np.minimum(left, left[::-1]) < SMALLEST_SIDE * len(rows)] = np.inf
    split = costs.argmin() + 1
    return rows[order[:split]], rows[order[split:]]


def _second_eigenvector(graph: csr_array, degrees: Floats, glue: float) -> Floats:
    scale, n = 1 / np.sqrt(degrees), len(degrees)
    first = np.sqrt(degrees / degrees.sum())
    if n <= DENSE_UP_TO:
        return (
            scale
            * eigh((graph.toarray() + glue) * np.outer(scale, scale), subset_by_index=[n - 2, n - 2])[1][:, 0]
        )

    def without_first(vector: Floats) -> Floats:
        scaled = scale * vector
        return scale * (graph @ scaled + glue * scaled.sum()) - first * (first @ vector)

    start = np.random.default_rng(0).normal(size=n)
    return (
        scale
        * eigsh(LinearOperator((n, n), without_first, dtype=float), 1, which="LA", v0=start, tol=1e-3)[1][
            :, 0
        ]
    )
