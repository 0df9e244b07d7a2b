"""Average-linkage clustering of tf-idf descriptions by cosine, in time and memory linear in their number.

The mean cosine between two clusters is the dot product of their mean unit vectors, so a cluster is fully
described by that mean and its size. Clusters are merged exactly within blocks. Up to BLOCK descriptions make
one block, and the result is plain average linkage. More are sorted by their heaviest words, which puts those
that can merge side by side, and merged block by block in passes.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from annotator.arrays import Floats, Ints

BLOCK = 2048
COVERAGE = 0.9
NEVER_SMALL = 10
"""Beside a few huge clusters, a tenth of the pictures would be whole subjects."""
CUTS = (0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.85)


def find_themes(counts: csr_array, cut: float | None = None, power: float = 1) -> Ints:
    """Each description's theme, or -1. `counts` is (descriptions, words).

    With no `cut`, it is the first of CUTS at which nearly all descriptions find company: in a small or
    mixed collection, few are as alike as the first one asks.
    """
    themes = np.full(counts.shape[0], -1)
    described = np.flatnonzero(np.diff(counts.indptr))
    if len(described):
        descriptions = tf_idf(counts[described], power)
        clusters: Ints = np.arange(len(described))
        for distance in CUTS if cut is None else (cut,):
            clusters = cluster(descriptions, distance, clusters)
            if np.mean(np.bincount(clusters)[clusters] > 1) >= COVERAGE:
                break
        themes[described] = drop_small(clusters)
    return themes


def tf_idf(counts: csr_array, power: float = 1) -> csr_array:
    """Unit rows of the paper's weights n / N: a word's count over the number of descriptions that have it.

    With a `power` under 1, rare words weigh less than in the paper."""
    descriptions = np.bincount(counts.indices, minlength=counts.shape[1])
    weights = counts @ diags_array(1 / np.maximum(descriptions, 1) ** power)
    lengths = np.sqrt(weights.multiply(weights).sum(axis=1))
    return csr_array(diags_array(1 / np.maximum(lengths, 1e-30)) @ weights, dtype=np.float32)


def membership(groups: Ints) -> csr_array:
    """The (groups, rows) matrix that sums rows by group. Rows of group -1 count nowhere."""
    rows = np.flatnonzero(groups >= 0)
    shape = (groups.max(initial=-1) + 1, len(groups))
    return csr_array((np.ones(len(rows), np.float32), (groups[rows], rows)), shape=shape)


def cluster(descriptions: csr_array, cut: float, clusters: Ints) -> Ints:
    """Merge `clusters`, a number from 0 for each row, while their mean cosine distance is under `cut`."""
    # The closest pairs go first, as they would in one block. Shifting the blocks joins what a border split.
    passes = [(cut / 4, 0), (cut / 2, BLOCK // 2), (cut, 0), (cut, BLOCK // 2), (cut, BLOCK // 4)]
    for distance, shift in passes:
        members = membership(clusters)
        sizes = members.sum(axis=1)
        means = csr_array(diags_array(1 / sizes) @ members @ descriptions)
        if len(sizes) <= BLOCK:
            return _merge_blocks(means, sizes, cut, 0)[clusters]
        clusters = _merge_blocks(means, sizes, distance, shift)[clusters]
    return clusters


def drop_small(clusters: Ints) -> Ints:
    """Drop the clusters under that size which leaves the share of rows nearest to COVERAGE.

    The others are numbered again, largest first, and dropped rows get -1.
    """
    sizes = np.bincount(clusters)
    by_size = np.argsort(-sizes, kind="stable")
    ends = np.flatnonzero(np.diff(sizes[by_size], append=0))  # clusters of one size stay or go together
    covered = np.cumsum(sizes[by_size])[ends] / len(clusters)
    kept = by_size[: max(ends[np.abs(covered - COVERAGE).argmin()] + 1, np.sum(sizes >= NEVER_SMALL))]
    numbers = np.full(len(sizes), -1)
    numbers[kept] = np.arange(len(kept))
    return numbers[clusters]


def _merge_blocks(means: csr_array, sizes: Floats, cut: float, shift: int) -> Ints:
    order = _by_heaviest_words(means)
    roots = np.empty(len(order), np.int64)
    for block in np.split(order, range(BLOCK - shift, len(order), BLOCK)):
        part = means[block]
        # Sparse times dense: words that nearly every row has would make a sparse product slow.
        part = part[:, np.unique(part.indices)]
        cosines = np.ascontiguousarray(part @ part.T.toarray(order="C"), dtype=np.float32)
        roots[block] = block[_link(cosines, sizes[block].astype(np.float32), 1 - cut)]
    return np.unique(roots, return_inverse=True)[1]


def _by_heaviest_words(means: csr_array) -> Ints:
    rest = means.copy()
    first = rest.argmax(axis=1)
    rest.data[rest.indices == np.repeat(first, np.diff(rest.indptr))] = 0
    return np.lexsort((rest.argmax(axis=1), first))


def _link(cosines: Floats, sizes: Floats, least: float) -> Ints:
    """The nearest-neighbour chain: follow nearest neighbours until two are each other's, and merge them.

    Each step is one pass of NumPy over a row. Numba would take longer to start than a library to cluster.
    """
    roots, chain = np.arange(len(sizes)), list[int]()
    closed = np.zeros(len(sizes), np.float32)  # Minus infinity for a cluster that has stopped growing.
    for seed in range(len(sizes)):
        while chain or not closed[seed]:
            chain = chain or [seed]
            a, row = chain[-1], cosines[chain[-1]] + closed
            row[a] = -np.inf
            b = int(row.argmax())
            if float(row[b]) <= least:
                closed[chain.pop()] = -np.inf
            # On a tie the chain's previous link wins, or the chain could run in a circle.
            elif len(chain) > 1 and row[chain[-2]] == row[b]:
                a, b = sorted((chain.pop(), chain.pop()))
                cosines[a] += sizes[b] / (sizes[a] + sizes[b]) * (cosines[b] - cosines[a])
                cosines[:, a] = cosines[a]
                sizes[a] += sizes[b]
                closed[b], roots[b] = -np.inf, a
            else:
                chain.append(b)
    for i in range(len(roots)):
        roots[i] = roots[roots[i]]  # a root has the lowest number of its cluster, so it is final by now
    return roots
