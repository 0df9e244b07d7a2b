"""The two layers of sparse coding (Eq. 12 to 14 of Tariq and Foroosh)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints, unit
from annotator.sparse.products import correlate, dot, gram, kernel
from annotator.sparse.solver import Penalty, descend, solve


@dataclass(frozen=True)
class Candidates:
    """Dictionary pictures, those of one theme side by side."""

    rows: Ints
    starts: Ints
    """Where each theme begins in `rows`, and at last their number."""

    @classmethod
    def of(cls, rows: Ints, themes: Ints, finders: int, most: int) -> "Candidates":
        """The themes of the first `finders` rows, each with its first `most` rows."""
        order, starts = _group(np.argsort(themes, kind="stable"), themes, finders, most)
        return cls(rows[order], starts)


@dataclass(frozen=True)
class Code:
    """The dictionary pictures that a picture is made of, and their non-zero weights."""

    rows: Ints
    weights: Floats

    def below(self, row: int) -> "Code":
        return Code(self.rows[self.rows < row], self.weights[self.rows < row])


def code_themes(picture: Floats, atoms: Floats, candidates: Candidates, penalty: Penalty) -> Code:
    """Layer 1 (Eq. 12): the sparse group lasso over the candidates, a theme being a group."""
    weights, _ = solve(atoms, candidates.rows, candidates.starts, picture, penalty)
    used = weights != 0
    return Code(candidates.rows[used], weights[used])


def score_words(picture: Floats, atoms: Floats, code: Code, labels: csr_array, penalty: Penalty) -> Floats:
    """Layer 2 (Eq. 13 and 14): for each word, the cosine between the picture and its lasso reconstruction
    from those pictures of the code that carry the word. A word that none of them carries scores 0."""
    return _score_words(picture, atoms, code.rows, labels.indptr, labels.indices, labels.shape[1], penalty)


def score_word_alone(picture: Floats, atoms: Floats, rows: Ints, penalty: Penalty) -> float:
    """Eq. 13 and 14 with no layer 1 before them: `rows` are all the pictures that carry the word."""
    weights, _ = solve(atoms, rows, np.array([0, len(rows)]), picture, penalty)
    return float(unit(weights[weights != 0] @ atoms[rows[weights != 0]]) @ picture)


@kernel
def _group(by_theme: Ints, themes: Ints, finders: int, most: int) -> tuple[Ints, Ints]:
    order, starts = np.empty_like(by_theme), np.empty(len(by_theme) + 1, np.int64)
    taken = groups = first = 0
    for i, row in enumerate(by_theme):
        if themes[row] != themes[by_theme[first]]:
            first = i
        if by_theme[first] < finders and i - first < most:
            if i == first:
                starts[groups] = taken
                groups += 1
            order[taken] = row
            taken += 1
    starts[groups] = taken
    return order[:taken], starts[: groups + 1]


@kernel
def _score_words(
    y: Floats, atoms: Floats, rows: Ints, row_starts: Ints, row_words: Ints, words: int, penalty: Penalty
) -> Floats:
    G, c, yy = gram(atoms, rows), correlate(atoms, rows, y), float(dot(y, y))

    # The carriers of each word, as a linked list through the (atom, word) pairs.
    pairs = 0
    for row in rows:
        pairs += row_starts[row + 1] - row_starts[row]
    last, previous, carrier = np.full(words, -1), np.empty(pairs, np.int64), np.empty(pairs, np.int64)
    pair = 0
    for atom, row in enumerate(rows):
        for word in row_words[row_starts[row] : row_starts[row + 1]]:
            previous[pair], carrier[pair], last[word] = last[word], atom, pair
            pair += 1

    scores, carriers = np.zeros(words), np.empty(len(rows), np.int64)
    for word in np.flatnonzero(last >= 0):
        count, pair = 0, last[word]
        while pair >= 0:
            carriers[count], pair = carrier[pair], previous[pair]
            count += 1
        scores[word] = _likeness(G, c, yy, carriers[:count], penalty)
    return scores


@kernel
def _likeness(G: Floats, c: Floats, yy: float, chosen: Ints, penalty: Penalty) -> float:
    n = len(chosen)
    if n == 1:
        # One picture's reconstruction points along that picture, if the penalty leaves any of it.
        pull = abs(c[chosen[0]]) if penalty.signed else c[chosen[0]]
        return pull / np.sqrt(G[chosen[0], chosen[0]] * yy) if pull > penalty.l1 / 2 else 0.0
    Gv, cv, w = np.empty((n, n), np.float32), c[chosen], np.zeros(n, np.float32)
    for i in range(n):
        for j in range(n):
            Gv[i, j] = G[chosen[i], chosen[j]]
    descend(Gv, cv, np.array([0, n]), yy, penalty, w)
    length2 = dot(w, correlate(Gv, np.arange(n), w))
    return dot(w, cv) / np.sqrt(length2 * yy) if length2 > 0 else 0.0
