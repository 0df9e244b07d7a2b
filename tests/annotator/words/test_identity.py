import random

import pytest

from annotator.errors import ThemetagError
from annotator.words.identity import OPEN, WordIdentity
from annotator.words.vocabulary import Vocabulary
from annotator.words.word_list import WordList


def listing(text, closed=None):
    return WordIdentity(closed and Vocabulary.parse(closed, "closed"), WordList.parse(text, "list"))


@pytest.mark.parametrize(
    "spellings", [("Tiger", "tiger", "TIGERS"), ("bird", "Birds"), ("Zone-B", "zone b"), ("Rex", "rex")]
)
def test_case_number_and_hyphens_are_spellings_of_one_word(spellings):
    assert len(set(map(OPEN.key, spellings))) == 1


@pytest.mark.parametrize("words", [("får", "far"), ("llama", "alpaca")])
def test_people_may_keep_apart_what_only_looks_alike(words):
    assert len(set(map(OPEN.key, words))) == 2


def test_a_search_finds_every_spelling_synonym_and_namesake_with_its_own_first():
    spellings = OPEN.among(["daisy", "Daisy", "bird", "birds", "woman", "Lady", "Tromsø", "má", "mà"])
    assert spellings.find("Daisy") == ("Daisy", "daisy")
    assert spellings.find("birds") == ("birds", "bird")
    assert set(spellings.find("women")) == {"woman", "Lady"}
    assert spellings.find("tromso") == ("Tromsø",)
    assert spellings.find("má") == ("má",)
    assert spellings.find("unicycles") == ()


def test_one_more_word_never_finds_fewer():
    words = [
        "Sky",
        "sky",
        "skies",
        "café",
        "cafe",
        "Tromsø",
        "tromso",
        "people",
        "person",
        "Person",
        "båd",
        "bad",
        "glass",
        "glasses",
        "kid",
        "child",
    ]
    shuffler = random.Random(0)
    for _ in range(100):
        *some, one_more, typed = shuffler.choices(words, k=7)
        after = OPEN.among([*some, one_more])
        assert set(OPEN.among(some).find(typed)) <= set(after.find(typed))
        assert one_more in after.find(one_more)


def test_a_closed_vocabulary_joins_its_synonyms_and_names_broader_words():
    identity = listing("", closed="aircraft = plane\njet < aircraft")
    assert identity.key("Planes") == identity.key("aircraft") != identity.key("jet")
    assert set(identity.among(["plane", "aircraft", "jet"]).find("plane")) == {"plane", "aircraft"}
    assert identity.broader("jets") == ("aircraft",)
    assert identity.respelled("plane") == "plane"
    assert not identity.allows("dog")


def test_a_renamed_built_in_word_answers_to_its_old_names():
    identity = listing("Hund = dog < Tier")
    assert identity.respelled("Dogs") == identity.meaning("doggy") == "Hund"
    assert identity.among(["Hund", "cat"]).find("doggy") == ("Hund",)
    assert identity.broader("dog") == ("Tier",)


def test_words_that_the_owner_lists_stay_apart():
    identity = listing("båd\nbad\nglass\nglasses\nDaisy\ndaisy\nllama\nalpaca\n#! ban: daisy")
    spellings = identity.among(identity.word_list.vocabulary.words)
    assert all(spellings.find(word) == (word,) for word in identity.word_list.vocabulary.words)
    assert identity.key("glass") != identity.key("Glasses")
    assert identity.is_banned("daisy") and not identity.is_banned("Daisy")


def test_a_list_comes_back_from_its_text():
    words = WordList.parse("jet < aircraft\n#! Ban: man\n #!no-spread: Italy: 2019\n# ban: no", "list")
    assert (words.banned, words.spread) == ({"man"}, {"Italy: 2019": False})
    assert WordList.parse(words.to_text(), "list") == words
    with pytest.raises(ThemetagError, match="line 2: write '#! ban"):
        WordList.parse("jet\n#! bann: man", "list")


def test_a_rename_takes_the_decisions_along_and_can_be_reversed():
    words = WordList.parse("jet < plane\nplane < vehicle\n#! no-spread: plane", "list")
    renamed = words.renamed("plane", "aircraft")
    assert renamed.vocabulary.broader("jet") == ("aircraft", "vehicle")
    assert renamed.spread == {"aircraft": False}
    assert renamed.renamed("aircraft", "plane").vocabulary.names_of("aircraft") == ("plane", "aircraft")


@pytest.mark.parametrize(("word", "name"), [("poodle", "animal"), ("animal", "poodle")])
def test_a_merge_along_the_tree_makes_no_circle(word, name):
    merged = WordList.parse("poodle < dog\ndog < animal", "list").renamed(word, name).vocabulary
    assert (merged.broader("dog"), merged.broader(name), merged.find(word)) == ((name,), (), name)


def test_listing_a_word_leaves_those_alone_that_only_look_like_it():
    identity = listing("tumbler = glass\nschlecht = bad", closed="glass\nglasses\nbåd")
    names = [*map(identity.name, ("Glass", "glasses", "BAD", "båd"))]
    assert names == ["tumbler", "glasses", "schlecht", "båd"]


def test_a_backups_list_adds_to_the_librarys_own():
    own, backup = (WordList.parse(t, "list") for t in ("Hund = dog", "dog < pet\nKatze = cat\n#! ban: cat"))
    assert own.over(backup).to_text() == "Hund = dog\nKatze = cat\npet\n#! ban: Katze\n"
