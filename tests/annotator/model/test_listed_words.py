"""Teaching and removing, with the help of the words that need no training."""

import numpy as np
import pytest

from annotator.annotation import SEARCHABLE
from annotator.arrays import unit
from annotator.examples import Example
from annotator.model.model import Model
from annotator.training import train
from tests.annotator.synthetic import scores
from tests.indexer.tiny import TextEncoder, direction_of

SUBJECTS = ("horse", "dog", "pizza", "boat", "guitar", "castle", "bridge", "cake")


def photo(seed, noise=0.6, **subjects):
    grain = unit(np.random.default_rng([seed, *"".join(subjects).encode()]).normal(size=256))
    mixed = sum(share * direction_of(subject) for subject, share in subjects.items())
    return unit(mixed + noise * grain).astype(np.float32)


def correct(model, pictures, **said):
    for number, features in enumerate(pictures):
        model.teach(Example(f"{said}{number}", features, keyworded=False, **said))


def mean_score(model, word, pictures):
    return np.mean([scores(model, features)[word] for features in pictures])


SAMPLE = [Example(f"{s}{n}", photo(n, **{s: 1})) for s in SUBJECTS for n in range(15)]


@pytest.fixture(scope="module")
def snapshot():
    return train([], TextEncoder("tiny-text"), for_library=True, untagged=SAMPLE).snapshot


def test_a_name_taught_on_unlike_horses_finds_the_others_and_no_dog(snapshot):
    model = Model(snapshot)
    correct(model, [photo(n, horse=1, **{f"setting{n}": 1}) for n in range(5)], words=("Dobbin",))
    assert mean_score(model, "Dobbin", [photo(n, horse=1, elsewhere=1.5) for n in range(5)]) > 0.3
    assert mean_score(model, "Dobbin", [photo(n, dog=1) for n in range(50, 55)]) < SEARCHABLE / 3


@pytest.mark.parametrize("retrained", [False, True])
def test_removals_clear_the_wrong_tags_of_their_kind_and_leave_the_right_ones(snapshot, retrained):
    model, mistaken = Model(snapshot), [photo(n, 1.0, horse=1, greyhoundish=0.8) for n in range(15)]
    horses = [photo(n, 1.0, horse=1, **{f"setting{n}": 0.8}) for n in range(10)]
    assert mean_score(model, "horse", mistaken[5:]) > 0.5
    before = mean_score(model, "horse", horses)
    correct(model, mistaken[:5], rejected=("horse",))
    if retrained:
        said = [Example(f"no{n}", mistaken[n], rejected=("horse",), keyworded=False) for n in range(5)]
        model = train(said, TextEncoder("tiny-text"), for_library=True, untagged=SAMPLE)
    assert sum(scores(model, features)["horse"] < 0.5 for features in mistaken[5:]) >= 8
    assert mean_score(model, "horse", horses) > 0.9 * before


def test_one_removal_holds_for_the_rest_of_its_burst_and_for_no_other_horse(snapshot):
    model, frame = Model(snapshot), photo(50, horse=1)
    correct(model, [frame], rejected=("horse",))
    assert scores(model, unit(frame + 0.1 * photo(0, shake=1)))["horse"] < SEARCHABLE
    assert min(scores(model, photo(n, horse=1))["horse"] for n in range(51, 56)) > 0.5
