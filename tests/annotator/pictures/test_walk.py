import os
import shutil
from pathlib import Path

from annotator.pictures.walk import Found, PassedOver, Unlistable, walk


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"content")


def names(entries, kind, root):
    return [entry.path.relative_to(root).as_posix() for entry in entries if isinstance(entry, kind)]


def test_pictures_are_found_in_order_and_the_rest_is_passed_over(tmp_path):
    touch(tmp_path, "b/c.HEIC", "a.jpg", "a.xmp", "a/d.NEF", "film.mov", "README", "._a.jpg")
    touch(tmp_path, "@eaDir/a.jpg", ".thumbnails/a.png", "Previews.lrdata/a.jpg", "library/a.jpg")
    entries = list(walk([tmp_path], skip=[tmp_path / "library"]))
    assert names(entries, Found, tmp_path) == ["a.jpg", "a/d.NEF", "b/c.HEIC"]
    passed = {"film.mov", "README", "._a.jpg", "@eaDir", ".thumbnails", "Previews.lrdata", "library"}
    assert set(names(entries, PassedOver, tmp_path)) == passed


def test_a_picture_without_an_extension_is_found(tmp_path, photo):
    photo("upload", format="PNG")
    assert names(walk([tmp_path]), Found, tmp_path) == ["upload"]


def test_sidecars_of_both_namings_come_with_their_picture(tmp_path):
    touch(tmp_path, "a.b.jpg", "a.b.jpg.xmp", "a.b.XMP", "a.xmp")
    (found,) = walk([tmp_path])
    assert found.sidecars == (tmp_path / "a.b.jpg.xmp", tmp_path / "a.b.XMP")
    assert list(walk([tmp_path / "a.b.jpg"])) == [found]


def test_what_is_asked_for_by_name_is_never_passed_over(tmp_path, monkeypatch):
    touch(tmp_path, "notes.txt", ".hidden/a.jpg")
    monkeypatch.chdir(tmp_path)
    entries = list(walk(map(Path, ["notes.txt", ".hidden", "gone.jpg"])))
    assert names(entries, Found, Path.cwd()) == ["notes.txt", ".hidden/a.jpg"]
    assert entries[2] == Unlistable(Path.cwd() / "gone.jpg", "no such file or directory")


def test_links_are_followed_but_not_in_circles_upwards_or_into_a_skipped_folder(tmp_path):
    touch(tmp_path, "photos/z/a.jpg", "drive/b.jpg", "private/c.jpg", "library/thumbnails/d.jpg")
    links = {"alias": "photos/z", "z/loop": "photos", "up": ".", "drive": "drive", "t": "library/thumbnails"}
    for link, target in links.items():
        (tmp_path / "photos" / link).symlink_to(tmp_path / target)
    (tmp_path / "drive/back").symlink_to(tmp_path / "photos")
    entries = walk([tmp_path / "photos"], skip=[tmp_path / "library"])
    assert names(entries, Found, tmp_path) == ["photos/z/a.jpg", "photos/drive/b.jpg"]


def test_a_folder_that_cannot_be_listed_is_reported_and_the_walk_goes_on(tmp_path):
    touch(tmp_path, "a.jpg", "b/b.jpg", "c/c.jpg")
    entries = walk([tmp_path])
    assert next(entries).path.name == "a.jpg"
    shutil.rmtree(tmp_path / "b")
    assert [(type(entry), entry.path.name) for entry in entries] == [(Unlistable, "b"), (Found, "c.jpg")]


def test_a_pipe_or_a_dead_link_with_a_pictures_name_is_reported_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.jpg")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "b.jpg").symlink_to("nowhere")
    assert names(walk([tmp_path]), Unlistable, tmp_path) == ["a.jpg", "b.jpg"]


def test_a_name_that_is_not_utf8_still_opens(tmp_path):
    touch(tmp_path, os.fsdecode(b"caf\xe9/b\xe5d.jpg"))
    (found,) = walk([tmp_path])
    assert found.path.read_bytes() == b"content"
