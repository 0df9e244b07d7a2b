"""From any of Pillow's pixel formats and colour profiles to 8-bit sRGB."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from itertools import chain, product
from typing import BinaryIO

from PIL import ExifTags, Image, ImageChops, ImageCms

from annotator.pictures.heif import Container
from annotator.pictures.video_colour import Colours

_PNG_HEADER_BYTES = 100_000
PLAIN_MODES = ("RGB", "RGBX", "L", "CMYK")
"""Eight bits a channel and no transparency: these can be averaged and colour-managed as they are."""


def is_plain(image: Image.Image) -> bool:
    return image.mode in PLAIN_MODES and not image.has_transparency_data


def flattener(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """The function that brings any part of this picture to a plain mode."""
    if image.mode.startswith("I;16"):
        # Pillow neither scales a 12-bit TIFF nor inverts one whose white is zero.
        tags = getattr(image, "tag_v2", {})
        top = 2 ** tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 1
        ends = (top, 0) if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else (0, top)
        return lambda part: _eight_bits(part, *ends)
    if image.mode in ("I", "F"):
        # Wide integers and floats have no agreed white, so the picture's own range is used.
        low, high = image.getextrema()
        return lambda part: _eight_bits(part, min(low, 0), high)  # type: ignore[arg-type]
    if image.has_transparency_data:
        return _on_white
    return lambda part: part.convert("L" if part.mode == "1" else "RGB")


def stated_colours(file: BinaryIO, format: str | None) -> Colours | None:
    """The code points that a PNG, HEIF or AVIF file has beside an ICC profile, or in place of one."""
    if format == "PNG":
        file.seek(0)
        return _code_points(file.read(_PNG_HEADER_BYTES).partition(b"IDAT")[0], b"\0\0\0\4cICP")
    if format in ("HEIF", "AVIF"):
        with suppress(ValueError, LookupError):
            return Colours.of_nclx(Container(file).primary.get(b"colr", b"nclx"))
    return None


def to_srgb(image: Image.Image, profile: bytes | None, stated: Colours | None = None) -> Image.Image:
    """A plain picture in sRGB. If nothing says otherwise, it is taken to be in sRGB already."""
    # An ICC profile cannot describe HDR, other than by these code points in a tag.
    hdr = [each for each in (stated, _code_points(profile or b"", b"cicp\0\0\0\0")) if each and each.is_hdr]
    image = image.convert("RGB") if image.mode == "RGBX" else image
    if profile and not hdr and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    image = image if image.mode == "RGB" else image.convert("RGB")
    colours = hdr[0] if hdr else None if profile else stated
    return colours.to_srgb(image) if colours else image


def _code_points(block: bytes, mark: bytes) -> Colours | None:
    points = block.partition(mark)[2][:2]
    return Colours(points[0], points[1]) if len(points) == 2 else None


def _eight_bits(part: Image.Image, black: float, white: float) -> Image.Image:
    # convert("L") alone would clip everything above 255 to white.
    scale = 255 / ((white - black) or 1)
    return part.convert("F").point(lambda value: (value - black) * scale + 0.5).convert("L")


def _on_white(part: Image.Image) -> Image.Image:
    mode = "L" if part.mode in ("1", "L", "LA") else "RGB"
    layer = part.convert(mode + "A")
    page = Image.new(mode, part.size, "white")
    page.paste(layer, mask=layer)
    return page


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Building one costs more than decoding a photo, and a library has only a few profiles."""
    try:
        transform = ImageCms.buildTransform(
            BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    """Most profiles are sRGB under one of its many names."""
    colours = bytes(chain.from_iterable(product(range(0, 256, 51), repeat=3)))
    probe = Image.frombytes("RGB", (len(colours) // 3, 1), colours)
    return max(ImageChops.difference(probe, transform.apply(probe)).tobytes()) <= 2
