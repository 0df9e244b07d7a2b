import os
import shutil
from unittest.mock import Mock

import pytest

from annotator.errors import ThemetagError
from indexer.ingest import identity
from indexer.lookup import NotFound
from tests.indexer.tiny import fill, names, photo, save, settled, xmp, yours


def test_added_pictures_are_searchable_and_their_files_unchanged(library, photos):
    before = {path: path.read_bytes() for path in fill(photos, ["dog", "sea"], 2)}
    (photos / "film.mp4").write_bytes(b"film")
    added = library.add(photos)
    assert (added.found, added.changed, added.passed_over, added.failures) == (4, 4, 1, ())
    assert names(library.search()) == ["dog0.jpg", "dog1.jpg", "sea0.jpg", "sea1.jpg"]
    assert {path: path.read_bytes() for path in photos.glob("*.jpg")} == before
    assert (library.status().done, library.status().jobs) == (4, {})


def test_adding_a_folder_again_opens_no_file_and_changes_nothing(library, photos, monkeypatch):
    fill(photos, ["dog"], 3)
    library.add(photos)
    before = library.search().hits
    monkeypatch.setattr(identity, "hash_content", None)
    assert library.add([photos, photos / "dog0.jpg"]).changed == 0
    assert library.search().hits == before


def test_without_waiting_pictures_are_queued_for_the_next_add(library, photos):
    (path,) = fill(photos, ["dog"], 1)
    library.add(photos, wait=False)
    queued = library.show(path)
    assert (queued.status, library.status().queued, library.search().total) == ("queued", 1, 0)
    library.add(photos)
    assert [(hit.id, hit.status) for hit in library.search()] == [(queued.id, "done")]


def test_a_moved_folder_keeps_its_pictures_and_is_not_encoded_again(library, photos, tiny_encoder):
    path, _ = fill(photos / "old", ["dog"], 2)
    library.add(photos)
    (before,) = library.correct(path, add=["Rex"])
    (photos / "old").rename(photos / "new")
    library.add(photos / "new")
    after = library.show(photos / "new" / path.name)
    assert (after.id, yours(after), after.copies) == (before.id, {"Rex"}, ())
    assert (library.search("folder:new").total, library.search("folder:old").total) == (2, 0)
    assert tiny_encoder.encoded == 2


def test_two_files_that_swap_names_keep_their_own_corrections(library, photos):
    dog, sea = fill(photos, ["dog", "sea"], 1)
    library.add(photos)
    library.correct(dog, add=["Rex"])
    dog.rename(photos / "x"), sea.rename(dog), (photos / "x").rename(sea)
    library.add(photos)
    assert (yours(library.show(dog)), yours(library.show(sea))) == (set(), {"Rex"})


def test_copies_show_once_until_the_last_is_deleted(library, photos, tiny_encoder):
    first = save(photos / "a.jpg", "dog")
    second = shutil.copy2(first, photos / "b.jpg")
    library.add(photos)
    assert (library.search().total, library.show(first).copies, tiny_encoder.encoded) == (
        1,
        (str(second),),
        1,
    )
    first.unlink()
    library.add(photos)
    assert names(library.search()) == ["b.jpg"]
    second.unlink()
    assert library.add(photos).vanished == 1
    assert (library.search().total, library.status().pictures) == (0, 0)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda path: save(path, "dog", keywords=["garden"]),
        lambda path: photo("dog", 0).rotate(90).save(path),
        lambda path: photo("dog", 0).resize((48, 48)).point(lambda value: value * 0.7).save(path),
    ],
    ids=["keyword", "rotation", "smaller and darker"],
)
def test_a_rewritten_file_keeps_its_corrections(library, photos, rewrite):
    path = save(photos / "a.jpg", "dog")
    library.add(photos)
    (before,) = library.correct(path, add=["Rex"])
    rewrite(path)
    settled(path)
    library.add(photos)
    assert [(hit.id, "Rex" in yours(hit)) for hit in library.search()] == [(before.id, True)]


def test_another_photo_at_a_known_path_is_a_new_picture(library, photos):
    path = save(photos / "a.jpg", "dog")
    library.add(photos)
    (first,) = library.correct(path, add=["Rex"])
    save(path, "dog", shot=1)
    library.add(photos)
    (second,) = library.search()
    assert (second.id != first.id, yours(second)) == (True, set())
    library.add(save(photos / "back.jpg", "dog"))
    assert yours(library.show(photos / "back.jpg")) == {"Rex"}


def test_a_deleted_file_leaves_search_and_returns_with_its_corrections(library, photos, tmp_path):
    path, _ = fill(photos, ["dog"], 2)
    library.add(photos)
    library.correct(path, add=["Rex"])
    path.rename(tmp_path / "away.jpg")
    library.add(photos)
    assert (names(library.search()), library.show(path).missing) == (["dog1.jpg"], True)
    (tmp_path / "away.jpg").rename(path)
    library.add(photos)
    assert library.search("Rex")[0].path == str(path)


def test_an_unplugged_drive_loses_nothing(library, photos, tmp_path):
    fill(photos, ["dog"], 3)
    library.add(photos)
    photos.rename(tmp_path / "drive")
    with pytest.raises(ThemetagError, match="plug in"):
        library.add(photos)
    photos.mkdir()
    assert library.add(photos).unplugged == (str(photos),)
    assert library.search().total == 3
    assert library.preview(photos / "dog0.jpg").startswith(b"\xff\xd8")


def test_a_watcher_reports_a_deleted_folder_by_its_path(library, photos):
    fill(photos / "a", ["dog"], 2)
    fill(photos / "a b", ["sea"], 1)
    library.add(photos)
    shutil.rmtree(photos / "a")
    assert library.rescan([photos / "a"]).vanished == 2
    assert names(library.search()) == ["sea0.jpg"]


def test_a_file_that_changes_between_the_scan_and_its_job_is_read_as_it_is_now(library, photos):
    path = save(photos / "a.jpg", "dog")
    library.add(photos, wait=False)
    save(path, "sea", keywords=["wave"])
    library.retry()
    assert [yours(hit) for hit in library.search()] == [{"wave"}]
    library.add(save(photos / "b.jpg", "dog"))
    assert library.search().total == 2


def test_a_file_that_is_being_copied_is_waited_for(library, photos, tiny_encoder, monkeypatch):
    path = save(photos / "a.jpg", "dog")
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    monkeypatch.setattr(identity, "STILL_SECONDS", 3600)
    # Its own clock, so that no other thread's sleep rewrites the file.
    clock = Mock(wraps=identity.time, sleep=lambda _: (path.write_bytes(whole), settled(path)))
    monkeypatch.setattr(identity, "time", clock)
    assert library.add(photos).failures == ()
    assert (library.search().total, tiny_encoder.encoded) == (1, 1)


def test_unreadable_files_are_named_with_their_cause_and_stop_nothing_else(library, photos):
    fill(photos, ["dog"], 2)
    for name, content in {"text.jpg": b"some words", "same.jpg": b"some words", "empty.png": b""}.items():
        (photos / name).write_bytes(content)
        settled(photos / name)
    failures = {os.path.basename(failure.path): failure.error for failure in library.add(photos).failures}  # noqa: PTH119
    assert failures.keys() == {"text.jpg", "same.jpg", "empty.png"}
    assert "not a picture" in failures["text.jpg"] and "empty" in failures["empty.png"]
    assert library.search().total == 2
    save(photos / "text.jpg", "sea")
    (photos / "empty.png").unlink()
    assert names(library.add(photos).failures) == ["same.jpg"]
    assert names(library.search()) == ["dog0.jpg", "dog1.jpg", "text.jpg"]
    assert (library.retry(), names(library.failures())) == (1, ["same.jpg"])


def test_a_file_name_that_is_not_text_is_kept_byte_for_byte(library, photos):
    path = save(photos / os.fsdecode(b"caf\xe9") / os.fsdecode(b"\xff.jpg"), "dog")
    library.add(photos)
    assert [hit.path for hit in library.search()] == [str(path)]
    assert library.add(photos).changed == 0


def test_the_library_folder_is_not_taken_in(library, tmp_path):
    save(tmp_path / "a.jpg", "dog")
    library.add(tmp_path)
    assert library.add(tmp_path).found == 1


def test_keywords_are_replaced_at_each_read_but_corrections_override_them(library, photos, tiny_encoder):
    path = save(photos / "a.jpg", "dog", keywords=["båd", "Skagen"])
    library.add(photos)
    library.correct(path, add=["Rex"], remove=["skagen"])
    for keywords in (["Skagen", "old"], ["SKAGEN", "new"]):
        (photos / "a.xmp").write_bytes(xmp(keywords))
        settled(photos / "a.xmp")
        library.add(photos)
        assert yours(library.show(path)) == {"båd", "Rex", keywords[1]}
    assert [library.search(word).total for word in ("new", "old", "Skagen")] == [1, 0, 0]
    assert tiny_encoder.encoded == 1


def test_a_damaged_sidecar_loses_no_keyword(library, photos):
    path = save(photos / "a.jpg", "dog")
    (photos / "a.xmp").write_bytes(xmp(["Rex"]))
    library.add(photos)
    (photos / "a.xmp").write_bytes(xmp(["Rex"])[:90])
    settled(photos / "a.xmp")
    library.add(photos)
    assert yours(library.show(path)) == {"Rex"}


def test_a_caption_gives_tags(library, photos):
    library.add(save(photos / "a.jpg", "dog", caption="Two dogs are running on the beach"))
    assert yours(library.search("beach")[0]) >= {"dog", "run", "beach"}


def test_scans_respect_a_tombstone_and_adding_the_file_lifts_it(library, photos):
    path, _ = fill(photos, ["dog"], 2)
    library.add(photos)
    (before,) = library.forget(path)
    shutil.copy2(path, photos / "copy.jpg")
    save(path, "dog", keywords=["rewritten"])
    library.add(photos)
    library.rescan([path])
    assert names(library.search()) == ["dog1.jpg"]
    assert len(list((library.folder / "thumbnails").rglob("*.jpg"))) == 1
    with pytest.raises(NotFound):
        library.show(before.id)
    library.add(path)
    assert library.search("rewritten")[0].id == before.id
