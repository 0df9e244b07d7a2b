"""Albums, trips, bursts and taught words, in a library that is mostly untagged."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from annotator.arrays import unit
from annotator.encoders import load_encoder
from annotator.examples import Example
from annotator.labels import read_labels
from annotator.model.model import Model
from annotator.training import train
from annotator.words.vocabulary import built_in_vocabulary
from tests.annotator.synthetic import Mute, collection, scores, shot, shown, untagged
from tests.indexer.tiny import TextEncoder, direction_of

SUBJECTS = [f"subject {number}" for number in range(40)]
OTHERS = list(collection(300, subjects=SUBJECTS))
JULY = datetime(2019, 7, 1)


def library(keyworded):
    keys = {picture.key for picture in keyworded}
    return train(keyworded, Mute, untagged=untagged(p for p in OTHERS if p.key not in keys))


def shots(subject, count, *words, **origin):
    return [Example(f"{subject}{i}", shot(subject, seed=i, noise=0.9), words, **origin) for i in range(count)]


def dated(pictures, apart):
    return [replace(picture, taken=JULY + i * apart) for i, picture in enumerate(pictures)]


@pytest.mark.parametrize("count", [3, 7, 8, 20, 60])
def test_an_album_stays_put_at_any_size_while_a_visible_keyword_spreads(count):
    model = library([replace(p, words=("Holiday",)) for p in OTHERS[:count]] + shots("dog", 20, "Rex"))
    assert sum("Holiday" in shown(model, p.features, key=p.key) for p in OTHERS[100:]) <= 2
    assert shown(model, shot("dog", seed=99)) == {"Rex"}
    assert model.report.quality is None


@pytest.mark.parametrize(
    ("pictures", "spreads"),
    [
        (dated(shots("hill", 20, "Skye"), timedelta(hours=8)), False),
        (shots("hill", 20, "Skye", folder="/photos/2019-07 Scotland"), False),
        (shots("hill", 20, "Skye 2019"), False),
        (dated(shots("hill", 20, "Skye"), timedelta(days=20)), True),
        (shots("hill", 20, "Skye", folder="/photos/Skye"), True),
        (dated(shots("hill", 5, "Skye", keyworded=False), timedelta(hours=1)), True),
    ],
)
def test_a_keyword_that_covers_one_trip_names_the_trip(pictures, spreads):
    model = library(pictures)
    assert bool(shown(model, shot("hill", seed=99))) == spreads
    assert bool(model.report.unseen_words) != spreads


def test_a_keyword_that_stands_out_within_its_trip_spreads():
    zoo = dated(shots("tiger", 12, "Shere Khan") + untagged(OTHERS[:60]), timedelta(minutes=2))
    model = train(zoo[:12], Mute, untagged=zoo[12:] + untagged(OTHERS[60:]))
    assert shown(model, shot("tiger", seed=99)) == {"Shere Khan"}


def test_an_albums_pictures_do_not_count_against_other_words():
    pictures = list(collection(300))
    album = [replace(picture, words=("Holiday",)) for picture in pictures[100:]]
    model = train(pictures[:100] + album, Mute, for_library=True)
    assert model.report.quality.pictures == 100 and model.report.quality.precision_shown > 0.9
    assert scores(model, shot("dog"))["dog"] > 0.9


@pytest.mark.parametrize("in_library", [False, True])
def test_bursts_do_not_make_a_coins_toss_look_learnable(in_library):
    random = np.random.default_rng(0)
    frames = [
        replace(
            picture, key=f"{picture.key}-{i}", words=words, features=picture.features + 0.02 * shot(seed=i)
        )
        for picture in OTHERS[:60]
        for words in [(str(random.choice(["heads", "tails"])),)]
        for i in range(4)
    ]
    model = train(frames, Mute, for_library=in_library)
    assert model.report.quality is None or model.report.quality.mean_ap < 0.7
    assert max(max(scores(model, p.features).values()) for p in OTHERS[60:120]) < 0.5


def test_a_training_does_not_weaken_a_word_that_was_taught_on_keyworded_pictures():
    pictures = list(collection(300))
    dogs = [picture for picture in pictures if picture.words == ("dog",)]
    taught = [replace(dog, words=("dog", "Rex"), taught=("Rex",)) for dog in dogs[:5]]
    model = train(pictures, Mute, for_library=True)
    for example in taught:
        model.teach(example)
    keys = {example.key for example in taught}
    again = train(taught + [p for p in pictures if p.key not in keys], Mute, for_library=True)
    before, after = (
        [scores(m, dog.features, key=dog.key)["Rex"] for dog in dogs[5:]] for m in (model, again)
    )
    assert np.mean(before) > 0.5 and after == pytest.approx(before, abs=0.05)


DESCRIBED = list(collection(200)) + shots("dog", 40, "dog")
DOGS = [picture for picture in DESCRIBED if picture.words == ("dog",)]


def with_word(pictures, word, chosen):
    keys = {picture.key for picture in chosen}
    return [replace(p, words=(*p.words, word)) if p.key in keys else p for p in pictures]


def on_new_dogs(model, word, *breed):
    return np.mean([scores(model, shot("dog", *breed, seed=seed))[word] for seed in range(90, 95)])


@pytest.mark.parametrize("way", ["on old pictures", "on new pictures", "beside an old use"])
def test_a_new_keyword_keeps_its_reach_through_trainings(way, tmp_path):
    old = with_word(DESCRIBED, "pet", DOGS[:1]) if way == "beside an old use" else DESCRIBED
    now = (
        old + shots("dog", 5, "dog", "pet")
        if way == "on new pictures"
        else with_word(DESCRIBED, "pet", DOGS[:6])
    )
    model = train(old, Mute, for_library=True)
    for example in now:
        if "pet" in example.words:
            model.teach(example)
    before = on_new_dogs(model, "pet")
    for _ in range(2):
        train(now, Mute, for_library=True, previous=model).save(tmp_path / "model")
        model = Model.load(tmp_path / "model")
        assert on_new_dogs(model, "pet") > 0.9 * before > 0.45
    assert "pet" not in [each.word for each in model.report.by_word if each.pictures]


def test_a_word_that_was_always_there_is_denied_by_the_pictures_that_lack_it():
    pictures = with_word(DESCRIBED, "pet", DOGS[:5])
    model = train(pictures, Mute, for_library=True, previous=train(pictures, Mute, for_library=True))
    assert on_new_dogs(model, "pet") < 0.5


def test_older_pictures_still_deny_a_new_word_that_can_be_told_from_them():
    spotted = [Example(f"new{i}", shot("dog", "spots", seed=i), ("dog", "Pongo")) for i in range(12)]
    model = train(
        DESCRIBED + spotted, Mute, for_library=True, previous=train(DESCRIBED, Mute, for_library=True)
    )
    assert on_new_dogs(model, "Pongo", "spots") > 0.5 > 3 * on_new_dogs(model, "Pongo")


@pytest.mark.parametrize(("chosen", "spreads"), [(DOGS[-5:], True), (DOGS[::11], False)])
def test_pictures_taken_before_a_words_first_one_do_not_deny_it(chosen, spreads):
    model = train(dated(with_word(DESCRIBED, "pet", chosen), timedelta(days=9)), Mute, for_library=True)
    assert (on_new_dogs(model, "pet") > 0.5) == spreads


def test_a_word_that_is_on_one_frame_of_each_burst_is_not_denied():
    frames = [replace(dog, key=f"{dog.key}b", features=dog.features + 0.02 * shot()) for dog in DOGS[:6]]
    model = train(with_word(DESCRIBED, "pet", DOGS[:6]) + frames, Mute, for_library=True)
    assert on_new_dogs(model, "pet") > 0.5


def test_a_name_reaches_its_look_alikes_unless_they_have_names_of_their_own():
    alone = with_word(DESCRIBED, "Rex", DOGS[:5])
    among_others = with_word(alone, "Bella", DOGS[5:])
    scored = [on_new_dogs(train(each, Mute, for_library=True), "Rex") for each in (alone, among_others)]
    assert scored[0] > 0.7 > 0.5 > scored[1]


def test_a_new_name_does_not_go_to_pictures_that_had_another():
    old = with_word(DESCRIBED, "Rex", DOGS[5:])
    previous = train(old, Mute, for_library=True)
    model = train(with_word(old, "Bella", DOGS[:5]), Mute, for_library=True, previous=previous)
    assert not any("Bella" in shown(model, dog.features, key=dog.key) for dog in DOGS[10:20])


def test_what_was_judged_is_saved_with_the_model(tmp_path):
    model = library(dated(shots("hill", 20, "Skye"), timedelta(hours=8)) + shots("dog", 5, "Rex"))
    model.save(tmp_path / "model")
    for features in (shot("hill"), shot("dog")):
        assert scores(Model.load(tmp_path / "model"), features) == scores(model, features)


def test_crops_of_a_real_photo_are_one_shot_in_a_small_library(data):
    encoder, random, frames = load_encoder("clip"), np.random.default_rng(0), []
    for row in read_labels(data / "flickr8k" / "train.csv").rows[:2400:120]:
        with Image.open(row.path) as photo:
            boxes = [
                (0, 0, 224, 224),
                *((x, y, x + 192, y + 192) for x, y in random.integers(32, size=(3, 2)).tolist()),
            ]
            features = encoder.encode([photo.crop(box).resize((224, 224)) for box in boxes])
        words = (*row.keywords, str(random.choice(["keep", "maybe"])))
        frames += [Example(f"{row.named}{n}", frame, words) for n, frame in enumerate(features)]
    model = train(frames, encoder, for_library=True)
    assert len(set(model.snapshot.learned.groups)) <= 24
    assert all(model.snapshot.log_odds[model.words.index(word)] < 0 for word in ("keep", "maybe"))


def test_a_words_only_picture_does_not_flatter_the_reported_precision():
    encoder, words = TextEncoder("tiny-text"), built_in_vocabulary().words[::30]
    pictures = [
        Example(
            word,
            unit(direction_of(word) + direction_of(["dog", "pizza"][n % 2])),
            (word, *["dog"] * (n % 4 == 0)),
        )
        for n, word in enumerate(words)
    ]
    assert train(pictures, encoder, for_library=True).report.quality.precision_shown < 0.6
