import numpy as np

from annotator.methods.cooccurrence import MOST_LIFTS, Cooccurrence


def test_word_that_comes_with_thousands_of_others_keeps_its_strongest_lifts():
    truth = np.zeros((2, 3000), bool)
    truth[0] = truth[1, [0, 2999]] = True
    lifts = Cooccurrence.fit(np.full(truth.shape, 0.01, np.float32), truth).lifts
    assert np.diff(lifts.indptr).max() == MOST_LIFTS
    assert lifts[0, 2999] == lifts[[0]].max() > 0
