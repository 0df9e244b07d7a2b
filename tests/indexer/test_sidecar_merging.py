"""Exports and other programs take turns at the same sidecars."""

import os
import shutil

import pytest

from indexer.library import Library
from tests.indexer import programs
from tests.indexer.programs import DIGIKAM, FIELDS, FLAT, LIGHTROOM, edit_sidecar, in_sidecar, sidecar_of
from tests.indexer.tiny import fill, guessed, save, yours


@pytest.fixture
def taught(library, photos):
    for subject in ("dog", "sea"):
        for shot in range(100, 110):
            save(photos / "old" / f"{subject}{shot}.jpg", subject, shot, keywords=[subject])
    library.add(photos)
    return library


def everywhere(picture):
    return {entry for field in (FLAT, LIGHTROOM, DIGIKAM) for entry in in_sidecar(picture, field)}


@pytest.mark.parametrize(("program", "scans_first"), [("Immich", False), ("darktable", True)])
def test_a_keyword_deleted_from_some_fields_stays_deleted(library, photos, tmp_path, program, scans_first):
    library.add(path := save(photos / "a.jpg", "dog", keywords=["Skagen", "old"]))
    library.correct(path, add=["Rex"])
    library.export("xmp")
    edit_sidecar(path, FIELDS[program], delete=["old", "Rex"])
    if scans_first:
        library.add(photos)
    library.export("xmp")
    assert (yours(library.show(path)), library.show(path).removed, everywhere(path)) == (
        {"Skagen"},
        (),
        {"Skagen"},
    )
    assert [(each.reason, each.added) for each in library.kept_aside()] == [("overruled", ("Rex",))]
    with Library(tmp_path / "other") as other:
        other.add(photos)
        assert yours(other.show(path)) == {"Skagen"}


def test_a_deletion_is_seen_in_a_sidecar_that_no_export_wrote(library, photos):
    edit_sidecar(path := save(photos / "a.jpg", "dog"), FIELDS["digiKam"], add=["Rex", "old"])
    library.add(photos)
    edit_sidecar(path, FIELDS["Immich"], delete=["old"])
    library.add(photos)
    assert yours(library.show(path)) == {"Rex"}
    edit_sidecar(path, FIELDS["Immich"], add=["old"])
    library.add(photos)
    assert yours(library.show(path)) == {"Rex", "old"}


def test_a_keyword_deleted_from_one_copy_is_deleted_from_all(library, photos):
    first = save(photos / "a.jpg", "dog", keywords=["Rex", "old"])
    second = shutil.copy2(first, photos / "b.jpg")
    library.add(photos)
    library.export("xmp")
    edit_sidecar(first, FIELDS["darktable"], delete=["old"])
    library.export("xmp")
    assert yours(library.show(first)) == everywhere(first) == everywhere(second) == {"Rex"}


def test_an_edit_that_keeps_the_sidecars_time_and_size_is_seen(library, photos):
    edit_sidecar(path := save(photos / "a.jpg", "dog"), [FLAT], add=["Rex"])
    library.add(photos)
    before = sidecar_of(path).stat()
    sidecar_of(path).write_bytes(sidecar_of(path).read_bytes().replace(b"Rex", b"Max"))
    os.utime(sidecar_of(path), ns=(before.st_atime_ns, before.st_mtime_ns))
    library.add(photos)
    assert yours(library.show(path)) == {"Max"}


@pytest.mark.parametrize("exported_before", [True, False])
def test_two_files_that_swap_names_get_one_name_each(library, photos, exported_before):
    dog, sea = fill(photos, ["dog", "sea"], 1)
    library.add(photos)
    library.correct(dog, add=["Rex"])
    library.correct(sea, add=["Skagen"])
    if exported_before:
        library.export("xmp")
    dog.rename(photos / "x"), sea.rename(dog), (photos / "x").rename(sea)
    library.export("xmp")
    library.add(photos)
    assert (everywhere(dog), everywhere(sea)) == ({"Skagen"}, {"Rex"})
    assert (yours(library.show(dog)), yours(library.show(sea))) == ({"Skagen"}, {"Rex"})


def test_of_two_libraries_the_later_decision_stands(library, photos, tmp_path):
    library.add(path := save(photos / "a.jpg", "dog", keywords=["cat"]))
    library.correct(path, add=["Rex"], remove=["cat"])
    library.export("xmp")
    with Library(tmp_path / "other") as other:
        other.add(photos)
        assert yours(other.show(path)) == {"Rex"}
        other.correct(path, add=["cat"], remove=["Rex"])
        for each in (other, library, other, library):
            each.export("xmp")
            assert yours(each.show(path)) == everywhere(path) == {"cat"}


def test_a_withdrawal_gives_the_sidecar_back_what_it_had(library, photos):
    path = save(photos / "a.jpg", "dog")
    edit_sidecar(path, [LIGHTROOM], add=["Places|Skagen"])
    library.add(photos)
    library.correct(path, add=["Rex"], remove=["Skagen"])
    library.export("xmp")
    library.add(photos)
    assert everywhere(path) == {"Rex"}
    (picture,) = library.correct(path, withdraw=["Rex", "Skagen"])
    library.export("xmp")
    assert (yours(picture), in_sidecar(path, LIGHTROOM)) == ({"Skagen"}, ["Places|Skagen"])


def test_the_word_list_reaches_the_sidecars_and_its_undo_does_too(library, photos):
    path = save(photos / "a.jpg", "dog")
    edit_sidecar(path, [LIGHTROOM], add=["Places|Skagn", "Rex", "secret"])
    library.add(photos)
    library.change_word("Skagn", rename="Skagen")
    library.change_word("Rex", broader=["Pets"])
    library.change_word("secret", ban=True)
    library.export("xmp")
    library.add(photos)
    assert set(in_sidecar(path, LIGHTROOM)) == {"Places|Skagen", "Pets|Rex", "secret"}
    for _ in range(3):
        library.undo_words()
    library.export("xmp")
    assert set(in_sidecar(path, LIGHTROOM)) == {"Places|Skagn", "Rex", "secret"}


def test_the_models_tags_stay_its_own_when_the_hierarchies_are_stripped(taught, photos):
    taught.add(path := save(photos / "a.jpg", "dog", keywords=["Rex"]))
    taught.export("xmp")
    assert in_sidecar(path, FLAT) == ["Rex", "dog"]
    edit_sidecar(path, [LIGHTROOM, DIGIKAM], strip=True)
    taught.add(photos)
    assert (yours(taught.show(path)), guessed(taught.show(path))) == ({"Rex"}, {"dog"})
    edit_sidecar(path, [DIGIKAM], add=["Rex", "dog"])
    taught.add(photos)
    assert yours(taught.show(path)) == {"Rex"}
    # So they do when a program keeps nothing of the sidecar but the flat keywords.
    sidecar_of(path).write_bytes(programs.edited(b"", [FLAT], add=["Rex", "dog"]))
    taught.add(photos)
    assert yours(taught.show(path)) == {"Rex"}


def test_a_typed_keyword_is_a_persons_though_the_model_had_given_it(taught, photos):
    taught.add(path := save(photos / "a.jpg", "dog"))
    taught.correct(path, add=["Rex"])
    taught.export("xmp")
    assert "themetag|dog" in in_sidecar(path, LIGHTROOM)
    save(path, "dog", keywords=["dog"])
    taught.add(photos)
    assert yours(taught.show(path)) == {"Rex", "dog"}


def test_a_tag_of_the_model_that_a_person_deleted_is_not_written_again(taught, photos):
    taught.add(path := save(photos / "a.jpg", "dog", keywords=["Rex"]))
    taught.export("xmp")
    edit_sidecar(path, FIELDS["Immich"], delete=["dog"])
    taught.export("xmp")
    assert (everywhere(path), taught.show(path).removed) == ({"Rex"}, ())


def test_keywords_follow_a_picture_that_leaves_its_sidecar_behind(library, photos):
    edit_sidecar(path := save(photos / "a.jpg", "dog"), [LIGHTROOM], add=["Places|Skagen"])
    library.add(photos)
    path = path.rename(photos / "b.jpg")
    library.add(photos)
    library.export("xmp")
    assert (yours(library.show(path)), in_sidecar(path, LIGHTROOM)) == ({"Skagen"}, ["Places|Skagen"])


def test_the_keywords_of_a_deleted_sidecar_are_kept_aside(library, photos):
    edit_sidecar(path := save(photos / "a.jpg", "dog"), [FLAT], add=["Rex"])
    library.add(photos)
    sidecar_of(path).unlink()
    assert (library.add(photos).kept_aside, yours(library.show(path))) == (1, set())
    assert (yours(library.put_back(path)), library.kept_aside()) == ({"Rex"}, [])


def test_an_export_says_which_pictures_got_no_sidecar(library, photos, tmp_path):
    inside = save(photos / "Photos Library.photoslibrary" / "originals" / "0" / "a.jpg", "dog")
    away, last = save(photos / "b" / "b.jpg", "sea"), save(photos / "c" / "c.jpg", "car")
    library.add(photos)
    library.upload(save(tmp_path / "up.jpg", "cow").read_bytes(), "up.jpg", wait=True)
    shutil.rmtree(away.parent)
    away.parent.symlink_to(away.parent)
    exported = library.export("xmp")
    assert (exported.written, sidecar_of(last).exists(), sidecar_of(inside).exists()) == (1, True, False)
    assert [(f.path, "cannot be reached" in f.error) for f in exported.failures] == [(str(away), True)]
    assert ["uploaded" in note or "photoslibrary" in note for note in exported.notes] == [True, True]
