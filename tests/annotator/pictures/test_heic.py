"""The fast ways to a HEIC photo's pixels, against libheif. No encoder is at hand, so files are patched."""

from contextlib import suppress
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from annotator.errors import UnreadablePicture
from annotator.pictures.decode import read_picture
from annotator.pictures.heic import reduced_heic
from annotator.pictures.heif import Container
from annotator.pictures.opening import open_image

THUMBNAIL, REDUCED = (240, 320), (378, 504)


@pytest.fixture(autouse=True, params=["FFmpeg, where it is", "libde265"])
def decoder(request, monkeypatch):
    if request.param == "libde265":
        monkeypatch.setattr("annotator.pictures.hevc.ffmpeg.library", lambda: None)


@pytest.fixture
def iphone(data):
    return (data / "formats/heif/arrow.heic").read_bytes()


@cache
def by_libheif(content):
    whole = open_image(BytesIO(content)).convert("RGB")
    return whole.reduce(8) if whole.width > 1000 else whole


def distance(image, content):
    """The mean difference from what libheif makes of the file, of 255."""
    whole = by_libheif(content).resize(image.size, Image.Resampling.BOX)
    return np.abs(np.asarray(image, int) - np.asarray(whole, int)).mean()


def reduced(content, side=224):
    return reduced_heic(Container(BytesIO(content)), side)


def test_the_thumbnail_is_used_as_far_as_it_is_large_enough(iphone):
    assert read_picture(BytesIO(iphone), 240).image.size == THUMBNAIL
    assert distance(reduced(iphone), iphone) < 5
    assert (image := reduced(iphone, 241)).size == REDUCED
    assert distance(image, iphone) < 1


def test_a_thumbnail_of_another_picture_is_not_used(iphone):
    container = Container(BytesIO(iphone))
    tiles = bytes(container.primary.references[b"dimg"])
    # The same tiles, with the last row first.
    listed, moved = (b"".join(n.to_bytes(2) for n in order) for order in (tiles, tiles[::-1]))
    assert reduced(iphone.replace(listed, moved)).size == REDUCED


def test_a_thumbnail_that_was_not_turned_with_its_picture_is_not_used(iphone):
    container = Container(BytesIO(iphone))
    container.primary.properties = [
        (k, b"\1" if k == b"irot" else v) for k, v in container.primary.properties
    ]
    assert reduced_heic(container, 224).size == REDUCED


@pytest.mark.parametrize("turn", [b"irot\1", b"irot\2", b"imir\0", b"imir\1"])
def test_turns_and_mirrorings_are_libheifs(iphone, turn):
    patched = iphone.replace(b"irot\3", turn)
    assert distance(reduced(patched), patched) < 5


@pytest.mark.parametrize("name", ["RGB_8__29x100.heif", "RGB_10__128x128.heif", "L_8__29x100.heif"])
def test_crops_depths_and_grey_are_libheifs(data, name):
    content = (data / "formats/heif" / name).read_bytes()
    assert distance(reduced(content), content) < 4


def test_a_transparent_picture_is_left_to_libheif(data):
    with pytest.raises(ValueError, match="transparent"):
        reduced((data / "formats/heif/RGBA_8__29x100.heif").read_bytes())


def test_damage_gives_a_picture_or_a_refusal(data):
    sound, draw = (data / "formats/heif/RGB_8__29x100.heif").read_bytes(), np.random.default_rng(0)
    for place in range(0, len(sound), 3):
        damaged = sound[:place] + draw.bytes(1) + sound[place + 1 :]
        with suppress(UnreadablePicture):
            assert read_picture(BytesIO(damaged), 8).image.mode == "RGB"
