"""The default path: an encoder that reads text, and pictures that nobody has tagged."""

import pytest

from tests.indexer import tiny
from themetag import Annotator, Library

SUBJECTS = ("dog", "beach", "pizza", "zorblat")
"""The last is no built-in word."""


def shots(subject):
    return [f"{subject}{shot}.jpg" for shot in range(3)]


@pytest.fixture
def untrained(tiny_encoder, tmp_path, photos):
    tiny.fill(photos, SUBJECTS, 3)
    with Library(tmp_path / "library", encoder="tiny-text") as library:
        library.add(photos)
        yield library


def test_untagged_pictures_get_built_in_words_and_are_found_by_them(untrained, photos):
    for subject in SUBJECTS[:3]:
        assert tiny.names(untrained.search(subject)[:3]) == shots(subject)
    dog = untrained.show(photos / "dog0.jpg")
    assert {"dog", "animal"} <= tiny.guessed(dog)
    assert not {"beach", "pizza"} & tiny.guessed(dog)
    assert not tiny.yours(dog)
    assert not any(explanation.pictures for explanation in dog.evidence)


def test_a_phrase_finds_pictures_by_its_meaning_and_gibberish_finds_none(untrained):
    assert tiny.names(untrained.search('"sleepy dog"')) == shots("dog")
    assert tiny.names(untrained.search("zorblat")) == shots("zorblat")
    assert not untrained.search("xqzzy").total


def test_a_removed_built_in_word_stays_removed_after_training(untrained, photos):
    untrained.correct(photos / "dog0.jpg", add=["Rex"], remove=["dog"])
    untrained.learn()
    assert "dog0.jpg" not in tiny.names(untrained.search("dog"))
    assert tiny.names(untrained.search("Rex")[:1]) == ["dog0.jpg"]
    assert "beach" in tiny.guessed(untrained.show(photos / "beach0.jpg"))


def test_a_closed_vocabulary_is_tagged_by_meaning_with_no_other_word(untrained, photos, tmp_path):
    (tmp_path / "words.txt").write_text("dog < pet\npizza\n")
    untrained.learn(words=tmp_path / "words.txt")
    assert tiny.guessed(untrained.show(photos / "dog0.jpg")) == {"dog", "pet"}
    assert set().union(*map(tiny.guessed, untrained.pictures())) == {"dog", "pet", "pizza"}


def test_files_are_tagged_with_no_model_and_no_library(tiny_encoder, photos):
    (tagged,) = Annotator(encoder="tiny-text").tag(tiny.save(photos / "a.jpg", "dog"), top=2)
    assert {tag.word for tag in tagged.tags} == {"dog", "animal"}
