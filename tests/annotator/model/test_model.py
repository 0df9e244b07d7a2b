from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from annotator.errors import ThemetagError
from annotator.evaluation import evaluate
from annotator.examples import Example
from annotator.methods import MethodName
from annotator.methods.registry import METHODS
from annotator.sparse.coding import Coding
from annotator.training import train
from annotator.words.vocabulary import Vocabulary
from tests.annotator.synthetic import SUBJECTS, Mute, collection, scores, shot, shown, untagged

PICTURES = list(collection(400))


@pytest.fixture
def model():
    return train(PICTURES, Mute)


def best(model, features, count):
    return {tag.word for tag in model.score(features).best(count)}


@pytest.mark.parametrize(
    ("method", "coding"),
    [
        *((name, Coding()) for name in METHODS),
        ("multisc", Coding(exact=True)),
        ("multisc", Coding(single_layer=True)),
    ],
)
def test_every_method_finds_the_subject_of_a_new_picture(method, coding):
    # Few pictures a word: in one layer, as many as there are dimensions would reconstruct anything.
    model = train(PICTURES[:100], Mute, method=method, coding=coding)
    assert "dog" in best(model, shot("dog"), 2 if coding.exact else 1)
    assert bool(model.annotate(shot("dog", "snow")).themes) != coding.single_layer


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 2, 3, 11])
def test_a_handful_of_pictures_makes_a_model(method, count):
    model = train(PICTURES[:count], Mute, method=method)
    assert all(0 <= score <= 1 for score in scores(model, shot("dog")).values())
    assert set(model.words) == {word for picture in PICTURES[:count] for word in picture.words}


def test_the_commands_offer_every_method():
    assert get_args(MethodName) == tuple(METHODS)


def test_an_unknown_method_is_refused_with_the_choices():
    with pytest.raises(ThemetagError, match="fused, multisc"):
        train(PICTURES, Mute, method="magic")


def test_themes_name_the_subjects_and_their_weights_add_up(model):
    themes = model.annotate(shot("dog")).themes
    assert themes[0].label == "Dogs"
    assert sum(theme.weight for theme in themes) == pytest.approx(1, abs=1e-3)


def test_a_training_picture_is_left_out_of_its_own_dictionary():
    mislabelled = Example("odd", shot("dog", "snow"), ("cake",))
    model = train([*PICTURES, mislabelled], Mute)
    assert shown(model, mislabelled.features, key="odd") == {"dog", "snow"}
    assert "Cake" not in model.annotate(mislabelled.features, key="odd").themes[0].label


def test_scores_mean_what_they_say():
    model = train(list(collection(1200, noise=3)), Mute)
    quality = evaluate(model, list(collection(1000, seed=1, noise=3))).quality
    assert 0.6 < quality.precision_shown < 0.95
    assert quality.calibration_error < 0.05


def test_a_picture_unlike_any_gets_no_tag_even_of_a_word_that_all_have():
    model = train([replace(picture, words=(*picture.words, "photo")) for picture in PICTURES], Mute)
    assert shown(model, shot("dog")) == {"dog", "photo"}
    assert shown(model, shot("volcano", "lava", "ash", "night")) == set()


def test_a_word_that_people_mostly_leave_out_is_still_shown():
    random = np.random.default_rng(0)
    sparse = [
        replace(p, words=("mine", *(w for w in p.words if random.random() < 0.35))) for p in collection(1500)
    ]
    dog = scores(train(sparse, Mute), shot("dog"))
    assert dog["dog"] > 0.5 > 5 * dog["snow"]


def test_a_word_that_cannot_be_seen_is_reported_and_not_spread():
    dated = [replace(p, words=(*p.words, "2019")) if i % 3 else p for i, p in enumerate(PICTURES)]
    model = train(dated, Mute)
    model.teach(Example("new", shot("dog"), ("2019",), keyworded=False))
    assert model.report.unseen_words == ("2019",)
    assert scores(model, shot("dog", seed=1))["2019"] < 0.02
    assert not any("2019" in theme.label for theme in model.themes)


@pytest.mark.parametrize("method", METHODS)
def test_in_a_library_no_method_spreads_it(method):
    dated = [replace(p, words=(*p.words, "2019")) if i % 3 else p for i, p in enumerate(PICTURES)]
    model = train(dated, Mute, method=method, for_library=True)
    assert model.report.unseen_words == ("2019",)
    assert "2019" not in {tag.word for p in collection(30, seed=1) for tag in model.annotate(p.features).tags}


def test_nor_is_such_a_word_spread_from_corrections():
    pictures = list(collection(400, subjects=[f"subject {number}" for number in range(100)]))
    chosen = [Example(p.key, p.features, ("to print",), keyworded=False) for p in pictures[:30]]
    model = train(chosen, Mute, untagged=untagged(pictures[30:]))
    assert model.report.unseen_words == ("to print",)
    assert not any(model.annotate(picture.features).tags for picture in pictures[30:])


def test_words_stay_as_typed_and_the_commoner_case_stands_for_both():
    spelled = {"dog": "Hund", "boat": "båd", "snow": "雪", "beach": "bad"}
    pictures = [replace(p, words=tuple(spelled.get(word, word) for word in p.words)) for p in PICTURES]
    model = train([*pictures, Example("x", shot("dog"), ("HUND",))], Mute)
    assert set(model.words) == {spelled.get(word, word) for word in SUBJECTS}


def test_a_closed_vocabulary_joins_synonyms_adds_broader_words_and_learns_no_other():
    model = train(PICTURES, Mute, vocabulary=Vocabulary.parse("hound = dog < animal\nsnow", "words"))
    model.teach(Example("new", shot("cake"), ("cake",), keyworded=False))
    assert set(model.words) == {"hound", "animal", "snow"}
    assert shown(model, shot("dog", "cake")) == {"hound", "animal"}
    assert "beach" in model.report.advice[0]
    assert {word for example in model.examples() for word in example.words} == set(SUBJECTS)


def test_evidence_is_training_pictures_that_have_the_word(model):
    words = {picture.key: picture.words for picture in PICTURES}
    dog, unknown = model.explain(shot("dog", "snow"), ["dog", "zebra"])
    assert dog.pictures and all("dog" in words[each.key] for each in dog.pictures)
    assert "Dogs" in dog.themes[0].label
    assert unknown.pictures == ()


def test_a_forgotten_picture_or_a_removed_word_leaves_the_evidence(model):
    def witnesses():
        return [each.key for each in model.explain(shot("dog", "snow"), ["dog"])[0].pictures]

    first, second = witnesses()[:2]
    model.forget(first)
    model.teach(replace(next(p for p in PICTURES if p.key == second), words=("snow",)))
    assert not {first, second} & {*witnesses()}
    assert first not in {example.key for example in model.examples()}
    model.teach(next(p for p in PICTURES if p.key == first))
    assert first in witnesses()


def test_a_new_word_spreads_from_a_few_pictures_to_their_like_only(model):
    before = scores(model, shot("kitchen"))
    for seed in range(3):
        model.teach(Example(f"rex{seed}", shot("dog", "rex", seed=seed), ("Rex",), keyworded=False))
    assert shown(model, shot("dog", "rex", seed=9)) == {"dog", "Rex"}
    assert scores(model, shot("kitchen")) == pytest.approx(before | {"Rex": 0}, abs=0.03)
    assert {each.key for each in model.explain(shot("dog", "rex", seed=9), ["Rex"])[0].pictures} == {
        "rex0",
        "rex1",
        "rex2",
    }


def test_a_removal_lowers_the_word_on_similar_pictures_until_it_is_taken_back(model):
    wolf, another = shot("dog", "wolf", seed=1), shot("dog", "wolf", seed=2)
    before = scores(model, another)["dog"]
    model.teach(Example("wolf", wolf, rejected=("dog",), keyworded=False))
    assert scores(model, another)["dog"] < 0.5 < before
    assert "dog" in shown(model, shot("dog", "beach"))
    model.teach(Example("wolf", wolf, keyworded=False))
    assert scores(model, another)["dog"] == before


def test_removals_from_a_few_true_dogs_leave_most_other_dogs_their_tag(model):
    others = [shot("dog", place, seed=seed) for place in ("beach", "snow") for seed in range(10, 15)]
    for seed in range(2):
        model.teach(Example(f"slip{seed}", shot("dog", seed=seed), rejected=("dog",), keyworded=False))
    assert sum("dog" in shown(model, other) for other in others) >= 8


def test_corrections_outlast_retraining():
    corrections = [
        Example("rex", shot("boat", "rex"), ("Rex",), keyworded=False),
        Example("wolf", shot("dog", "wolf"), rejected=("dog",), keyworded=False),
    ]
    model = train(list(train(PICTURES + corrections, Mute).examples()), Mute)
    assert "Rex" in shown(model, shot("boat", "rex", seed=1, noise=0.3))
    assert "dog" not in shown(model, shot("dog", "wolf", seed=1))


def test_a_librarys_only_keyword_does_not_go_to_all_its_pictures():
    keyworded = [Example(f"rex{seed}", shot("dog", "rex", seed=seed), ("Rex",)) for seed in range(30)]
    model = train(keyworded, Mute, untagged=untagged(PICTURES))
    assert shown(model, shot("dog", "rex", seed=99)) == {"Rex"}
    assert not any(shown(model, p.features, key=p.key) for p in PICTURES[:60] if "dog" not in p.words)


def test_given_words_are_not_given_back_and_lift_their_company():
    pairs = [
        replace(p, words=(*p.words, "leash", "walk")) if "dog" in p.words and i % 2 else p
        for i, p in enumerate(PICTURES)
    ]
    model, dog = train(pairs, Mute), shot("dog")
    assert scores(model, dog, given=["leash"])["walk"] > scores(model, dog)["walk"] + 0.05
    assert "leash" not in {tag.word for tag in model.annotate(dog, given=["Leash"]).tags}


def test_themes_keep_their_ids_and_a_new_subject_never_gets_an_old_one(model):
    def ids(model):
        return {theme.words: theme.id for theme in model.themes}

    kept = [picture for picture in PICTURES if "cake" not in picture.words]
    later = train([*collection(40, seed=3, subjects=("moon", "tent")), *kept], Mute, previous=model)
    old, new = ids(model), ids(later)
    assert all(new[label] == old[label] for label in old.keys() & new.keys())
    assert len(old.keys() & new.keys()) > 10
    assert not {new[label] for label in new if "moon" in label} & {*old.values()}


def test_held_out_quality_does_not_reward_remembering():
    random = np.random.default_rng(0)
    senseless = [replace(p, words=(f"w{random.integers(60)}",)) for p in PICTURES]
    assert train(senseless, Mute).report.quality.mean_ap < 0.08
    assert train(senseless, Mute, for_library=True).report.quality is None
    assert train(PICTURES, Mute, for_library=True).report.quality.mean_ap > 0.95


def test_ten_thousand_words_are_no_obstacle():
    pictures = [
        replace(p, words=(*p.words, *(f"w{25 * i + k}" for k in range(25)))) for i, p in enumerate(PICTURES)
    ]
    model = train(pictures, Mute)
    assert len(model.words) == 10_008
    assert shown(model, shot("dog", "snow")) == {"dog", "snow"}
