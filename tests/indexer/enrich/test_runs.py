import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest

from annotator.errors import ThemetagError
from indexer.enrich import intake, run
from indexer.enrich.task import Change
from indexer.library import Library
from indexer.opensearch import bulk
from indexer.servers import Outage
from tests.indexer.enrich.shop import Shop
from tests.indexer.enrich.site import answering, jpeg
from tests.servers.deployment import Deployment
from themetag.cli import main

TAGGED = {"exists": {"field": "themetag.words"}}


def test_a_new_library_learns_their_keywords_and_writes_each_document_once(
    tiny_encoder, opensearch, opensearch_url, index_name, site, tmp_path
):
    with Library(tmp_path / "new", opensearch_url=opensearch_url) as library:
        shop = Shop(opensearch, index_name, site, library)
        shop.fill(33)
        shop.put("new", "sea", 99)
        shop.put("both", "car", 99, kind="car, Red")
        shop.enrich(in_place=True, keyword_field="kind")
    assert (shop.words("new"), shop.words("both")) == (["sea"], ["Red", "car"])
    assert max(hit["_seq_no"] for hit in shop.snapshot()[1].values()) + 1 == 2 * 35
    assert not list((tmp_path / "new" / "uploads").rglob("*/*"))


def test_corrections_and_another_encoder_reach_the_index_without_fetching(shop):
    shop.put("a", "dog")
    shop.put("b", "sea")
    shop.enrich(in_place=True)
    with Library(shop.library.folder) as library:
        library.correct(library.search("ref:a")[0].id, add=["Rex"], remove=["dog"])
        assert library.learn(encoder="finer").encoder == "finer"
        (sea,) = library.search("ref:b")
    shop.enrich(in_place=True)
    assert (shop.words("a"), shop.words("b"), len(shop.site.asked)) == (["Rex"], ["sea"], 2)
    assert shop.get("b")["_source"]["themetag"]["theme_ids"][0] == sea.themes[0].id

    with Library(shop.library.folder) as library:
        library.forget(sea.id)
    shop.enrich(in_place=True)
    assert shop.words("b") is None


@pytest.mark.parametrize("in_place", [True, False])
def test_a_dry_run_changes_nothing_and_gives_what_the_real_one_writes(shop, in_place):
    shop.fill(5)
    before, shown = shop.snapshot(), []
    shop.enrich(in_place=in_place, dry_run=True, limit=2, each=shown.append)
    assert shop.snapshot() == before
    shop.enrich(in_place=in_place, limit=2)
    hits = shop.search({"query": TAGGED}, None if in_place else shop.companion)["hits"]["hits"]
    assert {hit["_id"]: hit["_source"]["themetag"] for hit in hits} == {c.id: c.themetag for c in shown}
    assert len(shown) == len(shop.site.asked) == 2


def test_limited_runs_go_on_where_the_last_stopped_and_keep_to_the_query(shop):
    shop.create({"number_of_shards": 2})
    shop.fill(9)
    assert [shop.enrich(in_place=True, query="price:>=4", limit=2).written for _ in range(4)] == [2, 2, 1, 0]
    assert shop.ids(TAGGED) == {"d4", "d5", "d6", "d7", "d8"}
    assert len(shop.site.asked) == 5


def test_a_rate_spaces_pages_of_a_seconds_worth(shop, proxy, monkeypatch):
    class Recorded(threading.Event):
        def wait(self, seconds):
            waits.append(seconds)

    waits = []
    monkeypatch.setattr(run, "monotonic", lambda: 100.0)
    shop.fill(5)
    shop.enrich(in_place=True, rate=2, stop=Recorded())
    assert [r.body.count(b'"index"') for r in proxy.requests if "_bulk" in r.path] == [2, 2, 1]
    assert waits == [0, 1, 1, 0, 1, 1]


def test_a_run_that_an_outage_ended_is_resumed_without_fetching(shop, proxy, monkeypatch):
    monkeypatch.setattr(run, "PAGE", 2)
    monkeypatch.setattr(run, "PAGES_A_ROUND", 1)
    monkeypatch.setattr(bulk, "BACK_OFF_SECONDS", (0,))
    shop.fill(5)
    proxy.fault = lambda request: (429, {}) if "_bulk" in request.path and len(shop.site.asked) > 2 else None
    with pytest.raises(Outage):
        shop.enrich(in_place=True)
    proxy.fault = lambda request: None
    assert shop.enrich(in_place=True).written == 3
    assert (len(shop.ids(TAGGED)), len(shop.site.asked)) == (5, 5)


def test_dead_links_and_refused_writes_are_listed_and_tried_in_the_next_run(shop, proxy):
    late, page, cut = (f"{shop.site.url}/{name}" for name in ("late", "page", "cut"))
    shop.site.pages |= {"/page": b"<html>", "/cut": b"P6 64 64 255\n"}
    shop.put("a", image=[shop.site.photo("dog"), late])
    shop.put("b", image=[page, cut])
    failures = shop.enrich(in_place=True).failures
    assert [(failure.id, failure.path) for failure in failures] == [("a", late), ("b", page), ("b", cut)]
    assert "404" in failures[0].error
    assert (shop.words("a"), shop.words("b")) == (["dog"], None)

    shop.site.pages["/late"] = jpeg("sea")
    refusal = {"items": [{"update": {"status": 400, "error": {"type": "mapper", "reason": "no"}}}]}
    proxy.fault = lambda request: (200, refusal) if "_bulk" in request.path else None
    assert "the write was refused: mapper: no" in [f.error for f in shop.enrich(in_place=True).failures]
    proxy.fault = lambda request: None
    assert {failure.id for failure in shop.enrich(in_place=True).failures} == {"b"}
    assert sorted(shop.words("a")) == ["dog", "sea"]


def test_links_past_the_limits_are_reported_and_not_fetched(shop, monkeypatch):
    monkeypatch.setattr(intake, "MAX_LINKS", 2)
    shop.put("a", image=[shop.site.photo("dog"), "x" * 9000, shop.site.photo("sea"), shop.site.photo("car")])
    long, surplus = shop.enrich(in_place=True).failures
    assert "8,192 characters" in long.error
    assert "limit of 2 pictures" in surplus.error
    assert (shop.words("a"), shop.site.asked) == (["dog"], ["/dog0.jpg"])


def test_a_recheck_finds_a_picture_replaced_at_its_link_and_a_dead_host_takes_no_words_away(shop):
    shop.fill(3)
    shop.enrich(in_place=True)
    shop.site.pages |= {"/dog0.jpg": jpeg("sea"), "/car2.jpg": answering(503)}
    enriched = shop.enrich(in_place=True, recheck=0)
    assert (enriched.written, [failure.id for failure in enriched.failures]) == (1, ["d2"])
    assert [shop.words(f"d{number}") for number in range(3)] == [["sea"], ["sea"], ["car"]]
    assert shop.site.sent[3:] == ["/dog0.jpg"]


def test_the_owners_reindex_behind_an_alias_gets_its_objects_back_without_encoding(shop, tiny_encoder):
    old, new = f"{shop.name}-1", f"{shop.name}-2"
    shop.put("a", "dog", index=old)
    shop.client.indices.put_alias(index=old, name=shop.name)
    shop.enrich(in_place=True)
    shop.put("a", "dog", index=new)
    actions = [{"remove_index": {"index": old}}, {"add": {"index": new, "alias": shop.name}}]
    shop.client.indices.update_aliases(body={"actions": actions})
    shop.enrich(in_place=True)
    assert (shop.words("a"), tiny_encoder.encoded, len(shop.site.sent)) == (["dog"], 1, 1)


def test_following_sees_new_and_rewritten_documents_through_an_outage_without_scanning(
    shop, proxy, monkeypatch
):
    monkeypatch.setattr(run, "POLL_SECONDS", 0.05)
    shop.create({"refresh_interval": -1})
    shop.fill(4)
    news, stop, outage = Queue(), threading.Event(), threading.Event()

    def next_change():
        change = news.get(timeout=120)
        assert isinstance(change, Change)
        return change.id, change.themetag["words"]

    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(shop.enrich, in_place=True, follow=True, each=news.put, stop=stop)
        try:
            assert len({next_change()[0] for _ in range(4)}) == 4
            with pytest.raises(ThemetagError, match="another `enrich`"):
                shop.enrich()
            proxy.requests.clear()
            shop.put("d0", "dog")
            assert next_change() == ("d0", ["dog"])
            shop.site.pages["/sea1.jpg"] = jpeg("car")
            shop.client.update(index=shop.name, id="d1", body={"doc": {"price": 7}})
            assert next_change() == ("d1", ["car"])
            proxy.fault = lambda request: outage.set() or (503, {})
            outage.wait(120)
            shop.client.indices.refresh(index=shop.name)
            proxy.fault = lambda request: None
            shop.put("new", "sea", 9)
            assert next_change() == ("new", ["sea"])
        finally:
            stop.set()
    assert following.result().documents == 7
    searches = [json.loads(request.body) for request in proxy.requests if "_search" in request.path]
    spans = [
        part["range"] for body in searches for part in body["query"]["bool"]["filter"] if "range" in part
    ]
    assert min(span["_seq_no"]["gt"] for span in spans) >= 3


def test_the_command_prints_the_objects_and_the_dead_links(shop, proxy, monkeypatch, capsys):
    shop.put("a", "dog", price=3)
    shop.put("b", image="gone.jpg")
    monkeypatch.setenv("THEMETAG_OPENSEARCH_URL", proxy.url)

    def command(*options):
        places = ["--index", shop.name, "--root", shop.site.url, "--library", str(shop.library.folder)]
        monkeypatch.setattr(sys, "argv", ["themetag", "enrich", "--image-field", "image", *places, *options])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    status, out, err = command("--in-place", "--json")
    written, dead = map(json.loads, out.splitlines())
    assert (status, written["id"], written["themetag"]) == (1, "a", shop.get("a")["_source"]["themetag"])
    assert (dead["status"], dead["id"], dead["path"]) == ("failed", "b", "gone.jpg")
    _, out, err = command("--companion", shop.companion, "--copy-fields", "price, image", "--dry-run")
    assert sorted(out.splitlines()) == ["a\tdog", "b\tgone.jpg\tits server answers 404 Not Found"]
    assert f"Would make 1 write to {shop.companion}" in err
    assert command("--in-place", "--copy-fields", "price")[0] == 2


def test_with_a_broker_the_workers_do_the_tagging(
    tiny_encoder, opensearch, opensearch_url, broker_url, database_url, index_name, site, tmp_path
):
    servers = {"opensearch_url": opensearch_url, "broker_url": broker_url, "database_url": database_url}
    with Deployment(tmp_path, store_url=str(tmp_path / "store"), **servers) as deployment:
        deployment.start_worker()
        shop = Shop(opensearch, index_name, site, deployment.library)
        shop.fill(33)
        shop.put("new", "sea", 99)
        assert shop.enrich(in_place=True, keyword_field="kind").written == 34
    assert (shop.words("new"), tiny_encoder.encoded) == (["sea"], 0)
