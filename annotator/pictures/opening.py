"""Opening a picture file by its content, whatever its name, within the limits."""

import errno
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from math import ceil
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageFile, PngImagePlugin, UnidentifiedImageError

from annotator.errors import UnreadablePicture
from annotator.pictures import jpeg_xl
from annotator.pictures.heif import check_items
from annotator.pictures.names import UNREAD_FORMATS, suffix_of
from annotator.pictures.psd import DeepPsdFile, is_deep_psd

MAX_PIXELS = 300_000_000
MAX_BYTES = 500_000_000

# Naming the formats keeps out Pillow's others, one of which (EPS) runs an outside program.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "JPEG2000", "PSD")
_PIXEL_LIMIT = f"the limit of {MAX_PIXELS // 10**6} megapixels; save a smaller copy"

# Pillow has these settings only for the whole process. Its own limits are below a 200-megapixel
# phone's photos and Photoshop's XMP, and it warns of each flaw in a camera's EXIF block.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
warnings.filterwarnings("ignore", module=r"PIL\.")


def check_size(size: int) -> None:
    """Refuse a file of this many bytes, if need be, before it is read."""
    if size == 0:
        raise UnreadablePicture("the file is empty")
    if size > MAX_BYTES:
        raise UnreadablePicture(
            f"{ceil(size / 10**6):,} MB is past the limit of {MAX_BYTES // 10**6} MB; save a smaller copy"
        )


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadablePicture(f"{width} x {height} pixels is past {_PIXEL_LIMIT}")


@contextmanager
def opened(source: Path | BinaryIO) -> Iterator[BinaryIO]:
    """The source as an open file. Whatever goes wrong while it is read becomes UnreadablePicture."""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            check_size(file.seek(0, os.SEEK_END))
            yield file
    except UnreadablePicture:
        raise
    # Decoders report damage as anything from SyntaxError to struct.error.
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
            raise  # The process has too many files open, which is no fault of the picture.
        unread = isinstance(source, Path) and UNREAD_FORMATS.get(suffix_of(source.name))
        if unread and isinstance(error, UnidentifiedImageError):
            raise UnreadablePicture(f"{unread} files are not read; save it as a JPEG or a PNG") from error
        raise UnreadablePicture(_cause(error)) from error


def signature(file: BinaryIO) -> bytes:
    """The first bytes, which tell the format. Leaves the file at its start."""
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    return start


def open_image(file: BinaryIO) -> ImageFile.ImageFile:
    """Read the header only; pixels are decoded on first use."""
    start = signature(file)
    image: ImageFile.ImageFile
    if start.startswith(jpeg_xl.SIGNATURES):
        image = jpeg_xl.JpegXlFile(file)
    elif is_deep_psd(file):
        image = DeepPsdFile(file)
    elif start[4:8] == b"ftyp":
        check_items(file)
        image = Image.open(file, formats=_iso_media_formats())
    else:
        image = Image.open(file, formats=_FORMATS)
    check_pixels(*image.size)
    return image


@cache
def _iso_media_formats() -> tuple[str, ...]:
    import pi_heif

    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return ("AVIF", "HEIF")


def _cause(error: Exception) -> str:
    match error:
        case UnidentifiedImageError():
            return "not a picture in a known format, or its header is damaged"
        case Image.DecompressionBombError():
            return f"the picture is past {_PIXEL_LIMIT}"
        case MemoryError():
            return "there is not enough memory to decode the picture"
        case OSError(strerror=str(reason)):
            return reason.lower()
        case Exception(args=(bytes(reason),)):  # LibRaw's
            return f"the picture is damaged, or from a camera that is not known ({reason.decode().lower()})"
        case _:
            return f"the picture is damaged or of an unsupported kind ({str(error).strip()})"
