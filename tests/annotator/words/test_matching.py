import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.words.matching import Matcher, fold
from annotator.words.vocabulary import Vocabulary


@pytest.mark.parametrize(
    ("singular", "plural"),
    [
        pair.split("/")
        for pair in [
            "dog/dogs", "sky/skies", "ski/skis", "cookie/cookies", "pie/pies", "tie/ties", "leaf/leaves",
            "wolf/wolves", "knife/knives", "wave/waves", "glove/gloves", "bus/buses", "house/houses",
            "horse/horses", "glass/glasses", "box/boxes", "axe/axes", "beach/beaches", "tomato/tomatoes",
            "shoe/shoes", "photo/photos", "person/people", "woman/women", "child/children", "goose/geese",
            "polar bear/polar bears", "cactus/cacti", "lens/lenses", "iris/irises", "canvas/canvases",
            "valve/valves", "TV/TVs", "menu/menus",
        ]
    ],
)  # fmt: skip
def test_singular_and_plural_find_each_other(singular, plural):
    assert Matcher([singular]).match(plural) == (singular,)
    assert Matcher([plural]).match(singular) == (plural,)


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("ski", "skies"),
        ("plan", "plane"),
        ("tea", "tease"),
        ("Mary", "Marie"),
        ("かき", "かぎ"),
        ("कम", "काम"),
    ],
)
def test_different_words_stay_apart(word, typed):
    assert Matcher([word]).match(typed) == ()


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("Café", "cafe"), ("Straße", "STRASSE"), ("Tromsø", "tromso"), ("İzmir", "izmir"), ("Ёлка", "елка"),
        ("Αθήνα", "ΑΘΗΝΑ"), ("كَلْب", "كلب"), ("close-up", "close up"), ("St John’s", "st john's"),
    ],
)  # fmt: skip
def test_case_accents_and_hyphens_need_not_be_typed(word, typed):
    assert Matcher([word, "other"]).match(typed) == (word,)


def test_the_closest_spelling_wins():
    matcher = Matcher(["båd", "bad", "Turkey", "turkey", "glass", "glasses"])
    assert matcher.match("båd") == matcher.match("BÅD") == matcher.match("båds") == ("båd",)
    assert matcher.match("bad") == matcher.match("Bad") == ("bad",)
    assert matcher.match("Turkey") == ("Turkey",)
    assert matcher.match("TURKEY") == ("Turkey", "turkey")
    assert matcher.match("Glasses") == ("glasses",)


def test_decomposed_letters_count_as_typed():
    assert Matcher(["bad", "båd", "Båd"]).match(unicodedata.normalize("NFD", "båd")) == ("båd",)


def test_synonyms_are_the_last_resort_and_work_both_ways():
    vocabulary = Vocabulary.parse("seagull = gull; mew", "test")
    assert Matcher(["seagull", "gull"], vocabulary.names_of).match("gulls") == ("gull",)
    assert Matcher(["seagull"], vocabulary.names_of).match("gulls") == ("seagull",)
    assert Matcher(["Gull", "Mew"], vocabulary.names_of).match("seagull") == ("Gull", "Mew")
    assert Matcher(["dog"], vocabulary.names_of).match("gull") == ()


@given(st.lists(st.text(), min_size=1))
def test_any_word_finds_itself(words):
    assert words[0] in Matcher(words).match(words[0])
    assert fold(words[0]) == fold(unicodedata.normalize("NFD", words[0]))


def test_looking_up_a_word_loads_no_numpy():
    script = (
        "import sys; from annotator.words.vocabulary import built_in_vocabulary;"
        "print(built_in_vocabulary().find('Gulls'), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["seagull", "False"]
