"""Backups, snapshots, `check`, and libraries in the wrong place or state."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from annotator.errors import ThemetagError
from indexer import snapshots
from indexer.catalog import condition
from indexer.export.checking import check
from indexer.export.moving import move
from indexer.library import Library
from indexer.repairing import repair
from indexer.settings import read_settings
from indexer.store import open_store
from tests.indexer.programs import FLAT, edit_sidecar, sidecar_of
from tests.indexer.tiny import fill, save, yours


@pytest.fixture
def closed(tiny_encoder, photos, tmp_path):
    """The folder of a library with a correction on each of 40 pictures, an upload and a forgotten file."""
    *paths, unwanted = fill(photos, ["dog"], 41)
    with Library(tmp_path / "library") as library:
        library.add(photos)
        library.correct(paths, add=["Rex"])
        library.upload(
            save(tmp_path / "up.jpg", "sea").read_bytes(), "up.jpg", "A-1", {"price": "5"}, wait=True
        )
        library.forget(unwanted)
    return tmp_path / "library"


def zero_a_page(folder, table, root=False):
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        (page,) = catalog.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", [table]
        ).fetchone() or [1]
        (size,) = catalog.execute("PRAGMA page_size").fetchone()
    with (folder / "catalog.sqlite").open("r+b") as file:
        file.seek((page - 1) * size)
        if not root:  # The header of a table's root names its last page.
            file.seek((int.from_bytes(file.read(12)[8:]) - 1) * size)
        file.write(bytes(size))


def listing(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("into", ["the same library", "a new one", "a new one, before adding"])
def test_a_restore_brings_back_the_keywords_of_a_lost_sidecar(library, photos, tmp_path, into):
    edit_sidecar(path := save(photos / "a.jpg", "dog"), [FLAT], add=["Rex"])
    library.add(photos)
    library.export("jsonl", tmp_path / "backup.jsonl")
    sidecar_of(path).unlink()
    with Library(library.folder if into == "the same library" else tmp_path / "other") as restored:
        if "before" not in into:
            restored.add(photos)
        restored.learn(tmp_path / "backup.jsonl")
        restored.add(save(path, "dog", keywords=["new"]))
        assert (yours(restored.show(path)), restored.kept_aside()) == ({"Rex", "new"}, [])


def test_a_backup_holds_the_word_list_and_the_closed_vocabulary(library, photos, tmp_path):
    library.add(path := save(photos / "a.jpg", "dog", keywords=["hound"]))
    (tmp_path / "words.txt").write_text("hound\nsea\n")
    library.learn(words=tmp_path / "words.txt", threshold=0.7)
    library.change_word("hound", rename="Hund")
    library.export("jsonl", tmp_path / "backup.jsonl")
    with Library(tmp_path / "other") as other:
        other.add(photos)
        other.learn(tmp_path / "backup.jsonl")
        assert (yours(other.show(path)), other.threshold()) == ({"Hund"}, 0.7)
        with pytest.raises(ThemetagError, match="closed vocabulary"):
            other.correct(path, add=["cat"])


def test_a_backup_holds_the_keywords_that_are_kept_aside(library, photos, tmp_path):
    edit_sidecar(path := save(photos / "a.jpg", "dog"), [FLAT], add=["Rex"])
    library.add(photos)
    sidecar_of(path).unlink()
    library.add(photos)
    library.close()
    with Library(tmp_path / "other") as other:
        other.learn(library.snapshots()[0].path)
        other.add(photos)
        assert yours(other.put_back(path)) == {"Rex"}


def test_a_mistyped_library_is_not_made_and_replaces_no_backup(closed, tmp_path):
    with Library(closed) as library:
        library.export("jsonl", backup := tmp_path / "backup.jsonl")
    good = backup.read_bytes()
    with pytest.raises(ThemetagError, match="there is no library in"):
        Library(tmp_path / "librray", create=False)
    assert not (tmp_path / "librray").exists()
    with Library(tmp_path / "librray") as empty, pytest.raises(ThemetagError, match="left as it is"):
        empty.export("jsonl", backup)
    assert backup.read_bytes() == good


def test_with_a_page_lost_status_says_so_and_the_export_rescues_everything(closed, tmp_path):
    (backup := tmp_path / "backup.jsonl").write_text("the good one")
    zero_a_page(closed, "pictures")
    with Library(closed) as library:
        assert library.status().damage
        exported = library.export("jsonl", backup)
    assert (exported.written, "themetag check" in exported.failures[0].error) == (41, True)
    assert backup.read_text() == "the good one"
    assert (tmp_path / "backup-rescued.jsonl").read_text().count('"added": ["Rex"]') == 40


@pytest.mark.parametrize(("table", "root"), [("pictures", False), ("the schema", True)])
def test_check_names_the_snapshot_and_repair_restores_all_work(closed, tiny_encoder, table, root):
    settings = read_settings(library=closed)
    with Library(closed) as library:
        before = {picture.id: (yours(picture), picture.attributes) for picture in library.pictures()}
        assert library.check().problems == ()
    zero_a_page(closed, table, root)
    checked = check(settings, lambda *_: None)
    assert (checked.is_damaged, Path(checked.snapshot.path).is_file()) == (True, True)
    encoded = tiny_encoder.encoded
    assert repair(settings).pictures == 41
    with Library(closed) as library:
        assert {picture.id: (yours(picture), picture.attributes) for picture in library.pictures()} == before
        assert (library.check().problems, len(library.forgotten())) == ((), 1)
    assert table == "the schema" or tiny_encoder.encoded == encoded


def test_check_names_a_lost_upload(closed):
    shutil.rmtree(closed / "uploads")
    with Library(closed) as library:
        (problem,) = library.check().problems
    assert "the upload up.jpg" in problem


def test_a_snapshot_is_taken_only_after_a_change(closed, photos):
    with Library(closed) as library:
        library.add(photos)
    with Library(closed) as library:
        before = library.snapshots()
        library.add(photos)
    with Library(closed) as library:
        assert library.snapshots() == before
        library.correct(photos / "dog0.jpg", add=["Max"])
    with Library(closed) as library:
        assert library.snapshots()[1:] == before


def test_snapshots_in_a_remote_store_lose_what_is_erased(tiny_encoder, photos, tmp_path, store_url):
    def in_snapshots():
        store = open_store(library.folder, store_url)
        return "".join(line for each in snapshots.stored(library.folder, store) for line in each.lines())

    with Library(tmp_path / "library", store_url=store_url) as library:
        library.add([save(photos / f"{word}.jpg", word, keywords=[word]) for word in ("Rex", "Secret")])
    assert '["Secret"]' in in_snapshots()
    with Library(tmp_path / "library", store_url=store_url) as library:
        library.forget(photos / "Secret.jpg", erase=True)
    assert ('["Rex"]' in in_snapshots(), '["Secret"]' in in_snapshots()) == (True, False)


def test_snapshots_thin_out_as_they_age():
    now = datetime.now(UTC)
    ages = [timedelta(minutes=20 * step) for step in range(3 * 24 * 100)]
    taken = [
        snapshots.Stored(None, "", now - age, is_before_upgrade=age.days in (50, 95) and not age.seconds)
        for age in ages
    ]
    kept = sorted(now - each.taken for each in set(taken) - set(snapshots.superfluous(taken)))
    assert (kept[:3], kept[-1].days) == (ages[:3], 50)
    assert len(kept) <= 18 and 14 <= kept[-2].days <= 21


def test_a_library_on_a_network_file_system_is_refused(tiny_encoder, tmp_path, monkeypatch):
    mounts = [("/", "ext4"), (str(tmp_path / "nas"), "nfs4"), (str(tmp_path / "nas" / "disk"), "ext4")]
    listed = [SimpleNamespace(mountpoint=place, fstype=kind, opts="rw") for place, kind in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    monkeypatch.setattr(os, "major", lambda device: 0)
    with pytest.raises(ThemetagError, match=r"network file system.*--library.*THEMETAG_DATABASE_URL"):
        Library(tmp_path / "nas" / "library")
    Library(tmp_path / "nas" / "disk" / "library").close()


@pytest.mark.parametrize("has_index", [True, False])
def test_a_read_only_library_is_searched_and_backed_up(closed, photos, tmp_path, monkeypatch, has_index):
    if not has_index:
        shutil.rmtree(closed / "search")
    # Tests may run as root, whom permissions do not stop. So what counts is that no file changes.
    monkeypatch.setattr(
        os, "access", lambda path, mode: mode != os.W_OK or not Path(path).is_relative_to(closed)
    )
    before = listing(closed)
    with Library(closed, create=False) as library:
        assert (library.search("Rex").total >= 40, library.status().damage) == (True, None)
        assert library.export("jsonl", tmp_path / "backup.jsonl").written == 41
        assert library.export("xmp", tmp_path / "sidecars").written == 40
        with pytest.raises(ThemetagError, match="is read-only"):
            library.correct(photos / "dog0.jpg", add=["Max"])
        assert listing(closed) == before


def test_after_a_move_the_old_folder_takes_no_correction(closed, photos, database_url):
    with Library(closed) as running:
        move(read_settings(library=closed, database_url=database_url))
        with pytest.raises(ThemetagError, match="has moved to postgresql"):
            running.correct(photos / "dog0.jpg", add=["Max"])
    with Library(closed) as old:
        assert old.search().total == 41
    (closed / condition.MOVED).unlink()
    with Library(closed) as old:
        old.correct(photos / "dog0.jpg", add=["Max"])


@pytest.mark.parametrize(
    ("name", "words", "expected", "aside"),
    [
        ("other/tags.csv", "Skagen", {"dog", "Rexx", "ball", "Skagen"}, []),
        ("tags.csv", "Rex", {"Rex"}, []),
        ("tags (1).csv", "dog;Rex", {"dog", "Rex"}, [("Rexx", "ball")]),
        ("checked.csv", "dog;Rex;ball", {"dog", "Rex", "ball"}, [("Rexx",)]),
    ],
)
def test_a_label_file_adds_to_others_and_replaces_its_earlier_self(
    library, photos, tmp_path, name, words, expected, aside
):
    library.add(path := save(photos / "a.jpg", "dog"))
    (tmp_path / "other").mkdir()
    for file, row in (("tags.csv", "dog;Rexx;ball"), (name, words)):
        (tmp_path / file).write_text(f"path,keywords\n{path},{row}\n")
        library.learn(tmp_path / file)
    assert (yours(library.show(path)), [each.added for each in library.kept_aside()]) == (expected, aside)
    library.learn(undo=True)
    assert (yours(library.show(path)), library.kept_aside()) == ({"dog", "Rexx", "ball"}, [])


def test_a_restore_revives_no_keyword_that_was_deleted_since_and_says_so(library, photos, tmp_path):
    edit_sidecar(path := save(photos / "a.jpg", "dog"), [FLAT], add=["Rex", "old"])
    library.add(photos)
    library.export("jsonl", tmp_path / "backup.jsonl")
    edit_sidecar(path, [FLAT], delete=["old"])
    library.add(photos)
    assert "`themetag recover`" in library.learn(tmp_path / "backup.jsonl").notes[0]
    assert yours(library.show(path)) == {"Rex"}
    assert yours(library.put_back(path)) == {"Rex", "old"}
