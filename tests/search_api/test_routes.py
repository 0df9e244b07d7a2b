import os
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from indexer.catalog.database import CatalogUnavailable
from indexer.library import Library
from tests.indexer import tiny
from tests.search_api.serving import SHOTS, SUBJECTS, hits, idle, ids, jpeg, named, words


def test_cursor_walks_through_every_hit_once(client):
    found, cursor = [], ""
    while cursor is not None:
        page = client.get("/api/search", params={"limit": 20, "cursor": cursor}).json()
        found, cursor = found + ids(page["hits"]), page["next"]
    assert found == ids(hits(client))
    assert len(found) == page["total"] == len(SUBJECTS) * SHOTS
    assert [folder["pictures"] for folder in page["facets"]["folders"]] == [SHOTS] * len(SUBJECTS)


def test_example_picture_finds_its_subject(client):
    page = client.post("/api/search?limit=5", files={"file": ("a.jpg", jpeg("city", 50))}).json()
    assert {Path(hit["path"]).parent.name for hit in page["hits"]} == {"city"}


def test_words_are_completed(client):
    found = client.get("/api/words?prefix=FOR").json()["words"]
    assert {word["value"] for word in found} == {"forest", "forest trip"}


def test_correction_holds_at_once_and_can_be_withdrawn(client):
    route = f"/api/images/{named(client, 'beach10')['id']}"
    corrected = client.patch(f"{route}/tags", json={"add": ["Skagen"], "remove": ["beach"]}).json()
    assert words(corrected, "person") == {"Skagen"}
    assert hits(client, "Skagen")[0]["id"] == corrected["id"]
    assert corrected["id"] not in ids(hits(client, '"beach"'))
    client.patch(f"{route}/tags", json={"withdraw": ["Skagen", "beach"]})
    idle(client)
    restored = client.get(route).json()
    assert not words(restored, "person")
    assert "beach" in words(restored, "model")


def test_a_correction_that_waits_answers_when_its_neighbours_are_searchable(client):
    id, wait = named(client, "beach10")["id"], {"wait": True}
    client.patch(f"/api/images/{id}/tags", json={"add": ["Skagen"]}, params=wait).raise_for_status()
    assert named(client, "beach11")["id"] in ids(hits(client, '"Skagen"'))
    [made] = client.get("/api/corrections").json()["corrections"]
    client.post(f"/api/corrections/{made['number']}/undo", params=wait).raise_for_status()
    assert not hits(client, '"Skagen"')


def test_correction_of_several_holds_for_all_or_for_none(client):
    chosen = ids(hits(client)[:3])
    assert client.patch("/api/tags", json={"ids": [*chosen, "none"], "add": ["x"]}).status_code == 404
    assert client.patch("/api/tags", json={"ids": chosen, "ad": ["x"]}).status_code == 422
    assert not hits(client, "x")
    images = client.patch("/api/tags", json={"ids": chosen, "add": ["x"]}).json()["images"]
    assert ids(image for image in images if "x" in words(image, "person")) == chosen


def test_deleted_picture_leaves_search_and_the_evidence_but_not_its_folder(client):
    def witnesses():
        evidence = client.get(f"/api/images/{named(client, 'beach10')['id']}").json()["evidence"]
        return [witness for each in evidence for witness in each["pictures"]]

    witness = witnesses()[0]
    original = Path(witness["path"]).read_bytes()
    assert client.delete(f"/api/images/{witness['id']}").status_code == 204
    assert witness["id"] not in ids(hits(client)) + ids(witnesses())
    assert client.get(f"/api/images/{witness['id']}/thumbnail").status_code == 404
    assert Path(witness["path"]).read_bytes() == original


def test_what_only_a_deleted_picture_taught_is_unlearned(client):
    teacher = named(client, "snow10")["id"]
    client.patch(f"/api/images/{teacher}/tags", json={"add": ["Finse"]})
    idle(client)
    assert len(hits(client, "Finse")) > 1
    client.delete(f"/api/images/{teacher}")
    idle(client)
    assert not hits(client, "Finse")


def test_questions_begin_with_the_most_doubtful_and_leave_out_what_is_decided(client):
    def asked(**parameters):
        return client.get("/api/unsure", params={"word": "Finse", "limit": 8} | parameters).json()["hits"]

    first, *_ = narrowed = asked(q="folder:snow")
    assert {Path(picture["path"]).parent.name for picture in narrowed} == {"snow"}
    client.patch(f"/api/images/{first['id']}/tags", json={"add": ["finse"]})
    client.patch(f"/api/images/{named(client, 'city0')['id']}/tags", json={"remove": ["finse"]})
    idle(client)
    everything = asked(limit=100)
    doubts = [abs(picture["score"] - 0.5) for picture in everything if picture["score"]]
    assert len(set(ids(everything))) == len(everything) == len(SUBJECTS) * SHOTS - 2
    assert first["id"] not in ids(everything)
    assert len(doubts) > 1
    assert doubts == sorted(doubts)
    assert everything[0]["score"]


def test_theme_has_pictures_and_neighbours_and_can_be_renamed(client):
    theme = client.get("/api/themes").json()["themes"][0]
    route = f"/api/themes/{theme['id']}"
    assert client.patch(route, json={"name": "Holidays"}).json()["label"] == "Holidays"
    page = client.get(route, params={"limit": 1000}).json()
    assert (page["label"], page["size"], len(page["hits"])) == ("Holidays", theme["size"], theme["size"])
    shared = {each["id"] for hit in page["hits"] for each in hit["themes"]} - {theme["id"]}
    assert page["neighbours"] and shared <= set(ids(page["neighbours"]))
    assert client.patch(route, json={"name": ""}).json()["label"] == theme["label"]
    assert client.get("/api/themes/none").status_code == 404


def test_no_route_takes_a_path_for_an_id(client, monkeypatch):
    path = Path(named(client, "beach0")["path"])
    monkeypatch.chdir(path.parent)
    for rest in ("", "/thumbnail", "/preview", "/related"):
        assert client.get(f"/api/images/{path.name}{rest}").status_code == 404
    assert client.patch("/api/tags", json={"ids": [str(path)], "add": ["x"]}).status_code == 404
    assert client.get("/static/%2e%2e/app.py").status_code == 404


def test_file_name_that_is_not_utf_8_breaks_no_answer(client, filled, photos):
    filled.add(tiny.save(photos / os.fsdecode(b"b\xe5d.jpg"), "beach", 50))
    assert client.get(f"/api/images/{named(client, 'b?d')['id']}").json()["status"] == "done"


def test_failure_is_listed_with_its_cause_and_can_be_retried(client, filled, photos):
    (photos / "bad.jpg").write_text("no picture")
    filled.add(tiny.settled(photos / "bad.jpg"))
    (failure,) = client.get("/api/failures").json()["failures"]
    assert "not a picture" in failure["error"]
    assert client.post("/api/retry").json() == {"retried": 1}


def test_outage_is_a_503_that_names_its_cause(client, filled, monkeypatch):
    def unavailable(*arguments, **options):
        raise CatalogUnavailable("the disk is full")

    assert client.get("/healthz").json() == {"status": "ok"}
    monkeypatch.setattr(filled, "search", unavailable)
    response = client.get("/api/search")
    assert (response.status_code, response.json()) == (503, {"detail": "the disk is full"})
    assert client.get("/healthz").status_code == 503


def test_metrics_count_pictures_and_requests_by_route(client):
    for id in ("one", "two"):
        client.get(f"/api/images/{id}")
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert samples["themetag_pictures", "done"] == len(SUBJECTS) * SHOTS
    assert samples["themetag_request_seconds_count", "404", "picture"] == 2


def test_hits_that_were_served_before_show_what_another_process_has_changed_since(client, filled):
    first = hits(client)[0]

    def again():
        return next(hit for hit in hits(client) if hit["id"] == first["id"])

    with Library(filled.folder) as other:
        other.correct(first["id"], add=["Skagen"], wait=False)
        assert "Skagen" in words(again(), "person")
        other.change_word("Skagen", rename="Grenen", wait=False)
        assert "Grenen" in words(again(), "person")
        other.rename_theme(again()["themes"][0]["id"], "Walks")
        assert again()["themes"][0]["label"] == "Walks"
