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


def quartered(parts, path):
    picture = Image.new("RGB", (128, 128))
    for part, corner in zip(parts, [(0, 0), (64, 0), (0, 64), (64, 64)], strict=True):
        picture.paste(part, corner)
    path.parent.mkdir(exist_ok=True)
    picture.save(path)
    return tiny.settled(path)


def test_a_thing_in_one_corner_is_tagged_and_located(library, tmp_path):
    parts = [tiny.photo(subject, 9) for subject in ("beach", "pizza", "forest", "kitchen")]
    library.add(path := quartered(parts, tmp_path / "four.png"))
    assert "pizza" in tiny.guessed(library.show(path))
    location = library.where(path, "Pizza")
    assert location.box == Box(0.5, 0, 0.5, 0.5) and location.heat[0][1] == 1
    assert library.where(path, "no such word") == Location("no such word")


def test_a_small_thing_is_taught_from_three_pictures_and_located(library, tmp_path):
    def scene(number, thing):
        parts = [tiny.photo(f"clutter{number}x{part}", 0) for part in range(4)]
        parts[number % 4] = tiny.photo("gizmo", number) if thing else parts[number % 4]
        return quartered(parts, tmp_path / "scenes" / f"{number}.png")

    having = [scene(number, True) for number in range(3)]
    for number in range(10, 40):
        scene(number, False)
    # Its thing is in a quarter where no taught picture has it, so whole pictures cannot tell.
    other = scene(3, True)
    library.add(tmp_path / "scenes")
    for path in having:
        library.correct(path, add=["Zyx"])
    expected = [path.name for path in (*having, other)]
    assert tiny.names(library.pictures("Zyx")) == expected
    assert library.where(other, "Zyx").box == Box(0.5, 0.5, 0.5, 0.5)
    library.learn()
    assert tiny.names(library.pictures("Zyx")) == expected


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
