"""The query language as a user meets it, on every back end."""

import subprocess
import sys
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotator.errors import ThemetagError
from annotator.words.identity import WordIdentity
from indexer.records import Count
from indexer.search.documents import Deletion, branch_weights
from indexer.search.search import Search
from indexer.search.syntax import MAX_CHARACTERS, MAX_TOKENS, quote


def test_words_combine_with_and_or_and_not(add, found):
    add("a", ["dog", "beach"])
    add("b", ["dog", "night"])
    add("c", ["cat", "beach"])
    assert found("dog beach") == found("dog AND beach") == found("a dog, on the beach!") == ["a"]
    assert found("dog OR cat") == found("dog or cat") == ["a", "b", "c"]
    assert found("beach dog OR cat") == found("(dog OR cat) beach") == found("-night") == ["a", "c"]
    assert found("dog -night") == ["a"]
    assert found("night OR -dog") == ["b", "c"]
    assert found("OR dog OR") == ["a", "b"]


def test_tag_of_punctuation_alone_is_found(add, found):
    add("a", ["***"])
    add("b", ["dog"])
    assert (found("***"), found('"***"'), found('-"***"')) == (["a"], ["a"], ["b"])


def test_empty_query_lists_everything_newest_first(add, found):
    for id, year in [("a", 2020), ("b", 2024), ("c", 1955)]:
        add(id, taken=datetime(year, 1, 1))
    assert found("") == found("  ") == ["b", "a", "c"]
    assert found("the") == found("?!") == found('""') == []


def test_hits_are_ranked_by_confidence_with_people_first(add, found):
    for id, score in [("a", 0.1), ("b", 0.2), ("c", 0.6), ("d", 0.9999), ("e", 1)]:
        add(id, {"dog": score})
    assert found("dog") == ["e", "d", "c", "b"]


def test_picture_that_shows_both_words_outranks_one_with_a_weak_tag(add, found):
    add("a", {"dog": 1, "beach": 0.49})
    add("b", {"dog": 0.5, "beach": 0.5})
    assert found("dog beach") == ["b", "a"]


def test_word_is_found_in_any_case_number_and_by_its_synonyms(add, found):
    add("a", ["Puppy", "Café", "má"])
    add("b", ["Dogs", "mà"])
    add("c", {"dog": 0.9})
    assert found("dog") == found("Dog") == found("dogs") == found("Puppy") == ["a", "b", "c"]
    assert found("cafe") == found("CAFE\u0301") == found("má") == ["a"]


def test_tag_of_several_words_needs_no_quotes(add, found):
    add("a", {"polar bear": 0.9, "bear": 0.9})
    add("b", {"polar": 0.6, "bear": 0.6})
    add("c", ["bear", "trick or treat", "night"])
    assert found('"polar bear"') == found("“Polar Bears”") == found('"polar bear') == ["a"]
    assert found("polar bear") == ["a", "b"]
    assert found("bear -polar bear") == found("trick or treat") == ["c"]
    assert set(found("polar bear OR night")) == {"a", "b", "c"}


@pytest.mark.parametrize("word", ["16:9", "C++", "Zone-B crack", "dog's", "the", "東京", "or", "people:Anna"])
def test_odd_keyword_is_found_as_typed(add, found, word):
    add("a", [word])
    add("b", ["C"])
    assert found(word) == ["a"]


@pytest.mark.parametrize("value", ['12" vinyl', "-5", "OR", "theme:t1", "a\\", "“so”"])
def test_quoted_value_is_read_back_unchanged(add, found, value):
    add("a", [value], ref=value)
    add("b", ["other"], ref="other")
    assert found(quote(value)) == found(f"ref:{quote(value)}") == ["a"]


def test_ancestors_refs_and_attributes_are_searchable(add, found):
    add("a", ["Rome"], ancestors=("Italy", "Places"), ref="A-17", attributes={"seller": "42", "url": "x://y"})
    add("b", ref="A-170", attributes={"seller": "420", "shop": "Old Town"})
    assert found("italy") == found("ref:A-17") == found("seller:42") == found("url:x://y") == ["a"]
    assert found('shop:"Old Town"') == found("-seller:42") == ["b"]
    assert found("buyer:42") == []


def test_folder_is_found_by_any_run_of_whole_names(add, found):
    add("a", folders=("/photos/2024/Italy",))
    add("b", folders=("/photos/2024/Italy/Day 1", "/backup"))
    add("c", folders=("/old/photos/2024/Italy trip",))
    assert found("folder:2024/Italy") == found("Folder:italy/") == found("folder:/photos") == ["a", "b"]
    assert found('folder:"Day 1"') == found("folder:backup") == found('folder:"italy\\day 1"') == ["b"]
    assert found("folder:Ital") == found("folder:/2024") == found("folder:%") == []


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ("2024", "dcba"),
        ("2024-06..2024-08", "cb"),
        ("2024-08-31", "c"),
        ("..2024-5", "a"),
        ("2024-09..", "d"),
        ("2024-08..2024-06", ""),
        ("2024-02-30", ""),
        ("soon", ""),
    ],
)
def test_date_range_includes_both_its_ends(add, found, dates, expected):
    add("a", taken=datetime(2024, 5, 31, 23, 59, 59))
    add("b", taken=datetime(2024, 6, 1))
    add("c", taken=datetime(2024, 8, 31, 23, 59, 59, 999))
    add("d", taken=datetime(2024, 9, 1))
    assert found(f"taken:{dates}") == list(expected)


def test_branch_finds_and_counts_all_beneath_it(add, found, search):
    parents = {"t1": "b1", "t2": "b1", "b1": "b0", "t3": "b0"}
    for id, themes in [("a", {"t1": 0.3, "t3": 0.7}), ("b", {"t1": 0.5, "t2": 0.5}), ("c", {"t3": 1})]:
        add(id, themes=themes, branches=branch_weights(themes, parents))
    assert found("theme:t1") == found("theme:b1") == ["b", "a"]
    assert found("theme:b0") == ["a", "b", "c"]
    assert search.theme_sizes() == {"t1": 2, "t2": 1, "t3": 2, "b1": 2, "b0": 3}
    assert {c.value: c.pictures for c in search.find(facets=True).facets.themes} == search.theme_sizes()


def test_model_word_that_no_picture_has_finds_nothing(add, found):
    add("a", ["cat"])
    assert found("giraffes") == found("puppy") == found("polar bear") == []
    assert found("-giraffe") == found("giraffe OR cat") == ["a"]


def test_completion_offers_words_that_find_something(add, search, index):
    add("a", ["beach", "polar bear", "Béatrice", "dog"])
    add("b", ["beach", "polar bear"])
    add("c", ["bed"])
    assert search.complete("bed") == [Count("bed", 1)]
    index.write([Deletion("c", 2)])
    assert search.complete("BE") == [Count("beach", 2), Count("Béatrice", 1), Count("polar bear", 2)]
    assert search.complete("pup") == [Count("dog", 1)]
    assert search.complete("", limit=1) == [Count("beach", 2)]


def test_cursor_and_ids_walk_the_same_hits(add, search):
    for n in range(5):
        add(f"p{n}", {"dog": 0.5 + n / 10})
    first = search.find("dog", limit=3)
    second = search.find("dog", limit=3, cursor=first.next)
    assert [hit.id for hit in first.hits + second.hits] == list(search.ids("dog"))
    assert (first.total, len(second.hits), second.next) == (5, 2, None)


def test_example_picture_finds_its_likes_and_nothing_else(add, found):
    random = np.random.default_rng(1)
    # Under a real encoder even unrelated pictures have much in common.
    usual, subject = 2 * random.normal(size=64), random.normal(size=64)
    for n in range(30):
        add(f"other{n}", features=usual + random.normal(size=64))
    add("near", ["dog"], features=usual + subject + 0.2 * random.normal(size=64))
    add("far", ["cat"], features=usual + subject + 0.6 * random.normal(size=64))
    example, stranger = (v / np.linalg.norm(v) for v in (usual + subject, usual + random.normal(size=64)))
    assert found("", example=example) == found("like:near") == ["near", "far"]
    assert found("cat", example=example) == found("like:near -dog") == ["far"]
    assert found("", example=stranger) == found("like:unknown") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "x" * (MAX_CHARACTERS + 1)}, "characters"),
        ({"text": "dog " * (MAX_TOKENS + 1)}, "terms"),
        ({"text": "like:a " * 9}, "phrases"),
        ({"limit": 1001}, "limit"),
        ({"limit": -1}, "limit"),
        ({"cursor": "page 2"}, "cursor"),
        ({"cursor": "WzEsMiwzXQ=="}, "cursor"),
    ],
)
def test_input_past_a_limit_is_refused(search, options, message):
    with pytest.raises(ThemetagError, match=message):
        search.find(**options)


@pytest.mark.parametrize("text", ["dog".ljust(MAX_CHARACTERS), "dog " * MAX_TOKENS, "like:a " * 8])
def test_input_at_a_limit_is_answered(add, found, text):
    add("a", ["dog"])
    assert found(text, limit=1000) == ["a"]


PIECES = st.sampled_from(
    [*'"“”-: ()\\*\0\ud800', " OR ", "dog", "polar bear", "taken:", "folder:", "2024", ".."]
)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(PIECES | st.text(max_size=3), max_size=8).map("".join))
def test_any_text_is_a_valid_query_and_prefix(index, vectors, add, text):
    if not index.revision():
        add("a", ["dog", "polar bear"], folders=("/2024",))
    search = Search(index, vectors, (), WordIdentity(), lambda: SimpleNamespace(reads_text=False))
    page = search.find(text, facets=True)
    assert [hit.id for hit in page.hits] == ["a"] * page.total
    assert {count.value for count in search.complete(text)} <= {"dog", "polar bear"}


def test_vocabulary_search_imports_nothing_heavy(tmp_path):
    script = """
import sys, datetime, pathlib
from annotator.annotation import Tag
from annotator.words.identity import WordIdentity
from indexer.search.documents import Document
from indexer.search.embedded import EmbeddedIndex
from indexer.search.search import Search

index = EmbeddedIndex(pathlib.Path(sys.argv[1]))
index.write([Document("a", 1, datetime.datetime.now(), (Tag("dog", 0.9),))])
assert Search(index, None, ["cat", "dog"], WordIdentity(), None).find("dogs -cat", facets=True).total == 1
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert not {"faiss", "numba", "scipy", "sklearn", "torch", "onnxruntime", "PIL"} & set(modules)


def test_peoples_names_are_completed_only_on_request(add, search):
    add("a", ["cat"], people=("Anna Müller",), attributes={"seller": "1"})
    add("b", people=("Anna Müller", "Tom"))
    assert search.complete("mul", people=True) == [Count("Anna Müller", 2)]
    assert search.complete("", filter="seller:1", people=True) == [Count("Anna Müller", 1), Count("cat", 1)]
    assert search.complete("ann", places=True) == []


def test_weak_tags_alone_are_no_match_in_a_large_library(add, found, search, catalog):
    add("a", {"giraffe": 0.3, "cat": 0.2}, places=("Girona",))
    add("b", {"cat": 0.4})
    assert found("giraffe") == ["a"]
    catalog.last = 1000
    assert (found("giraffe"), found('"giraffe"'), found("cat")) == ([], ["a"], ["b", "a"])
    assert search.complete("gir", places=True) == [Count("Girona", 1)]
    add("c", ["giraffe"])
    assert found("giraffe") == ["c", "a"]
