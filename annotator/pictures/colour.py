"""From any of Pillow's pixel formats and colour profiles to 8-bit sRGB."""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO
from itertools import chain, product

from PIL import ExifTags, Image, ImageChops, ImageCms

PLAIN_MODES = ("RGB", "L", "CMYK")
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


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A plain picture in sRGB. With no usable profile, it is taken to be in sRGB already."""
    if profile and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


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
