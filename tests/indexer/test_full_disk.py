"""A limit on the size of files stands in for a full disk, since it needs no root."""

import errno
import itertools
import os
import shutil

import pytest

from annotator.errors import ThemetagError
from indexer.library import Library
from tests.indexer.processes import fits
from tests.indexer.tiny import fill, save, yours


@pytest.fixture
def folder(library, photos):
    library.add(fill(photos, ["dog", "sea"], 3))
    library.close()
    return library.folder


def with_growing_room(folder, method, *arguments):
    """Stops it at one write after another, until it succeeds. Gives the library as it then is."""
    assert not fits(folder, method, *arguments, room=0)
    for room in itertools.count(10_000, 25_000):
        if fits(folder, method, *arguments, room=room):
            break
    assert not list(folder.parent.rglob("*.partial"))
    return Library(folder)


def test_add_goes_on_when_there_is_room_and_fails_no_picture(folder, photos):
    fill(photos, ["car"], 3)
    with with_growing_room(folder, "add", photos) as library:
        assert (library.search().total, library.failures()) == (9, [])


def test_an_upload_that_was_refused_leaves_no_bytes_behind(folder, tmp_path):
    content = save(tmp_path / "new.jpg", "car").read_bytes()
    with with_growing_room(folder, "upload", content, "new.jpg") as library:
        assert library.status().queued == 1
    assert [path.read_bytes() for path in folder.glob("uploads/*/*")] == [content]


def test_a_correction_reaches_search_when_there_is_room(folder, photos):
    with with_growing_room(folder, "correct", photos / "dog0.jpg", ["Rex"]) as library:
        assert yours(library.search("Rex")[0]) == {"Rex"}


@pytest.mark.parametrize("method", ["learn", "reindex"])
def test_search_is_whole_after_a_rebuilding_that_ran_out_of_room(folder, method):
    with with_growing_room(folder, method) as library:
        assert (library.search().total, library.failures(), library.status().jobs) == (6, [], {})


def test_an_export_that_does_not_fit_leaves_the_earlier_one(folder, tmp_path):
    (out := tmp_path / "backup.jsonl").write_text("earlier")
    assert not fits(folder, "export", "jsonl", out, room=100)
    assert (out.read_text(), list(tmp_path.glob("*.partial"))) == ("earlier", [])


def test_half_a_model_is_removed_and_status_tells_why_training_waits(library, photos, monkeypatch):
    library.add(fill(photos, ["dog", "sea"], 3))
    models, copies, copy = set(library.folder.glob("models/*")), itertools.count(), shutil.copyfileobj

    def copy_a_few(*files):
        if next(copies) == 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        copy(*files)

    monkeypatch.setattr(shutil, "copyfileobj", copy_a_few)
    with pytest.raises(ThemetagError, match=r"models.*No space left"):
        library.learn()
    assert set(library.folder.glob("models/*")) == models
    assert "No space left" in library.status().held_up

    library.retry()
    assert (library.status().held_up, library.status().jobs) == (None, {})
