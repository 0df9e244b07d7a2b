"""A listing's life: uploaded with keywords and attributes, changed, given a new photo, and deleted."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.indexer import tiny
from tests.search_api.serving import hits, ids, jpeg, upload, words

FACTS = {"seller": 42, "price": 9.5, "new": True, "code": "007"}


def listed(client, *contents, ref="A-17", **fields):
    fields = {name: json.dumps(value) for name, value in fields.items()}
    return upload(client, *contents, ref=ref, **fields).json()["images"]


def of_ref(client, ref="A-17"):
    return client.get("/api/images", params={"ref": ref}).json()["images"]


def test_keywords_are_peoples_tags_and_a_second_upload_adds_to_them(client):
    (picture,) = listed(client, jpeg("beach", 50), keywords=["Skagen", "Smith, John"])
    assert words(picture, "person") == {"Skagen", "Smith, John"}
    (again,) = listed(client, jpeg("beach", 50), keywords=["dune"])
    assert words(again, "person") == {"Skagen", "Smith, John", "dune"}
    assert hits(client, "dune")[0]["id"] == picture["id"]


def test_attributes_keep_their_types_and_can_be_changed_and_taken_away(client):
    first, second = listed(client, jpeg("beach", 50), jpeg("beach", 51), attributes=FACTS)
    assert json.dumps(first["attributes"]) == json.dumps(FACTS)
    assert len(hits(client, "seller:42 new:true price:5..50 code:007")) == 2

    changed = client.patch(f"/api/images/{first['id']}", json={"attributes": {"price": 60.0, "new": None}})
    assert changed.json()["attributes"] == {"seller": 42, "price": 60, "code": "007"}
    assert (ids(hits(client, "price:60")), ids(hits(client, "price:5..50"))) == (ids([first]), ids([second]))

    client.patch("/api/images?ref=A-17", json={"attributes": {"seller": 7}})
    assert (len(hits(client, "seller:7")), hits(client, "seller:42")) == (2, [])
    assert client.patch("/api/images?ref=A-17", json={"attributes": {"a": [1]}}).status_code == 422


def test_same_bytes_do_not_overwrite_the_first_uploads_attributes(client):
    (first,) = upload(client, jpeg("beach", 50), attributes='{"seller": 42}').json()["images"]
    second = upload(client, jpeg("beach", 50), attributes='{"seller": 43, "price": 1}')
    assert (second.status_code, "'seller'" in second.json()["detail"]) == (409, True)
    assert client.get(f"/api/images/{first['id']}").json()["attributes"] == {"seller": 42}
    assert upload(client, jpeg("beach", 50), attributes='{"seller": 42}').status_code == 202


def test_new_photos_replace_the_refs_earlier_ones_and_keep_its_attributes(client, filled):
    old, kept = listed(client, jpeg("beach", 50), jpeg("beach", 51), attributes=FACTS)
    (other,) = listed(client, jpeg("beach", 50), ref="B-2")
    same, new = listed(client, jpeg("beach", 51), jpeg("city", 50), replace=True)
    assert ids(of_ref(client)) == [kept["id"], new["id"]] == ids([same, new])
    assert set(ids(hits(client, "seller:42"))) == {kept["id"], new["id"]}
    assert client.get(f"/api/images/{old['id']}").status_code == 404
    assert client.get(f"/api/images/{other['id']}/thumbnail").status_code == 200
    assert len(list(filled.folder.glob("uploads/*/*"))) == 3

    fields = {"ref": "A-17", "attributes": '{"seller": 7}'}
    client.post("/api/images?replace=true", files={"file": jpeg("city", 50)}, data=fields)
    assert [(each["id"], each["attributes"]) for each in of_ref(client)] == [(new["id"], {"seller": 7})]


def test_nothing_is_replaced_by_a_file_that_is_refused_or_without_a_ref(client):
    old = listed(client, jpeg("beach", 50))
    good, _ = listed(client, jpeg("city", 50), b"no picture", replace=True)
    assert ids(of_ref(client)) == ids([*old, good])
    assert "needs a ref" in upload(client, jpeg("city", 51), replace="true").json()["detail"]


def test_replacements_at_once_leave_exactly_one(filled):
    def replace(shot):
        filled.upload(jpeg("beach", 50 + shot % 3), "a.jpg", "A-17", replace=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(replace, range(12)))
    (left,) = filled.pictures_of("A-17")
    with filled.original(left.id) as file:
        assert file.read(2) == b"\xff\xd8"


def test_deleting_by_ref_reaches_uploads_not_yet_tagged_and_files_of_a_label_file(client, filled, tmp_path):
    (tmp_path / "labels.csv").write_text("path,keywords,ref\nshop/a.jpg,chair,A-17\n")
    filled.add(tiny.save(tmp_path / "shop" / "a.jpg", "chair"))
    filled.learn(tmp_path / "labels.csv")
    upload(client, jpeg("beach", 50), ref="A-17", wait=False)
    assert len(of_ref(client)) == 2
    assert client.delete("/api/images?ref=A-17").status_code == 204
    assert of_ref(client) == hits(client, "ref:A-17") == []
    assert [client.delete(f"/api/images{query}").status_code for query in ("?ref=A-17", "?ref=", "")] == [
        404,
        422,
        422,
    ]


@pytest.mark.parametrize("fields", [{"keywords": "oak"}, {"keywords": "[1]"}, {"attributes": '{"a": NaN}'}])
def test_senseless_keywords_or_numbers_are_refused(client, fields):
    assert upload(client, jpeg("beach", 50), **fields).is_client_error
