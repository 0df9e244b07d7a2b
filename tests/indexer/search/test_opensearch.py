"""What the OpenSearch back end must do beyond the contract."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import chain, starmap

import pytest

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from indexer.opensearch.connection import connect
from indexer.records import Count
from indexer.search.documents import Deletion, Document, Field
from indexer.search.index import MissingIndex, Refused
from indexer.search.opensearch import OpenSearchIndex
from indexer.search.query import EVERYTHING, AllOf, AnyOf, Has, Pictures, in_folder
from indexer.servers import Outage
from indexer.settings import read_settings


def picture(id, *words, revision=1, **fields):
    return Document(id, revision, datetime(2024, 6, 1), tuple(Tag(word, 0.9) for word in words), **fields)


def ids(index, query=EVERYTHING):
    return [hit.id for hit in index.search(query, 1000).hits]


@pytest.fixture
def index(proxy, index_name):
    index = OpenSearchIndex(connect(read_settings(opensearch_url=proxy.url)), index_name, "library")
    index.rebuild([])
    return index


@pytest.fixture
def other(opensearch, index_name):
    """The same index, as another process has it."""
    return OpenSearchIndex(opensearch, index_name, "library")


def test_write_does_not_create_a_lost_index(other, opensearch, index_name):
    for action in (lambda: other.write([picture("a")]), other.revision, lambda: ids(other)):
        with pytest.raises(MissingIndex):
            action()
    assert opensearch.indices.get(index=f"{index_name}*") == {}


def test_index_of_somebody_else_is_left_alone(other, opensearch, index_name):
    opensearch.index(index=index_name, id="1", body={"title": "mine"}, refresh=True)
    for action in (other.revision, lambda: other.rebuild([])):
        with pytest.raises(ThemetagError, match="not this library's"):
            action()
    assert list(opensearch.indices.get(index=f"{index_name}*")) == [index_name]
    assert opensearch.count(index=index_name)["count"] == 1


def test_index_of_a_newer_format_is_refused_and_left_as_it_is(index, opensearch, index_name):
    index.write([picture("a")])
    opensearch.indices.put_mapping(index=index_name, body={"_meta": {"library": "library", "format": 99}})
    for action in (index.revision, lambda: index.rebuild([])):
        with pytest.raises(ThemetagError, match="newer themetag"):
            action()
    assert opensearch.count(index=f"{index_name}*")["count"] == 1


def test_one_refused_picture_is_named_and_the_others_are_written(index):
    with pytest.raises(Refused) as refusal:
        index.write([picture("a", "dog"), picture("b", "x" * 40_000), picture("c", "dog")])
    assert (list(refusal.value.causes), ids(index)) == (["b"], ["a", "c"])


def test_only_the_items_that_opensearch_was_too_busy_for_are_sent_again(index, proxy):
    busy = {"index": {"status": 429, "error": {"type": "rejected_execution_exception", "reason": "full"}}}
    answers = [(200, {"items": [{"index": {"status": 201}}, busy]})]
    proxy.fault = lambda request: answers.pop() if answers and "_bulk" in request.path else None
    index.write([picture("a"), picture("b")])
    assert ids(index) == ["b"]
    proxy.fault = lambda request: (200, {"items": [busy]}) if "_bulk" in request.path else None
    with pytest.raises(Outage, match="full"):
        index.write([picture("c")])


def test_index_that_is_read_only_is_an_outage_and_no_pictures_fault(index, opensearch, index_name):
    opensearch.indices.put_settings(index=index_name, body={"index.blocks.write": True})
    with pytest.raises(Outage, match="block"):
        index.write([picture("a")])


def test_write_that_straddles_the_end_of_a_rebuild_is_kept(index, other, proxy, opensearch, index_name):
    """The rebuild ends before each request of the write in turn."""
    for step in range(3):
        filling = other._generations.begin()
        proxy.requests.clear()
        proxy.fault = lambda _, n=step, name=filling: (
            len(proxy.requests) > n and other._generations.finish(name)
        )
        index.write([picture(f"p{step}")])
        assert ids(other) == [f"p{step}"]
        assert list(opensearch.indices.get(index=f"{index_name}*")) == [filling]


def test_rebuilds_that_overlap_or_were_killed_leave_one_complete_index(index, other, opensearch, index_name):
    def killed():
        yield from (picture(f"p{n}") for n in range(1000))
        raise KeyboardInterrupt

    def overtaken():
        other.rebuild([picture("a")])
        yield from [picture("a"), picture("b"), *(Deletion(f"p{n}", 2) for n in range(1000))]

    with pytest.raises(KeyboardInterrupt):
        index.rebuild(killed())
    assert ids(index) == []
    index.rebuild(overtaken())
    assert ids(index) == ["a", "b"]
    assert len(opensearch.indices.get(index=f"{index_name}*")) == 1


def test_search_has_no_gap_while_the_index_is_rebuilt_again_and_again(index, other):
    pictures = [picture(f"p{n}", "dog") for n in range(20)]
    index.write(pictures)
    with ThreadPoolExecutor(1) as pool:
        rebuilding = pool.submit(lambda: [index.rebuild(pictures) for _ in range(5)])
        while not rebuilding.done():
            assert len(ids(other, Has(Field.WORD, "dog"))) == 20
        rebuilding.result()


def test_longest_queries_stay_within_opensearchs_limits(index):
    deep = "/" + "/".join(f"folder number {n}" for n in range(55))
    index.write([picture("p1", folders=(deep,))])
    phrases = [Pictures({f"p{n}": 1 + (n + shift) % 500 for n in range(1000)}) for shift in range(8)]
    assert ids(index, AllOf((in_folder(deep), *phrases))) == ["p1"]


@pytest.mark.parametrize("groups", [1, 3])
def test_query_with_too_many_clauses_is_no_outage(index, groups):
    words = [[Has(Field.WORD, f"w{n}-{m}") for m in range(1200 // groups)] for n in range(groups)]
    index.write([picture("a", "dog")])
    with pytest.raises(ThemetagError, match="too long") as refusal:
        index.search(AllOf(tuple(AnyOf(tuple(some)) for some in words)), 1, facets=True)
    assert not isinstance(refusal.value, Outage)


def test_counts_go_past_one_page_of_buckets(index):
    index.write(picture(f"p{n}", *(f"w{n}-{m}" for m in range(101))) for n in range(100))
    assert len(index.counts(Field.WORD)) == 10_100


def test_new_word_shows_at_once_where_counts_are_kept(index, other, monkeypatch):
    monkeypatch.setattr("indexer.search.opensearch.index.COUNTED_AFRESH", 0)
    index.write([picture("a", "dog")])
    assert index.counts(Field.WORD) == {"dog": 1}
    other.write([picture("b", "Rex", revision=2)])
    assert index.counts(Field.WORD) == {"dog": 1, "Rex": 1}


def test_words_and_themes_can_be_queried_by_other_programs(index, opensearch, index_name):
    index.write([picture("a", "St. Ives", themes={"t1": 0.5}), picture("b", "dog")])
    both = {"bool": {"filter": [{"term": {"words": "St. Ives"}}, {"term": {"theme_ids": "t1"}}]}}
    (hit,) = opensearch.search(index=index_name, body={"query": both})["hits"]["hits"]
    assert (hit["_id"], hit["_source"]["word_points"]) == ("a", {"St%2E Ives": 490})


def test_totals_of_a_lost_index_are_an_error_and_not_zero(other):
    with pytest.raises(MissingIndex):
        other.totals([EVERYTHING])


def test_facets_are_exact_in_an_index_of_several_shards(other, opensearch, index_name):
    template = {"index_patterns": [f"{index_name}-*"], "template": {"settings": {"number_of_shards": 3}}}
    opensearch.indices.put_index_template(name=index_name, body=template)
    draw = random.Random(0).sample
    words = [[f"w{m}" for m in draw(range(200), 5)] for _ in range(300)]
    try:
        other.rebuild(picture(f"p{n}", *some) for n, some in enumerate(words))
    finally:
        opensearch.indices.delete_index_template(name=index_name)
    counts = sorted(Counter(chain(*words)).items(), key=lambda item: (-item[1], item[0]))
    assert other.search(EVERYTHING, 1, facets=True).facets.words == tuple(starmap(Count, counts[:20]))


def test_facets_are_cached_until_a_write(other, opensearch, index_name):
    def words():
        return {each.value for each in other.search(EVERYTHING, 50, facets=True).facets.words}

    other.rebuild([picture("a", "dog")])
    assert words() == words() == {"dog"}
    statistics = opensearch.indices.stats(index=index_name, metric="request_cache")
    assert statistics["_all"]["total"]["request_cache"]["hit_count"] >= 1
    other.write([picture("b", "cat")])
    assert words() == {"dog", "cat"}
