import pytest

from annotator.errors import ThemetagError
from indexer.enrich import pruning
from indexer.enrich.task import Task
from tests.indexer.enrich.shop import SUBJECTS


def test_their_index_is_only_read_and_copied_fields_filter_as_they_do_there(shop):
    folded = {"type": "keyword", "normalizer": "folded", "copy_to": "all"}
    offers = {"type": "nested", "properties": {"price": {"type": "integer"}, "cost": {"type": "integer"}}}
    shop.create(
        {"analysis.normalizer.folded.filter": ["lowercase"]},
        _source={"excludes": ["all"]},
        properties={"town": folded, "all": {"type": "text"}, "offers": offers},
    )
    shop.put("a", "dog", town="Skagen", offers=[{"price": 5, "cost": 3}], secret="x")
    shop.put("b", "dog", 1, town="Aarhus")
    shop.put("bare", town="Skagen")
    indexes, hits = shop.snapshot()

    shop.enrich(copy_fields=["town", "offers.price"])

    now = shop.snapshot()
    assert (now[0][shop.name], now[1]) == (indexes[shop.name], hits)
    copy = shop.get("a", shop.companion)["_source"]
    assert (copy.pop("themetag")["words"], copy) == (["dog"], {"town": "Skagen", "offers": [{"price": 5}]})
    assert shop.ids({"term": {"town": "SKAGEN"}}, shop.companion) == {"a"}
    cheap = {"nested": {"path": "offers", "query": {"range": {"offers.price": {"lt": 9}}}}}
    assert shop.ids(cheap, shop.companion) == {"a"}


def test_copies_follow_the_owners_changes_and_more_fields_can_be_added(shop):
    shop.fill(2)
    shop.enrich(copy_fields=["price"])
    shop.client.update(index=shop.name, id="d0", body={"doc": {"price": 99}})
    assert shop.enrich(copy_fields=["price"]).written == 1
    shop.enrich(copy_fields=["price", "kind"])
    both = {"bool": {"filter": [{"term": {"price": 99}}, {"match": {"kind": "dog"}}]}}
    assert shop.ids(both, shop.companion) == {"d0"}
    assert len(shop.site.sent) == 2


def test_deleted_documents_leave_it_without_the_others_being_read(shop, proxy, monkeypatch):
    monkeypatch.setattr(pruning, "FEW", 2)
    shop.create({"number_of_shards": 2})
    shop.fill(16, shots=3)
    shop.enrich()
    shop.client.delete(index=shop.name, id="d7")
    proxy.requests.clear()
    assert shop.enrich().removed == 1
    assert shop.ids(index=shop.companion) == shop.ids()
    assert sum(request.body.count(b'"_id"') for request in proxy.requests if "_mget" in request.path) <= 2
    assert shop.library.status().done == 36 + 15


def test_a_document_that_is_rewritten_out_of_the_query_leaves_and_can_come_back(shop):
    shop.put("a", "dog", state="open")
    shop.put("b", "sea", state="open")
    shop.enrich(query="state:open")
    shop.put("a", "dog", state="sold")
    shop.enrich(query="state:open")
    assert shop.ids(index=shop.companion) == {"b"}
    shop.put("a", "dog", state="open")
    shop.enrich(query="state:open")
    assert shop.ids(index=shop.companion) == {"a", "b"}


def test_a_narrower_query_takes_nothing_away_but_what_was_deleted(shop):
    shop.fill(3)
    shop.enrich()
    shop.client.delete(index=shop.name, id="d2")
    shop.enrich(query={"term": {"price": 0}})
    assert shop.ids(index=shop.companion) == {"d0", "d1"}


def test_a_deleted_companion_is_rebuilt_without_fetching(shop):
    shop.fill(3)
    shop.enrich()
    shop.client.indices.delete(index=shop.companion)
    assert (shop.enrich().written, len(shop.site.asked)) == (3, 3)


def test_an_index_of_theirs_is_never_taken_for_the_companion(shop):
    shop.put("a", "dog")
    shop.put("a", index=shop.companion, title="theirs")
    with pytest.raises(ThemetagError, match="left alone"):
        shop.enrich()
    with pytest.raises(ThemetagError, match="cannot be the companion"):
        shop.enrich(companion=shop.name)
    assert shop.get("a", shop.companion)["_source"] == {"title": "theirs"}


def test_documents_with_equal_ids_each_have_a_copy_and_the_last_one_left_has_the_plain_id(shop):
    old, new = f"{shop.name}-shop1", f"{shop.name}-shop2"

    def copies():
        shop.enrich(index=f"{shop.name}-shop*")
        return {id: shop.words(id, shop.companion) for id in shop.ids(index=shop.companion)}

    shop.put("a", "dog", index=old)
    shop.put("a", "sea", index=new)
    assert copies() == {"a": ["dog"], f"{new}/a": ["sea"]}
    shop.put("a", "car", index=new)
    assert copies() == {"a": ["dog"], f"{new}/a": ["car"]}
    (car,) = shop.library.search("car ref:a")
    shop.library.correct(car.id, add=["Volvo"])
    assert copies() == {"a": ["dog"], f"{new}/a": ["Volvo", "car"]}
    shop.client.indices.delete(index=old)
    assert copies() == {"a": ["Volvo", "car"]}
    assert ([hit.id for hit in shop.library.search("ref:a")], len(shop.site.sent)) == ([car.id], 3)


def test_documents_with_one_id_under_several_routings_each_get_their_own_words(shop):
    shop.create({"number_of_shards": 8})
    shards = {
        shop.client.search_shards(index=shop.name, routing=r)["shards"][0][0]["shard"]: r for r in "abcdefgh"
    }
    subjects = dict(zip(shards.values(), SUBJECTS, strict=False))
    for routing, subject in subjects.items():
        shop.put("a", subject, options={"routing": routing})
    shop.enrich(in_place=True)
    assert [shop.get("a", routing=r)["_source"]["themetag"]["words"][0] for r in subjects] == list(SUBJECTS)


def test_its_usual_name_escapes_their_wildcards():
    assert Task("shop", "image", ["."]).target == "themetag-shop"
