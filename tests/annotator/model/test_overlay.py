"""Corrections, applied to a batch of pictures."""

import numpy as np
import pytest

from annotator.annotation import SEARCHABLE
from annotator.arrays import unit
from annotator.examples import Example
from annotator.model.model import Model
from annotator.model.overlay import Overlay
from annotator.training import train
from tests.annotator.synthetic import Mute, collection, scores, shot, untagged

PICTURES = list(collection(100))
REGIONS = {
    picture.key: (100 * np.array([shot(word, seed=n) for word in (picture.words * 4)[:4]])).astype(np.int8)
    for n, picture in enumerate(PICTURES)
}


@pytest.mark.parametrize("is_sampled", [False, True])
def test_a_pictures_scores_are_the_same_to_the_bit_in_any_batch(is_sampled):
    snapshot = train(PICTURES, Mute).snapshot
    overlay = Overlay(snapshot, snapshot.identity, lambda keys: {key: REGIONS[key] for key in keys})
    for step, picture in enumerate(PICTURES[:12], start=1):
        name, wrong = f"my {picture.words[0]}", picture.words[1:]
        overlay.teach(Example(picture.key, picture.features, (name,), wrong, False, steps={name: step}))
    if is_sampled:
        overlay.measure_against(PICTURES[::2])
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


def taught(yeses, noes):
    model = Model(train(untagged(PICTURES), Mute, untagged=untagged(collection(60, seed=2))).snapshot)
    for n, features in enumerate(yeses):
        model.teach(Example(f"yes {n}", features, ("Rex",), keyworded=False))
    for n, features in enumerate(noes):
        model.teach(Example(f"no {n}", features, (), ("Rex",), keyworded=False))
    return model


def test_a_no_makes_no_picture_likelier():
    yeses, noes, others = ([shot("dog", seed=10 * kind + n, noise=1) for n in range(5)] for kind in range(3))
    before, after = ([scores(taught(yeses, some), each)["Rex"] for each in others] for some in ([], noes))
    assert all(now <= then for now, then in zip(after, before, strict=True)) and sum(after) < sum(before)


def test_a_removal_does_not_overrule_for_a_picture_that_is_nearer_to_an_added_one():
    rex, bella = (shot("dog", seed=seed, noise=0.3) for seed in (1, 2))
    model = taught([rex], [bella])
    assert (
        scores(model, unit(3 * rex + bella))["Rex"] > SEARCHABLE > scores(model, unit(rex + 3 * bella))["Rex"]
    )
