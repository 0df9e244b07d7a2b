import pytest

from annotator.themes.wording import Term, _table, label_and_title
from annotator.words.vocabulary import built_in_vocabulary


def term(word):
    meaning = built_in_vocabulary().find(word) or ""
    return Term(word, meaning, built_in_vocabulary().broader(meaning))


@pytest.mark.parametrize(
    ("words", "label", "title"),
    [
        ("child", "Children", "Children"),
        ("birds", "Birds", "Birds"),
        ("sheep", "Sheep", "Sheep"),
        ("SUV", "SUVs", "SUVs"),
        ("skiing", "Skiing", "Skiing"),
        ("båd", "Båd", "Båd"),
        ("dog/snow", "in the snow", "Dogs in the snow"),
        ("dog/umbrella", "with an umbrella", "Dogs with an umbrella"),
        ("dog/puppy", "Puppies", "Puppies"),
        ("dog/water/sea", "in the sea", "Dogs in the sea"),
        ("toilet/sink", "with a sink", "Toilets with a sink"),
        ("dog/Rex", "Rex", "Dogs · Rex"),
        ("child/soccer", "playing soccer", "Children playing soccer"),
        ("child/boy/jumping", "jumping", "Boys jumping"),
        ("street/night", "at night", "Streets at night"),
        ("beach/dog", "Dogs", "Dogs on the beach"),
        ("skiing/child", "Children", "Skiing · Children"),
    ],
)
def test_a_title_reads_as_english(words, label, title):
    path, titles = list(map(term, words.split("/"))), []
    for depth in range(1, len(path) + 1):
        last, own = label_and_title(path[:depth], titles)
        titles.append(own)
    assert (last, own) == (label, title)


@pytest.mark.parametrize("table", ["roles", "forms", "activities", "places", "conditions", "uses"])
def test_the_tables_hold_only_built_in_words(table):
    assert _table(table).keys() <= set(built_in_vocabulary().words)
