import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from annotator.methods.ranking import Ranking
from annotator.metrics import average_precisions, best_words, calibration_error, f1


def test_f1_is_the_harmonic_mean_of_mean_precision_and_mean_recall():
    truth = np.array([[1, 1, 0, 0], [1, 0, 1, 0]], bool)
    given = np.array([[1, 1, 0, 1], [0, 1, 0, 0]], bool)
    precision, recall = (1 + 1 / 2 + 0) / 3, (1 / 2 + 1 + 0) / 3
    assert f1(given, truth) == pytest.approx(2 * precision * recall / (precision + recall))


def test_average_precision_agrees_with_scikit_learn_also_on_ties():
    random = np.random.default_rng(0)
    truth, scores = random.random((80, 6)) < 0.3, random.integers(5, size=(80, 6)) / 4
    np.testing.assert_allclose(
        average_precisions(scores, truth), average_precision_score(truth, scores, average=None)
    )


def test_a_word_with_no_score_is_not_among_the_best():
    assert best_words(np.array([[0.2, 0.0, 0.7, 0.0]]), 3).tolist() == [[True, False, True, False]]


def test_calibration_errors_in_opposite_directions_do_not_cancel():
    scores, right = np.repeat([0.55, 0.95], 4), np.array([1, 1, 1, 0, 1, 1, 1, 0], bool)
    assert calibration_error(scores, right) == pytest.approx(0.2)


def test_rare_words_are_lifted_but_never_past_the_likeliest():
    ranking = Ranking(rarity=np.array([0.1, 0.1, 10]), top_exponent=1)
    assert np.argsort(-ranking.ranks(np.array([0.9, 0.6, 0.2]))).tolist() == [0, 2, 1]
