"""What needed the shell: export, backup, restore and training; and what Status must not keep quiet about."""

import csv
import io
import shutil
import threading

import pytest

from indexer.catalog import progress
from indexer.library import Library
from tests.indexer import tiny
from tests.search_api.serving import eventually, hits, idle, named, serving, upload, words


def incidents(client):
    return [(each["kind"], each["path"]) for each in client.get("/api/incidents").json()["incidents"]]


def test_spreadsheet_of_a_query_is_a_download_that_excel_reads(client):
    response = client.get("/api/export", params={"format": "csv", "q": "folder:snow"})
    assert response.headers["content-disposition"].startswith("attachment")
    assert response.content.startswith("\ufeff".encode())
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert {row["id"] for row in rows} == {hit["id"] for hit in hits(client, "folder:snow")}


def test_downloaded_backup_restores_a_tag_that_was_lost(client):
    made = client.post("/api/corrections", json={"ids": [named(client, "snow9")["id"]], "add": ["Finse"]})
    backup = client.get("/api/export?format=jsonl").content
    client.post(f"/api/corrections/{made.json()['number']}/undo")
    assert "Finse" not in words(named(client, "snow9"), "person")
    client.post("/api/labels", files={"file": ("backup.jsonl", backup)}).raise_for_status()
    assert "Finse" in words(named(client, "snow9"), "person")


def test_label_file_reaches_only_the_librarys_pictures_and_can_be_undone(client, photos):
    outside = tiny.save(photos / "private.jpg", "city", 70)
    labels = f"path,keywords\nsnow9.jpg,Finse\n{outside},secret\n"
    learned = client.post("/api/labels", files={"file": ("../mine.csv", labels)}).json()
    assert (learned["labelled"], [row["path"] for row in learned["skipped"]]) == (1, [str(outside)])
    assert "Finse" in words(named(client, "snow9"), "person")
    client.post("/api/learn", json={"undo": True}).raise_for_status()
    assert "Finse" not in words(named(client, "snow9"), "person")
    assert client.post("/api/learn", json={"threshold": 0.7}).json()["report"]["threshold"] == 0.7
    refusal = client.post("/api/labels", files={"file": ("empty.csv", b"")})
    assert (refusal.status_code, refusal.json()["detail"].startswith("empty.csv")) == (400, True)


def test_corrected_copy_of_a_label_file_replaces_its_words(client):
    for word in ("Fnise", "Finse"):
        client.post("/api/labels", files={"file": ("mine.csv", f"path,keywords\nsnow9.jpg,{word}\n")})
    assert words(named(client, "snow9"), "person") == {"Finse"}


def test_sidecars_are_written_for_a_query(library, photos):
    library.add([tiny.save(photos / name / f"{name}.jpg", name, keywords=[name]) for name in ("dog", "sea")])
    with serving(library) as client:
        assert client.post("/api/export", json={"query": "folder:dog"}).json()["written"] == 1
    assert [path.name.startswith("dog") for path in photos.rglob("*.xmp")] == [True]


def test_incidents_come_with_their_cause_and_go_with_it(library, photos, tmp_path):
    picture = tiny.save(photos / "a.jpg", "dog")
    (photos / "a.jpg.xmp").write_text("<x:xmpmeta")
    tiny.settled(photos / "a.jpg.xmp")
    with serving(library, [photos]) as client:
        eventually(lambda: incidents(client) == [("metadata", str(picture))])
        (photos / "a.jpg.xmp").write_bytes(tiny.xmp(["Rex"]))
        tiny.settled(photos / "a.jpg.xmp")
        eventually(lambda: not incidents(client))

        idle(client)
        shutil.move(photos, tmp_path / "away")
        eventually(lambda: incidents(client) == [("folder", str(photos))])
        shutil.move(tmp_path / "away", photos)
        eventually(lambda: not incidents(client))

        upload(client, b"no picture")
        assert incidents(client) == [("upload", "new0.jpg")]
        assert client.get("/api/status").json()["incidents"] == 1
        client.delete("/api/incidents")
        assert not incidents(client)


def test_status_shows_the_progress_of_the_encoders_first_preparation(library, monkeypatch):
    seen = threading.Event()

    def slow(name, report):
        report("Downloading the encoder (MB)", 30, 600)
        seen.wait()
        return tiny.load_encoder(name)

    monkeypatch.setattr(progress, "WRITE_SECONDS", 0.05)
    tiny.install(monkeypatch.setattr, slow)
    with serving(library) as client:
        upload(client, tiny.save(library.folder.parent / "a.jpg", "dog").read_bytes(), wait=False)
        try:
            stage = {"name": "Downloading the encoder (MB)", "done": 30, "total": 600}
            eventually(lambda: stage in client.get("/api/status").json()["progress"])
        finally:
            seen.set()
        idle(client)
        assert client.get("/api/status").json()["progress"] == []


@pytest.mark.parametrize("then", ["/search?q=a%20b", "//elsewhere.example/search?q=a%20b", "/\\x?q=a%20b"])
def test_token_in_any_script_signs_in_on_this_server_and_out_again(folder, then):
    with Library(folder, token="пароль;é") as library, serving(library) as client:
        assert client.get("/api/status", headers={"Authorization": "Bearer пароль;é".encode()}).is_success
        assert client.post("/sign-in", data={"token": "пароль"}).status_code == 401
        place = client.post("/sign-in", params={"then": then}, data={"token": "пароль;é "}).headers[
            "location"
        ]
        assert place.endswith("?q=a%20b")
        assert place[0] == "/"
        assert place[1] not in "/\\"
        assert client.get("/api/status").is_success
        client.post("/sign-out")
        assert client.get("/api/status").status_code == 401
