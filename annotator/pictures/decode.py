"""A picture as a person sees it, decoded no larger than it is needed."""

import math
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from annotator.pictures.colour import flattener, is_plain, stated_colours, to_srgb
from annotator.pictures.heif import Container
from annotator.pictures.opening import open_image, opened
from annotator.pictures.orientation import UPRIGHT, is_sideways, turned
from annotator.pictures.progressive import coarse_scans
from annotator.pictures.raw import develop, open_raw, orientation_of
from annotator.pictures.video_colour import Colours

_JPEG = ("JPEG", "MPO")
_END_OF_JPEG = b"\xff\xd9"
_BAND_PIXELS = 2_000_000
_LONGEST_SIDE = 16_384
"""A strip is reduced until it is shorter than twice this, however narrow that makes it."""

# Only a baseline JPEG is decoded small throughout. Other huge pictures take turns, so that the
# memory needed does not grow with the number of threads.
_HUGE_PIXELS = 50_000_000
_huge_turn = threading.Lock()


@dataclass(frozen=True, slots=True)
class Decoded:
    image: Image.Image
    """Upright, RGB in sRGB, reduced, and without metadata."""
    width: int
    height: int
    """The size of the upright original."""


def read_picture(source: Path | BinaryIO, side: int, turn: int | None = None) -> Decoded:
    """Decode at the cheapest size whose shorter side is at least `side`; small pictures are not enlarged.

    Of several frames or pages, the first (in HEIF, the primary one) is taken. `turn` is the orientation that
    a sidecar adds to the file's own. Raises UnreadablePicture.
    """
    with opened(source) as file:
        picture = _read(file, side)
    return _upright(picture.image, (picture.width, picture.height), turn or UPRIGHT)


def check_picture(source: Path | BinaryIO) -> None:
    """Raise UnreadablePicture unless the header is that of a picture within the limits. Decodes nothing."""
    with opened(source) as file:
        if raw := open_raw(file):
            raw.close()
        else:
            open_image(file)


def _read(file: BinaryIO, side: int) -> Decoded:
    if raw := open_raw(file):
        with raw:
            size, orientation = (raw.sizes.width, raw.sizes.height), orientation_of(raw)
            with _turn_for(size):
                return _upright(_small(develop(raw, side), side), size, orientation)
    try:
        return _decode(file, side)
    except OSError:
        # Given the end marker that it lacks, libjpeg shows as much of a JPEG as there is.
        if open_image(file).format not in _JPEG:
            raise
        file.seek(0)
        return _decode(BytesIO(file.read() + _END_OF_JPEG), side)


def _decode(file: BinaryIO, side: int) -> Decoded:
    image = open_image(file)
    size = image.size
    decodes_small = image.format in _JPEG and not image.info.get("progressive")
    with nullcontext() if decodes_small else _turn_for(size):
        cheapest = _cheapest(file, image, side)
        small = _small(cheapest, side, cheapest.info.get("colours") or stated_colours(file, image.format))
        # Asked after decoding: Pillow turns a TIFF upright itself, and then drops the tag.
        orientation = _orientation(image)
        del image, cheapest
    return _upright(small, size, orientation)


def _turn_for(size: tuple[int, int]) -> "threading.Lock | nullcontext[None]":
    return _huge_turn if math.prod(size) > _HUGE_PIXELS else nullcontext()


def _cheapest(file: BinaryIO, image: Image.Image, side: int) -> Image.Image:
    """The same picture by a faster way than Pillow's own, where there is one."""
    file.seek(0)
    if image.format in _JPEG and image.info.get("progressive") and min(image.size) >= 8 * side:
        return open_image(BytesIO(coarse_scans(file.read())))
    if image.format == "WEBP" and not image.is_animated:  # type: ignore[attr-defined]
        from imagecodecs import webp_decode

        # Pillow takes every WebP through libwebp's animation decoder, and copies it twice.
        pixels, mode = webp_decode(file.read(), hasalpha=True), "RGBA" if image.mode == "RGBA" else "RGBX"
        whole = Image.frombuffer(mode, image.size, pixels, "raw", mode, 0, 1)
        whole.info = image.info
        return whole
    if image.format == "HEIF":
        from annotator.pictures.heic import reduced_heic

        # libheif decodes all that is unusual, and names what is damaged.
        with suppress(ValueError, LookupError, OSError, AttributeError):
            small = reduced_heic(Container(file), side)
            small.info["icc_profile"] = image.info.get("icc_profile")
            return small
    return image


def _small(image: Image.Image, side: int, stated: Colours | None = None) -> Image.Image:
    image.draft(None, (side, side))
    image.load()
    factor = max(1, min(image.size) // side, max(image.size) // _LONGEST_SIDE)
    if not is_plain(image):
        small = _reduce_in_bands(image, factor)
    else:
        small = image.reduce(factor) if factor > 1 else image.copy()
    small = to_srgb(small, image.info.get("icc_profile"), stated)
    small.info = {}
    return small


def _reduce_in_bands(image: Image.Image, factor: int) -> Image.Image:
    """Flatten and reduce a few rows at a time, so that no second full-size copy is made."""
    flatten = flattener(image)
    rows = factor * max(1, _BAND_PIXELS // (image.width * factor))
    bands = [
        flatten(image.crop((0, top, image.width, min(top + rows, image.height)))).reduce(factor)
        for top in range(0, image.height, rows)
    ]
    small = Image.new(bands[0].mode, (bands[0].width, sum(band.height for band in bands)))
    for number, band in enumerate(bands):
        small.paste(band, (0, number * rows // factor))
    return small


def _orientation(image: Image.Image) -> int:
    # Damaged EXIF is no reason to refuse sound pixels.
    with suppress(Exception):
        return int(image.getexif()[ExifTags.Base.Orientation])
    return UPRIGHT


def _upright(image: Image.Image, size: tuple[int, int], orientation: int) -> Decoded:
    width, height = reversed(size) if is_sideways(orientation) else size
    return Decoded(turned(image, orientation), width, height)
