"""Regions in a library: kept, erased, and made for pictures that lack them."""

import shutil

import pytest
from PIL import Image

from annotator.words.locating import Box, Location
from tests.indexer import tiny
from themetag import Library


@pytest.fixture
def library(tiny_encoder, tmp_path):
    tiny.fill(tmp_path / "photos", ["dog", "beach"], 2)
    with Library(tmp_path / "library", encoder="tiny-regions") as library:
        library.add(tmp_path / "photos")
        yield library


def stored(library):
    return {path: path.read_bytes() for path in (library.folder / "regions").rglob("*.npy")}


def test_a_thing_in_one_corner_is_tagged_and_located(library, tmp_path):
    picture = Image.new("RGB", (128, 128))
    for subject, corner in {
        "beach": (0, 0),
        "pizza": (64, 0),
        "forest": (0, 64),
        "kitchen": (64, 64),
    }.items():
        picture.paste(tiny.photo(subject, 9), corner)
    picture.save(path := tmp_path / "four.png")
    library.add(tiny.settled(path))
    assert "pizza" in tiny.guessed(library.show(path))
    location = library.where(path, "Pizza")
    assert location.box == Box(0.5, 0, 0.5, 0.5) and location.heat[0][1] == 1
    assert library.where(path, "no such word") == Location("no such word")


def test_retagging_reads_no_pixels(library):
    encoded = tiny.TinyEncoder.encoded
    library.learn()
    assert len(stored(library)) == 4 and tiny.TinyEncoder.encoded == encoded


def test_forgetting_erases_a_pictures_regions(library, tmp_path):
    library.forget(tmp_path / "photos" / "dog0.jpg")
    assert len(stored(library)) == 3


def test_missing_and_empty_regions_are_made_again(library):
    before = stored(library)
    lost, emptied, *_ = before
    lost.unlink()
    emptied.write_bytes(b"")
    library.learn()
    assert stored(library) == before


def test_add_does_not_wait_for_the_catching_up(library, tmp_path):
    shutil.rmtree(library.folder / "regions")
    tiny.fill(tmp_path / "more", ["pizza"], 4)
    library.add(tmp_path / "more")
    assert len(stored(library)) == 4 and library.status().jobs == {"regions": 4}


def test_picture_with_no_pixels_left_keeps_its_tags(library, tmp_path):
    for folder in (library.folder / "regions", library.folder / "thumbnails", tmp_path / "photos"):
        shutil.rmtree(folder)
    library.learn()
    assert not stored(library) and not library.status().jobs
    assert tiny.names(library.pictures("dog")) == ["dog0.jpg", "dog1.jpg"]
