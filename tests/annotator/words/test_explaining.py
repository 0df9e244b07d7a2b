import numpy as np
from scipy.optimize import nnls

from annotator.arrays import unit
from annotator.words.explaining import L1, RIDGE, code, unexplained


def test_code_agrees_with_scipys_non_negative_least_squares():
    random = np.random.default_rng(0)
    texts = unit(random.normal(size=(48, 128)) + 0.4)
    gram, fits = texts @ texts.T, texts @ (4 * texts[3] + 3 * texts[9])
    root = np.linalg.cholesky(gram + RIDGE * np.eye(48))
    expected, _ = nnls(root.T, np.linalg.solve(root, fits - L1))
    np.testing.assert_allclose(code(gram[None], fits[None])[0], expected, atol=0.05)


def test_a_look_alike_loses_the_fit_that_the_true_word_accounts_for():
    dog, _, ball = texts = unit(np.array([[1, 0, 0], [0.7, 0.7, 0], [0, 0, 1]]))
    fits = texts @ (5 * dog + 3 * ball)
    left = unexplained(fits[None], texts)[0]
    assert fits[1] > fits[2] > left[1]
    np.testing.assert_allclose(left[[0, 2]], fits[[0, 2]], atol=0.05)
