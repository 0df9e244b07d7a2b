import numpy as np
import pytest

from indexer.search.documents import Deletion


@pytest.fixture
def related(search):
    return lambda id, **options: [picture.id for picture in search.related(id, **options)]


def test_words_themes_and_looks_each_make_a_picture_more_related(add, search):
    axes = np.eye(64)
    add("start", ["dog"], axes[0], themes={"t1": 1})
    add("all", ["dog"], axes[0] + axes[1], themes={"t1": 1})
    add("words and theme", ["dog"], axes[2], themes={"t1": 1})
    add("words", ["dog"], axes[3], themes={"t2": 1})
    add("nothing", ["cat"], axes[4], themes={"t2": 1})
    found = search.related("start")
    assert [picture.id for picture in found] == ["all", "words and theme", "words", "nothing"]
    assert 1 > found[0].score > found[1].score > found[2].score > found[3].score == 0


def test_related_picture_names_the_theme_that_links_it_most(add, search):
    add("start", ["dog"], themes={"t1": 0.6, "t2": 0.4})
    add("a", ["dog"], themes={"t1": 0.1, "t2": 0.5, "t3": 0.4})
    add("b", ["dog"], themes={"t3": 1})
    assert {picture.id: picture.theme for picture in search.related("start")} == {"a": "t2", "b": None}


def test_each_shot_appears_once_however_many_copies_it_has(add, related):
    random = np.random.default_rng(1)
    own, other = random.normal(size=(2, 64))
    for n in range(120):
        add(f"own {n}", ["dog", "beach"], own + random.normal(size=64) / 20)
        add(f"other {n}", ["dog", "beach"], other + random.normal(size=64) / 20)
    for n in range(5):
        add(f"single {n}", ["dog"])
    assert [id.split()[0] for id in related("own 0", limit=6)] == ["own", "other", *["single"] * 4]


def test_related_pictures_can_be_held_to_a_query_or_a_theme(add, related, search):
    add("start", ["dog"], themes={"t1": 0.9, "t2": 0.1}, attributes={"seller": "1"})
    add("a", ["dog"], themes={"t1": 1}, branches={"b1": 1}, attributes={"seller": "2"})
    add("b", ["dog", "night"], themes={"t1": 0.5, "t2": 0.5}, attributes={"seller": "1"})
    assert related("start", query="seller:1") == related("start", theme="t2") == ["b"]
    assert related("start", query="-night") == related("start", theme="b1") == ["a"]
    assert related("start", query="-night", theme="t2") == []
    assert search.related("start", theme="t2")[0].theme == "t2"


def test_picture_with_no_words_or_themes_is_related_by_its_looks(add, related):
    axes = np.eye(64)
    for id, features in [("start", axes[0]), ("far", axes[0] + 2 * axes[1]), ("near", axes[0] + axes[2] / 2)]:
        add(id, features=features)
    assert related("start") == ["near", "far"]


def test_lone_unknown_and_deleted_pictures_have_no_related_pictures(add, related, index):
    add("a", ["dog"])
    assert related("a") == related("unknown") == []
    add("b", ["dog"])
    index.write([Deletion("b", 2)])
    assert related("a") == related("b") == []
