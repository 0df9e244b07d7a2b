"""`name:value` terms, the filter beside a query, and the order of hits, on every back end."""

from datetime import datetime

import numpy as np
import pytest

from annotator.errors import ThemetagError
from indexer.records import Count
from indexer.search import guesses


@pytest.mark.parametrize(
    "text", ["", "dog", "OR dog", "dog OR seller:7", "-seller:42", '"', "| OR dog", "like:theirs", "dgos"]
)
def test_no_query_escapes_the_filter(add, search, text):
    add("ours", ["dog"], attributes={"seller": "42"}, features=np.ones(64))
    add("theirs", ["dog", "seller:42", "dgosa"], attributes={"seller": "7"}, features=np.ones(64))
    page = search.find(text, facets=True, closest=True, filter="seller:42")
    assert {hit.id for hit in page.hits} <= {"ours"}
    assert page.facets.words in ((), (Count("dog", 1),))
    assert "dgosa" not in (page.suggestion or "")


def test_filter_holds_for_completion_themes_and_related_pictures(add, search):
    add("a", ["dog"], attributes={"seller": "42"}, themes={"t1": 1})
    add("b", ["dog", "door"], attributes={"seller": "7"}, themes={"t1": 0.5, "t2": 0.5})
    add("c", ["dog"], attributes={"seller": "42"})
    assert search.complete("do", filter="seller:42") == [Count("dog", 2)]
    assert search.theme_sizes("seller:42") == {"t1": 1}
    assert [each.id for each in search.related("a", query="OR dog", filter="seller:42")] == ["c"]
    assert search.among("abz", "seller:42") == {"a"}


@pytest.mark.parametrize("filter", ['""', "-", "OR", "|", "the", "seller:", "Seller:42", "seller:042"])
def test_filter_that_says_nothing_or_is_inexact_finds_nothing(add, found, filter):
    add("a", ["dog"], attributes={"seller": "42"})
    assert found("dog", filter=filter) == []


def test_filter_and_dates_narrow_before_the_best_are_chosen(add, found, vectors, monkeypatch):
    monkeypatch.setattr(guesses, "MOST_GUESSES", 3)
    random = np.random.default_rng(0)
    subject = random.normal(size=64)
    for n in range(24):
        noise = 0.1 if n < 6 else 0.4 + n / 100 if n < 12 else 100
        add(f"p{n}", features=subject + noise * random.normal(size=64), taken=datetime(2000 + n // 6, 1, 1))
        if n == 8:
            vectors.rebuild()
    assert len(found("like:p0 2001")) == len(found("like:p0", filter="taken:2001")) == 3
    assert found("like:p0 | taken:2001") == []


def test_hits_can_be_sorted_by_date_and_paged(add, search):
    for id, score, year in [("a", 0.9, 2010), ("b", 0.3, 2020), ("c", 0.6, 2000), ("d", 0.7, 2010)]:
        add(id, {"dog": score}, taken=datetime(year, 1, 1))
    for sort, expected in {"best": "adcb", "newest": "badc", "oldest": "cdab"}.items():
        first = search.find("dog", limit=2, sort=sort)
        second = search.find("dog", cursor=first.next, sort=sort)
        assert (
            [hit.id for hit in first.hits + second.hits] == list(search.ids("dog", sort=sort)) == [*expected]
        )
    with pytest.raises(ThemetagError, match="newest"):
        search.find(sort="size")


def test_source_and_score_choose_among_the_querys_tags(add, found):
    add("yours", ["dog"])
    add("sure", {"dog": 0.9, "cat": 1})
    add("unsure", {"dog": 0.3}, captions=("a dog",))
    assert (
        found("dog source:person")
        == found("dog -source:model")
        == found("dog dogs source:person")
        == ["yours"]
    )
    assert found("dog source:model") == found('source:model "dog"') == ["sure", "unsure"]
    assert found("dog score:0.8..") == found("dog dogs score:0.8..") == ["yours", "sure"]
    assert found("dog source:model score:..0.5") == found("is:untagged") == ["unsure"]
    assert found("source:person") == found("is:tagged") == ["sure", "yours"]


def test_numeric_attributes_have_ranges(add, found):
    for id, price in {"a": "-3", "b": "5", "c": "9.5", "d": "50", "e": "100", "f": "cheap"}.items():
        add(id, attributes={"price": price, "size": "7"})
    assert found("price:5..50") == ["b", "c", "d"]
    assert (found("price:..0"), found("price:1e2.."), found("price:50..5")) == (["a"], ["e"], [])


def test_attribute_with_the_name_of_a_filter_is_still_found(add, found):
    add("a", attributes={"name": "chair", "source": "web", "score": "7", "is": "new"})
    add("b")
    assert found("name:chair") == found("source:web") == found("score:7") == found("is:new") == ["a"]


@pytest.mark.parametrize(
    ("text", "named"),
    [("colour:red", "colour: is neither"), ("taken:soon", "not a date"), ("dog is:nice", "is:untagged")],
)
def test_filter_that_is_not_understood_is_named(add, search, text, named):
    add("a", ["dog"], attributes={"seller": "42"})
    for page in (search.find(text), search.find(filter=text)):
        assert page.total == 0 and named in page.problems[0]
    assert search.find("seller:7").problems == ()
