import time

import pytest

from annotator.errors import ThemetagError
from indexer.enrich.tag_object import tag_object
from indexer.servers import Outage
from tests.indexer.enrich.site import jpeg


def once_before(proxy, path, action):
    """The owner acts just as our first request for `path` is on its way."""

    def fault(request):
        if path in request.path:
            proxy.fault = lambda request: None
            action()

    proxy.fault = fault


def assert_refused(shop, reason, **options):
    before = shop.snapshot()
    with pytest.raises(ThemetagError, match=reason):
        shop.enrich(**{"in_place": True} | options)
    assert shop.snapshot() == before
    assert not shop.site.asked


def test_their_own_match_and_term_work_and_nothing_else_of_theirs_changes(shop):
    shop.create({"number_of_shards": 3})
    shop.fill(6)
    shop.put("bare", title="no photo", price=2**60, sizes=[[1.5], []], note=None)
    _, before = shop.snapshot()

    enriched = shop.enrich(in_place=True)

    assert (enriched.documents, enriched.written, enriched.failures) == (7, 6, ())
    assert shop.ids({"match": {"themetag.words": "Dog"}}) == {"d0", "d3"}
    assert "d1" in shop.ids(
        {"term": {"themetag.theme_ids": shop.get("d1")["_source"]["themetag"]["theme_ids"][0]}}
    )
    for kind in ("query_string", "simple_query_string", "multi_match"):
        everywhere = {
            "query": {kind: {"query": "photo"}},
            "fields": ["*"],
            "highlight": {"fields": {"*": {}}},
        }
        assert [hit["_id"] for hit in shop.search(everywhere)["hits"]["hits"]] == ["bare"]
    _, after = shop.snapshot()
    assert after["bare"] == before["bare"]
    assert {
        id: {k: v for k, v in hit["_source"].items() if k != "themetag"} for id, hit in after.items()
    } == {id: hit["_source"] for id, hit in before.items()}
    assert after["d0"]["_version"] == 1
    assert not shop.client.indices.exists(index=shop.library.status().index)


def test_a_second_run_fetches_and_writes_nothing(shop):
    shop.fill(4)
    shop.enrich(in_place=True)
    before = shop.snapshot()
    assert shop.enrich(in_place=True).documents == 0
    assert (shop.snapshot(), len(shop.site.asked)) == (before, 4)


def test_the_object_is_the_one_that_tagging_without_storing_gives(shop, tmp_path):
    shop.site.pages["/a.jpg"] = jpeg("dog", keywords=["cheap pills"])
    shop.put("a", image=f"{shop.site.url}/a.jpg")
    shop.enrich(in_place=True)
    (tmp_path / "a.jpg").write_bytes(shop.site.pages["/a.jpg"])
    written, given = shop.get("a")["_source"]["themetag"], tag_object([shop.library.tag(tmp_path / "a.jpg")])
    assert (written["words"], written["theme_ids"]) == (["dog"], given["theme_ids"])
    for name in ("word_scores", "theme_weights"):
        assert written[name] == pytest.approx(given[name], abs=0.011)


def test_a_listing_gets_the_words_of_all_its_photos(shop):
    photo = shop.site.photo
    shop.put("list", media=[{"url": photo("dog")}, {"url": [photo("sea"), None]}, {"alt": "none"}])
    shop.put("flat", **{"media.url": photo("car")})
    shop.enrich("media.url", in_place=True)
    assert (sorted(shop.words("list")), shop.words("flat")) == (["dog", "sea"], ["car"])


def test_old_words_do_not_survive_a_new_picture_or_its_removal(shop):
    shop.put("a", "dog")
    shop.enrich(in_place=True)
    shop.client.update(index=shop.name, id="a", body={"doc": {"image": shop.site.photo("sea")}})
    shop.enrich(in_place=True)
    assert list(shop.get("a")["_source"]["themetag"]["word_scores"]) == ["sea"]
    shop.client.update(index=shop.name, id="a", body={"doc": {"image": None}})
    shop.enrich(in_place=True)
    assert shop.get("a")["_source"] == {"image": None}


def test_words_are_not_stemmed_and_those_with_a_dot_rank(shop):
    shop.create({"analysis.analyzer.default.type": "english"})
    shop.put("a", "dog", tags=["skies", "St. Ives"])
    shop.enrich(in_place=True, keyword_field="tags")
    assert not shop.ids({"match": {"themetag.words": "ski"}})
    assert shop.ids({"rank_feature": {"field": "themetag.word_scores.St%2E Ives", "linear": {}}}) == {"a"}


def test_custom_routing_is_passed_on_and_a_strict_mapping_is_extended(shop):
    properties = {"image": {"type": "keyword"}}
    shop.create({"number_of_shards": 4}, _routing={"required": True}, dynamic="strict", properties=properties)
    for number in range(4):
        shop.put(f"d{number}", "dog", options={"routing": f"seller {number}"})
    shop.enrich(in_place=True)
    assert shop.ids({"match": {"themetag.words": "dog"}}) == shop.ids() == {"d0", "d1", "d2", "d3"}


def test_an_alias_keeps_its_filter(shop):
    shop.fill(3)
    shop.client.indices.put_alias(
        index=shop.name, name=f"{shop.name}-a", body={"filter": {"term": {"price": 1}}}
    )
    shop.enrich(in_place=True, index=f"{shop.name}-a")
    assert shop.ids({"exists": {"field": "themetag.words"}}) == {"d1"}


def test_the_owners_write_or_delete_that_races_ours_wins(shop, proxy):
    shop.put("changed", "dog")
    shop.put("deleted", "dog", 1)

    def race():
        shop.put("changed", "sea", price=5)
        shop.client.delete(index=shop.name, id="deleted")

    once_before(proxy, "_bulk", race)
    assert not shop.enrich(in_place=True).failures
    assert shop.ids() == {"changed"}
    assert (shop.words("changed"), shop.get("changed")["_source"]["price"]) == (["sea"], 5)


def test_an_index_that_is_deleted_meanwhile_is_not_created_again(shop, proxy):
    shop.put("a", "dog")
    once_before(proxy, "_mget", lambda: shop.client.indices.delete(index=shop.name))
    with pytest.raises(ThemetagError, match=r"no open index|no such index"):
        shop.enrich(in_place=True)
    assert not shop.client.indices.exists(index=shop.name)


def test_a_mistyped_name_creates_no_index_and_a_mistyped_field_is_refused(shop):
    shop.put("a", "dog", media={"url": "x"})
    assert_refused(shop, "no open index or alias", index=f"{shop.name}-typo")
    assert_refused(shop, "no open index or alias", index=f"{shop.name}-typo", in_place=False)
    assert_refused(shop, "no field 'imgae'", image_field="imgae")
    assert_refused(shop, "no field 'image.keyword'", image_field="image.keyword")
    assert_refused(shop, "such as media.url", image_field="media")
    assert_refused(shop, "refused a request", query='{"no_such_query": {}}')


@pytest.mark.parametrize(
    ("mappings", "reason"),
    [
        ({"_source": {"excludes": ["secret"]}}, "_source.excludes .secret."),
        ({"_source": {"includes": ["image"]}}, "_source.includes"),
        ({"_source": {"enabled": False}}, "_source disabled"),
        ({"properties": {"themetag": {"type": "keyword"}}}, "has a field 'themetag'"),
    ],
)
def test_a_mapping_that_makes_updates_unsafe_is_refused(shop, mappings, reason):
    shop.create(**mappings)
    shop.put("a", "dog", secret="found only by search")
    assert_refused(shop, reason)


def test_an_unmapped_field_of_theirs_with_our_name_is_kept(shop):
    shop.create(dynamic=False)
    shop.put("a", "dog", themetag="ours")
    assert_refused(shop, "a field 'themetag' of its own")


@pytest.mark.parametrize("version", [0, 1, 2, 41])
def test_the_owners_next_external_version_holds_however_low_it_is(shop, version):
    shop.fill(3)
    shop.put("a", "dog", options={"version": version, "version_type": "external"})
    shop.enrich(in_place=True)
    assert shop.words("a") == ["dog"]
    shop.put("a", "sea", options={"version": version + 1, "version_type": "external"})
    shop.enrich(in_place=True)
    assert (shop.words("a"), shop.get("a")["_version"]) == (["sea"], version + 1)


def test_an_index_that_forgets_deletions_early_is_refused(shop):
    shop.create({"gc_deletes": "59s"})
    shop.put("a", "dog")
    assert_refused(shop, "gc_deletes")
    shop.client.indices.put_settings(index=shop.name, body={"gc_deletes": "2m"})
    assert shop.enrich(in_place=True).written == 1


def test_a_document_that_was_read_long_ago_is_not_written(shop, monkeypatch):
    shop.put("a", "dog")
    with monkeypatch.context() as patch, pytest.raises(Outage, match="not written"):
        patch.setattr("indexer.enrich.writing.monotonic", lambda: time.monotonic() - 60)
        shop.enrich(in_place=True)
    assert shop.words("a") is None
    assert shop.enrich(in_place=True).written == 1


def test_a_role_that_sees_only_some_fields_is_refused(shop, proxy):
    cause = "Update is not supported when FLS or DLS or Fieldmasking is activated"
    refusal = 500, {"error": {"type": "security_exception", "reason": cause}}
    proxy.fault = lambda request: refusal if "/_update/" in request.path else None
    shop.put("a", "dog")
    with pytest.raises(ThemetagError, match="sees only part"):
        shop.enrich(in_place=True)
    assert shop.words("a") is None


def test_a_derived_source_is_refused_but_can_have_a_companion(shop):
    if shop.client.info()["version"]["number"].startswith("2."):
        pytest.skip("derived sources came with OpenSearch 3.2")
    shop.create({"derived_source.enabled": True}, properties={"image": {"type": "keyword"}})
    shop.put("a", "dog")
    assert_refused(shop, "derived source")
    shop.enrich()
    assert shop.words("a", shop.companion) == ["dog"]


def test_pipelines_and_write_blocks_are_refused(shop):
    shop.put("a", "dog")
    shop.client.ingest.put_pipeline(id=shop.name, body={"processors": []})
    try:
        for name, value in {
            "default_pipeline": shop.name,
            "final_pipeline": shop.name,
            "blocks.write": True,
        }.items():
            shop.client.indices.put_settings(index=shop.name, body={name: value})
            assert_refused(shop, name)
            shop.client.indices.put_settings(index=shop.name, body={name: None})
    finally:
        shop.client.indices.delete(index=shop.name)
        shop.client.ingest.delete_pipeline(id=shop.name)


def test_an_alias_of_several_indexes_is_refused_but_can_have_a_companion(shop):
    for subject in ("dog", "sea"):
        shop.put(subject, subject, index=f"{shop.name}-{subject}")
    shop.client.indices.put_alias(index=f"{shop.name}-*", name=shop.name)
    assert_refused(shop, "several indexes")
    shop.enrich()
    assert shop.ids(index=shop.companion) == {"dog", "sea"}


def test_a_data_stream_is_refused_but_can_have_a_companion(shop):
    shop.client.indices.put_index_template(
        name=shop.name, body={"index_patterns": [shop.name], "data_stream": {}}
    )
    try:
        shop.put("a", "dog", options={"op_type": "create"}, **{"@timestamp": 0})
        assert_refused(shop, "data stream")
        shop.enrich()
        assert shop.words("a", shop.companion) == ["dog"]
    finally:
        shop.client.indices.delete_data_stream(name=shop.name)
        shop.client.indices.delete_index_template(name=shop.name)


@pytest.mark.parametrize("in_place", [True, False])
def test_numbers_keep_their_spelling_and_so_are_found_as_before(shop, in_place):
    moment = {"type": "date", "format": "epoch_second", "ignore_malformed": True}
    part = {"properties": {"code": {"type": "keyword"}}}
    shop.create(dynamic=False, properties={"part": part, "listed": moment})
    theirs = (
        '"listed":1700000000.123,"part":[{"code":[1.10,-0,10000000.5]}],"part.code":2e0,'
        f'"x":[0.1234567890123456789012,1e400,1e-99999999999999999999,{10**30 + 1},"\\ud83d"]'
    )
    shop.client.index(index=shop.name, id="a", body=f'{{{theirs},"image":"{shop.site.photo("dog", 0)}"}}')
    copied = {} if in_place else {"copy_fields": ["listed", "part", "x"]}

    enriched = shop.enrich(in_place=in_place, **copied)

    assert (enriched.written, enriched.failures) == (1, ())
    target = shop.name if in_place else shop.companion
    codes = [{"term": {"part.code": code}} for code in ("1.10", "-0", "10000000.5", "2e0")]
    assert shop.ids({"bool": {"filter": [*codes, {"range": {"listed": {"gte": 1}}}]}}, target) == {"a"}
    _, _, stored = shop.client.transport.get_connection().perform_request("GET", f"/{target}/_source/a")
    assert stored.startswith("{" + theirs)
