"""A picture as a person sees it, decoded no larger than it is needed."""

import math
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from annotator.pictures.colour import flattener, is_plain, to_srgb
from annotator.pictures.opening import open_image, opened
from annotator.pictures.raw import develop, open_raw, orientation_of

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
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


def read_picture(source: Path | BinaryIO, side: int) -> Decoded:
    """Decode at the cheapest size whose shorter side is at least `side`; small pictures are not enlarged.

    Of several frames or pages, the first (in HEIF, the primary one) is taken. Raises UnreadablePicture.
    """
    with opened(source) as file:
        if raw := open_raw(file):
            with raw:
                size, orientation = (raw.sizes.width, raw.sizes.height), orientation_of(raw)
                with _turn_for(size):
                    return _upright(_small(develop(raw, side), side), size, orientation)
        try:
            return _decode(file, side)
        except OSError:
            # Given the end marker that it lacks, libjpeg shows as much of a JPEG as there is.
            if open_image(file).format not in ("JPEG", "MPO"):
                raise
            file.seek(0)
            return _decode(BytesIO(file.read() + _END_OF_JPEG), side)


def check_picture(source: Path | BinaryIO) -> None:
    """Raise UnreadablePicture unless the header is that of a picture within the limits. Decodes nothing."""
    with opened(source) as file:
        if raw := open_raw(file):
            raw.close()
        else:
            open_image(file)


def _decode(file: BinaryIO, side: int) -> Decoded:
    image = open_image(file)
    size = image.size
    decodes_small = image.format in ("JPEG", "MPO") and not image.info.get("progressive")
    with nullcontext() if decodes_small else _turn_for(size):
        small = _small(image, side)
        # Asked after decoding: Pillow turns a TIFF upright itself, and then drops the tag.
        orientation = _orientation(image)
        del image
    return _upright(small, size, orientation)


def _turn_for(size: tuple[int, int]) -> "threading.Lock | nullcontext[None]":
    return _huge_turn if math.prod(size) > _HUGE_PIXELS else nullcontext()


def _small(image: Image.Image, side: int) -> Image.Image:
    image.draft(None, (side, side))
    image.load()
    factor = max(1, min(image.size) // side, max(image.size) // _LONGEST_SIDE)
    if not is_plain(image):
        small = _reduce_in_bands(image, factor)
    else:
        small = image.reduce(factor) if factor > 1 else image.copy()
    small = to_srgb(small, image.info.get("icc_profile"))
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
    return 1


def _upright(image: Image.Image, size: tuple[int, int], orientation: int) -> Decoded:
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
    width, height = reversed(size) if orientation in _SIDEWAYS else size
    return Decoded(image, width, height)
