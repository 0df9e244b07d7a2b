"""Words outside the vocabulary, which go to the text encoder."""

import csv
from datetime import datetime

import numpy as np
import pytest

from annotator.encoders import load_encoder
from annotator.words.identity import WordIdentity
from annotator.words.vocabulary import built_in_vocabulary
from indexer.search.documents import Document
from indexer.search.search import Search
from tests.indexer import tiny

TEXT_ENCODER = tiny.TextEncoder("tiny-text")


def test_phrase_finds_its_pictures_and_an_absent_thing_finds_none(data, index, vectors, catalog):
    with (data / "corel5k/train.csv").open(encoding="utf-8") as file:
        keywords = {row["path"]: row["keywords"].split(";") for row in csv.DictReader(file)}
    stored = np.load(data / "features/corel5k-clip.npz")
    for path, features in zip(stored["paths"].tolist(), stored["features"], strict=True):
        if path in keywords:
            catalog.put(path, features)
    index.write(
        Document(path, 1, datetime(2000, 1, 1), position=catalog.rows[path].position) for path in keywords
    )
    vectors.rebuild()
    encoder = load_encoder("clip")
    search = Search(index, vectors, (), WordIdentity(), lambda: encoder)

    hits = search.find("tiger in the water", limit=10).hits
    assert len(hits) == 10
    assert sum("tiger" in keywords[hit.id] for hit in hits) >= 9
    for absent in ("laptop keyboard", "a dentist chair", "xqzzy", "asdfgh jkl", "quarterly report", "东京"):
        assert search.find(absent).total == 0
    assert len(search.find("a dentist chair", limit=5, closest=True).hits) == 5


@pytest.fixture
def search(index, vectors):
    """With the encoder `tiny-text`, over the built-in words."""
    return Search(index, vectors, built_in_vocabulary().words, WordIdentity(), lambda: TEXT_ENCODER)


@pytest.fixture
def shoot(add):
    def shoot(id, subject, words=(), **fields):
        add(id, words, features=TEXT_ENCODER.encode([tiny.photo(subject, sum(id.encode()))])[0], **fields)

    for n, subject in enumerate(["dog", "cat", "pizza"] * 3):
        shoot(f"{subject}{n}", subject, {subject: 0.9})
    return shoot


def test_words_side_by_side_come_before_the_same_words_apart(shoot, found):
    shoot("apart", "dog", folder_names=("dog show 2",), names=("IMG (1).jpg",))
    shoot("together", "pizza", folder_names=("dog show 1",))
    assert found("dog show 1")[:2] == ["together", "apart"]


def test_text_on_one_picture_only_adds_a_hit(shoot, found):
    dogs = found("a black dog")
    assert sorted(dogs) == ["dog0", "dog3", "dog6"] == sorted(found("my sleepy dog"))
    shoot("dress", "pizza", ["black", "dress"], captions=("her old black dress",))
    assert found("a black dog") == dogs
    shoot("said", "pizza", captions=("The dog is black",))
    shoot("rejected", "dog", removed=("dog",))
    assert found("a black dog") == ["said", *dogs]


def test_name_must_hold_but_a_town_that_is_also_a_word_need_not(shoot, found):
    shoot("hers", "dog", ["Anna", "dog"], keywords=("Anna",), places=("Nice",))
    shoot("her cat", "cat", ["Anna"], keywords=("Anna",))
    assert found("Anna sleepy dog") == found("anna sleepy dog") == found("Nice sleepy dog") == ["hers"]
    assert len(found("a nice dog")) == 4


def test_a_capital_makes_a_name_of_a_heading_and_in_a_filter_or_beside_other_words(shoot, found):
    for n in range(3):
        shoot(f"gadget{n}", "gadget")
    shoot("said", "dog", ["Gadget", "dog"], keywords=("Gadget",))
    assert found("Gadget")[0] == "said" and len(found("Gadget")) == 4
    assert found("Gadget sleepy dog") == found("", filter="Gadget") == ["said"]
    assert found(" OR ".join(["Gadget"] * 9)) == ["said"]
    shoot("beneath", "cat", ancestors=("Gadget",))
    assert sorted(found("Gadget")) == ["beneath", "said"]


def test_without_is_a_minus_and_a_possessive_is_its_word(shoot, found):
    shoot("both", "dog", ["dog", "ball", "Old Dog"], keywords=("Old Dog",))
    shoot("guessed", "dog", {"dog": 0.9, "ball": 0.9})
    assert sorted(found("dog without a ball")) == ["dog0", "dog3", "dog6"]
    assert found("dog's ball") == ["both", "guessed"]


@pytest.mark.parametrize(
    "text", ["dog running", "stone bench", "dinner parties", "garage door", "oven boxes"]
)
def test_a_word_that_describes_makes_a_phrase_of_two_tags(shoot, search, text):
    assert [term.kind for term in search.find(text).reading] == ["meaning"]


@pytest.mark.parametrize("text", ["dog building", "dog beach", "bench stone", "party dog"])
def test_other_tags_side_by_side_are_a_list(shoot, search, text):
    assert [term.kind for term in search.find(text).reading] == ["word", "word"]


def test_closest_pictures_follow_the_matches_and_keep_to_the_facts(shoot, search):
    shoot("old", "dog", taken=datetime(1999, 1, 1))
    shoot("untagged", "dog")
    pages = [search.find("dog 2024", limit=3, closest=True)]
    while pages[-1].next:
        pages.append(search.find("dog 2024", limit=3, cursor=pages[-1].next, closest=True))
    hits = [hit for page in pages for hit in page.hits]
    assert {page.total for page in pages} == {3}
    assert [hit.close for hit in hits] == [False] * 3 + [True] * 7
    assert hits[3].id == "untagged" and "old" not in {hit.id for hit in hits}


@pytest.mark.parametrize(
    "text", [" ".join(f"dog{chr(0x3B1 + n % 20)}{n}" for n in range(99)), "猫犬鳥".join(map(str, range(300)))]
)
def test_longest_phrase_is_answered(shoot, found, text):
    shoot("said", "pizza", captions=(text,))
    assert found(text)[0] == "said"
