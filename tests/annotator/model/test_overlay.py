"""Corrections, applied to a batch of pictures."""

import numpy as np

from annotator.examples import Example
from annotator.model.overlay import Overlay
from annotator.training import train
from tests.annotator.synthetic import Mute, collection, shot

PICTURES = list(collection(100))
REGIONS = {
    picture.key: (100 * np.array([shot(word, seed=n) for word in (picture.words * 4)[:4]])).astype(np.int8)
    for n, picture in enumerate(PICTURES)
}


def test_a_pictures_scores_are_the_same_to_the_bit_in_any_batch():
    snapshot = train(PICTURES, Mute).snapshot
    overlay = Overlay(snapshot, snapshot.identity, lambda keys: {key: REGIONS[key] for key in keys})
    for step, picture in enumerate(PICTURES[:12], start=1):
        name, wrong = f"my {picture.words[0]}", picture.words[1:]
        overlay.teach(Example(picture.key, picture.features, (name,), wrong, False, steps={name: step}))
    before = np.random.default_rng(0).random((len(PICTURES), len(snapshot.words)), np.float32)
    placed = snapshot.dictionary.space.place(np.array([picture.features for picture in PICTURES]))
    given = before, placed, [*REGIONS], [None if n % 5 else each for n, each in enumerate(REGIONS.values())]
    together = overlay.correct(*given)
    assert (
        together[:, len(snapshot.words) :].max() > 0.5 and (together[:, : len(snapshot.words)] < before).any()
    )
    for size in (1, 7):
        batches = ([part[n : n + size] for part in given] for n in range(0, len(PICTURES), size))
        assert np.array_equal(np.concatenate([overlay.correct(*batch) for batch in batches]), together)
