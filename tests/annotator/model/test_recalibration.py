from types import SimpleNamespace

import numpy as np
import pytest

from annotator.feedback.recalibration import Recalibration

SCORES = np.array([0.6, 0.97, 0.6], np.float32)


def adjusted(recalibration):
    scores = SCORES[None].copy()
    recalibration.adjust(scores)
    return scores[0]


def test_repeated_removals_take_a_words_weak_tags_and_leave_its_sure_ones():
    # A picture's features are its zero-shot scores.
    fallback = SimpleNamespace(zero_shot=SimpleNamespace(probabilities=np.asarray), columns=np.arange(3))
    recalibration = Recalibration(fallback)
    for number in range(5):
        assert number > 2 or adjusted(recalibration) == pytest.approx(SCORES)
        recalibration.set(f"no {number}", np.full(3, 0.8), [], [0, 1])
    weak, sure, other = adjusted(recalibration)
    assert weak < 0.5 and sure > 0.9 and other == SCORES[2]
    for number in range(20):
        recalibration.set(f"yes {number}", np.zeros(3), [0], [])
    assert adjusted(recalibration)[0] > 0.5
    for number in range(5):
        recalibration.drop(f"no {number}")
    assert adjusted(recalibration) == pytest.approx(SCORES)
