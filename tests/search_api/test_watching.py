import mimetypes
import os
from pathlib import Path

import pytest

from indexer.library import Library
from tests.indexer import tiny
from tests.search_api.serving import eventually, hits, idle, jpeg, named, serving, words


@pytest.fixture
def watched(library, photos):
    tiny.fill(photos / "old", ["beach"], 2)
    with serving(library, [photos]) as client:
        holds(client, photos, "old/beach0", "old/beach1")
        yield client


def holds(client, root, *names):
    wanted = {root / f"{name}.jpg" for name in names}
    eventually(lambda: {Path(hit["path"]) for hit in hits(client)} == wanted)


def test_new_moved_and_deleted_files_are_followed(watched, photos, tiny_encoder):
    tiny.save(photos / "new" / "deep" / "city.jpg", "city")
    holds(watched, photos, "old/beach0", "old/beach1", "new/deep/city")
    watched.patch(f"/api/images/{named(watched, 'beach0')['id']}/tags", json={"add": ["Skagen"]})
    encoded = tiny_encoder.encoded

    (photos / "old").rename(photos / "older")
    (photos / "new" / "deep" / "city.jpg").unlink()
    holds(watched, photos, "older/beach0", "older/beach1")
    assert words(named(watched, "beach0"), "person") == {"Skagen"}
    assert tiny_encoder.encoded == encoded

    (photos / "older" / "beach1.xmp").write_bytes(tiny.xmp(["dune"]))
    eventually(lambda: words(named(watched, "beach1"), "person") == {"dune"})


def test_litter_documents_and_links_that_lead_out_are_passed_over(watched, photos):
    tiny.save(photos.parent / "outside.jpg", "snow", 1)
    (photos / "up").symlink_to(photos.parent)
    tiny.save(photos / "@eaDir" / "thumb.jpg", "snow", 2)
    (photos / "notes.txt").write_text("no picture")
    (photos / "._beach0.jpg").write_text("no picture")
    tiny.save(photos / "city.jpg", "city")
    holds(watched, photos, "old/beach0", "old/beach1", "city")
    idle(watched)
    assert watched.get("/api/status").json()["pictures"] == 3


def test_file_that_is_being_copied_is_taken_in_whole(watched, photos):
    content = jpeg("city", 0)
    with (photos / "city.jpg").open("wb", buffering=0) as file:
        file.write(content[:10])
        file.write(content[10:])
    holds(watched, photos, "old/beach0", "old/beach1", "city")
    assert watched.get("/api/failures").json()["total"] == 0


def test_folder_that_was_away_is_followed_again(watched, photos):
    away = photos.rename(photos.with_name("away"))
    photos.mkdir()
    (away / "old").rename(photos / "old")
    tiny.save(photos / "city.jpg", "city")
    holds(watched, photos, "old/beach0", "old/beach1", "city")


def test_name_that_is_not_utf_8_does_not_end_the_watch(watched, photos):
    tiny.save(photos / os.fsdecode(b"\xf8/b\xe5d.jpg"), "snow")
    holds(watched, photos, "old/beach0", "old/beach1", "?/b?d")
    tiny.save(photos / "city.jpg", "city")
    holds(watched, photos, "old/beach0", "old/beach1", "?/b?d", "city")


def test_a_linked_folder_is_watched_too(watched, photos):
    tiny.save(photos.parent / "drive/snow.jpg", "snow")
    (photos / "link").symlink_to(photos.parent / "drive")
    holds(watched, photos, "old/beach0", "old/beach1", "link/snow")
    tiny.save(photos.parent / "drive/city.jpg", "city")
    holds(watched, photos, "old/beach0", "old/beach1", "link/snow", "link/city")


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(library):
    mimetypes.add_type("text/plain", ".js")
    with serving(library) as client:
        assert client.get("/static/js/main.js").headers["content-type"].startswith("text/javascript")


def test_library_inside_the_folder_is_not_taken_in(tiny_encoder, photos):
    with Library(photos / "library") as library, serving(library, [photos]) as client:
        tiny.save(photos / "beach.jpg", "beach")
        holds(client, photos, "beach")
        tiny.save(photos / "city.jpg", "city")
        holds(client, photos, "beach", "city")
        idle(client)
        assert client.get("/api/status").json()["pictures"] == 2
