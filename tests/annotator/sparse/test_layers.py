import numpy as np
import pytest
import spams
from scipy.sparse import csr_array

from annotator.arrays import unit
from annotator.sparse import prefetch
from annotator.sparse.layers import Candidates, Code, score_word_alone, score_words
from annotator.sparse.solver import Penalty


@pytest.mark.parametrize("signed", [False, True])
def test_word_scores_are_the_cosines_of_spams_reconstructions(signed):
    random = np.random.default_rng(0)
    atoms = unit(random.normal(size=(30, 40)) + 0.4)
    y, labels, rows = unit(random.normal(size=40) + 0.4), random.random((30, 25)) < 0.12, np.arange(5, 25)
    penalty = Penalty(0.01, 0.0, signed)

    scores = score_words(y, atoms, Code(rows, np.ones(20)), csr_array(labels), penalty)

    assert (labels[rows].sum(axis=0) == 1).any() and not labels[rows].any(axis=0).all()
    for word, score in enumerate(scores):
        carriers = rows[labels[rows, word]]
        expected = 0
        if len(carriers):
            D = atoms[carriers].T
            w = spams.lasso(np.asfortranarray(y[:, None]), D=D, lambda1=0.005, pos=not signed).toarray()[:, 0]
            expected = unit(D @ w) @ y
        assert score == pytest.approx(expected, abs=1e-3)
        assert score_word_alone(y, atoms, carriers, penalty) == pytest.approx(expected, abs=1e-3)


def test_candidates_are_the_first_rows_themes_with_their_first_members():
    rows, themes = np.arange(100, 108), np.array([7, 2, 7, 5, 7, 2, 9, 5])
    candidates = Candidates.of(rows, themes, finders=3, most=2)
    assert candidates.rows.tolist() == [101, 105, 100, 102]
    assert candidates.starts.tolist() == [0, 2, 4]


def test_the_inverted_file_finds_nearly_all_true_neighbours(monkeypatch):
    monkeypatch.setattr(prefetch, "EXACT_UP_TO", 1000)
    random = np.random.default_rng(0)
    points = unit(
        random.normal(size=(60, 32))[random.integers(60, size=8050)] + random.normal(size=(8050, 32)) / 2
    )
    atoms, queries = points[:8000], points[8000:]

    index = prefetch.Prefetch.build(atoms, first_row=10)

    true = np.argsort(-queries @ atoms.T)[:, :32] + 10
    assert index.index.nlist > prefetch.PROBES
    assert (
        np.mean([np.isin(t, f).mean() for t, f in zip(true, index.nearest(queries, 32), strict=True)]) > 0.95
    )
