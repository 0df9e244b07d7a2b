from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from indexer.library import Library
from search_api.routes.changes import FeedEnd
from tests.indexer import tiny
from tests.search_api.serving import client_of, eventually, hits, ids, jpeg, serving, upload, words


def read_on(client, cursor=None, limit=200):
    changes = []
    while True:
        page = client.get("/api/changes", params={"cursor": cursor, "limit": limit}).raise_for_status().json()
        changes, cursor = changes + page["changes"], page["cursor"]
        if not page["more"]:
            return changes, cursor


def test_feed_starts_with_every_picture_once_whatever_the_page_size(client):
    whole, cursor = read_on(client)
    assert sorted(ids(whole)) == sorted(ids(hits(client)))
    assert {change["kind"] for change in whole} == {"tagged"}
    assert read_on(client, limit=7) == (whole, cursor)
    assert read_on(client, cursor) == read_on(client, "now") == ([], cursor)


def test_feed_gives_an_upload_its_correction_and_its_deletion_in_turn(client):
    _, cursor = read_on(client, "now")
    (id,) = ids(upload(client, jpeg("beach", 50), ref="A-17").json()["images"])
    (tagged,), cursor = read_on(client, cursor)
    assert (tagged["id"], tagged["ref"], tagged["kind"]) == (id, "A-17", "tagged")
    assert "beach" in words(tagged["picture"], "model")

    client.patch(f"/api/images/{id}/tags", json={"add": ["Skagen"]})
    changes, cursor = read_on(client, cursor)
    assert [words(change["picture"], "person") for change in changes if change["id"] == id] == [{"Skagen"}]

    client.delete(f"/api/images/{id}")
    assert {"id": id, "ref": "A-17", "kind": "deleted", "picture": None} in read_on(client, cursor)[0]


def test_feed_tells_of_a_file_that_fails_and_of_one_that_is_gone(library, photos):
    good, bad = tiny.save(photos / "a.jpg", "beach"), photos / "b.jpg"
    bad.write_bytes(b"no picture")
    tiny.settled(bad)
    library.add(photos)
    first = library.changes()
    assert {Path(c.picture.path).name: c.kind for c in first} == {"a.jpg": "tagged", "b.jpg": "failed"}
    id = library.show(good).id
    good.unlink()
    library.add(photos)
    assert (id, "deleted") in [(change.id, change.kind) for change in library.changes(first.cursor)]


def count_waiters(monkeypatch):
    waiters, real = [], FeedEnd.moves_past
    monkeypatch.setattr(FeedEnd, "moves_past", lambda *all: waiters.append(None) or real(*all))
    return waiters


def test_waiting_client_is_answered_by_the_next_change(client, monkeypatch):
    waiters = count_waiters(monkeypatch)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(client.get, "/api/changes?cursor=now&wait=100")
        eventually(lambda: waiters)
        uploaded = upload(client, jpeg("beach", 50), wait=False).json()["images"]
        assert ids(answer.result().json()["changes"]) == ids(uploaded)


def test_waiting_client_is_answered_when_the_server_stops(filled, monkeypatch):
    waiters = count_waiters(monkeypatch)
    with ThreadPoolExecutor() as pool, client_of("") as patient:
        with serving(filled) as client:
            answer = pool.submit(patient.get, client.base_url.join("/api/changes?cursor=now&wait=100"))
            eventually(lambda: waiters)
        assert answer.result().json()["changes"] == []


def test_cursor_of_another_library_or_of_a_later_state_is_refused(client, tmp_path):
    with Library(tmp_path / "other") as other:
        foreign = other.changes().cursor
    ahead = read_on(client, "now")[1] + "0"
    for cursor, status in ((foreign, 410), (ahead, 410), ("x", 400)):
        assert client.get("/api/changes", params={"cursor": cursor}).status_code == status
