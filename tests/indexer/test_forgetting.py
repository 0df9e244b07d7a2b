import gzip
import shutil
import time

import pytest

from indexer.catalog.forgotten import KEPT_SECONDS
from indexer.library import Library
from indexer.lookup import NotFound
from tests.indexer.tiny import fill, save, yours

SECRET = "Zanzibarsecret"


@pytest.fixture
def corrected(library, photos):
    paths = fill(photos / "old", ["dog"], 3)
    library.add(photos)
    library.correct(paths, add=["Rex"], remove=["wolf"])
    return paths


def holding(folder, word):
    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    return [
        path
        for path in folder.rglob("*")
        if path.is_file() and word.lower().encode() in content(path).lower()
    ]


def test_forgetting_is_undone_with_all_corrections(library, photos, corrected):
    forgotten = library.forget(photos / "old")
    added = library.add(photos)
    assert (added.forgotten, library.search().total) == (3, 0)
    assert {(each.id, each.words) for each in library.forgotten()} == {(p.id, ("Rex",)) for p in forgotten}
    assert library.add(corrected[0]).restored == 1
    library.bring_back(photos / "old")
    assert [(yours(hit), hit.removed) for hit in library.search()] == [({"Rex"}, ("wolf",))] * 3
    assert library.forgotten() == []


@pytest.mark.parametrize("scans_between", [False, True])
def test_forgetting_copies_spares_originals_that_are_unplugged(
    library, photos, corrected, tmp_path, scans_between
):
    copies = shutil.copytree(photos / "old", photos / "copies")
    library.add(photos)
    (photos / "old").rename(tmp_path / "drive")
    if scans_between:
        library.add(photos)
    library.forget(copies)
    shutil.rmtree(copies)
    (tmp_path / "drive").rename(photos / "old")
    library.add(photos)
    assert [yours(hit) for hit in library.search()] == [{"Rex"}] * 3


def test_forgetting_a_folder_that_has_moved_only_tidies_up(library, photos, corrected):
    (photos / "old").rename(photos / "new")
    library.forget(photos / "old")
    assert library.add(photos / "new").restored == 3
    assert [yours(hit) for hit in library.search()] == [{"Rex"}] * 3


def test_a_forgotten_folder_stays_forgotten_under_a_new_name(library, photos, corrected):
    library.forget(photos / "old")
    (photos / "old").rename(photos / "new")
    added = library.add(photos)
    assert (added.changed, added.forgotten, library.search().total) == (0, 3, 0)


@pytest.mark.parametrize("way", ["forget, then erase", "wait a month", "delete an upload"])
def test_what_is_erased_is_nowhere_in_the_library(tiny_encoder, photos, tmp_path, monkeypatch, way):
    for shot in range(10):
        save(photos / f"{shot}.jpg", "dog", shot, keywords=["dog"])
    private = [
        save(tmp_path / "private" / f"{shot}.jpg", "sea", shot, keywords=[SECRET]) for shot in range(6)
    ]
    with Library(tmp_path / "library") as library:
        library.add(photos)
        if way == "delete an upload":
            ids = [library.upload(path.read_bytes(), path.name, wait=True).id for path in private]
        else:
            library.add(private)
            ids = [library.show(path).id for path in private]
        library.correct(ids, add=[f"{SECRET} too"])
        library.learn()
    assert {"model.json", "catalog.sqlite"} <= {path.name for path in holding(library.folder, SECRET)}
    with Library(tmp_path / "library") as library:
        library.forget(ids)
        if way == "forget, then erase":
            library.forget(ids, erase=True)
        elif way == "wait a month":
            now = time.time
            monkeypatch.setattr(time, "time", lambda: now() + KEPT_SECONDS + 1)
            library.retry()
        assert holding(library.folder, SECRET) == []
        assert (library.forgotten(), library.search("dog").total) == ([], 10)
        with pytest.raises(NotFound):
            library.thumbnail(ids[0])
        assert len(list((library.folder / "thumbnails").rglob("*.jpg"))) == 10
