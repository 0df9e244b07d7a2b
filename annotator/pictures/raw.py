"""Camera RAW files, through LibRaw."""

from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, BinaryIO

from PIL import ExifTags, Image

from annotator.pictures.opening import check_pixels, open_image, signature

if TYPE_CHECKING:
    from rawpy import RawPy

TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
# Olympus (three), Panasonic, Fujifilm, Minolta, and Canon's CRW.
_RAW_SIGNATURES = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM", b"II\x1a\0\0\0HEAPCCDR")
_CANON_CR3 = b"ftypcrx "
# Canon's CR2, and Phase One's IIQ in both byte orders.
_MARKS_AFTER_TIFF_HEADER = (b"CR", b"II", b"MM")
_MOSAIC = 32803
_EXIF_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)


def open_raw(file: BinaryIO) -> "RawPy | None":
    """The file opened by LibRaw, or None if it is not a RAW file."""
    if not may_be_raw(file):
        return None
    import rawpy

    file.seek(0)
    try:
        raw = rawpy.imread(file)
    except rawpy.LibRawError:
        if signature(file).startswith(TIFF_SIGNATURES):
            return None
        raise
    check_pixels(raw.sizes.raw_width, raw.sizes.raw_height)
    return raw


def orientation_of(raw: "RawPy") -> int:
    return _EXIF_ORIENTATION_OF_FLIP[raw.sizes.flip]


def develop(raw: "RawPy", side: int) -> Image.Image:
    """The picture as the sensor lay: the camera's own preview if it is large enough, else developed."""
    preview = _preview(raw)
    if preview and min(preview.size) >= side:
        return preview
    half_is_enough = min(raw.sizes.width, raw.sizes.height) >= 2 * side
    return Image.fromarray(
        raw.postprocess(half_size=half_is_enough, use_camera_wb=True, user_flip=0).squeeze()
    )


def tiff_tags(file: BinaryIO) -> Image.Exif:
    """The first directory of a file laid out as a TIFF, even one whose pixels Pillow cannot read."""
    file.seek(0)
    tags = Image.Exif()
    tags.load_from_fp(file)
    return tags


def may_be_raw(file: BinaryIO) -> bool:
    start = signature(file)
    if start.startswith(TIFF_SIGNATURES):
        # NEF, ARW, CR2, DNG and others are TIFFs in which Pillow would find only a thumbnail. A make alone
        # is no sign of RAW: LibRaw would take a scanner's grey TIFF for a sensor's mosaic.
        tags = tiff_tags(file)
        has_more = ExifTags.Base.SubIFDs in tags or start[8:10] in _MARKS_AFTER_TIFF_HEADER
        is_mosaic = tags.get(ExifTags.Base.PhotometricInterpretation, _MOSAIC) == _MOSAIC
        return ExifTags.Base.DNGVersion in tags or (ExifTags.Base.Make in tags and (has_more or is_mosaic))
    return start.startswith(_RAW_SIGNATURES) or start[4:12] == _CANON_CR3


def _preview(raw: "RawPy") -> Image.Image | None:
    import rawpy

    with suppress(rawpy.LibRawError, OSError):
        preview = raw.extract_thumb()
        if isinstance(preview.data, bytes):
            return open_image(BytesIO(preview.data))
        return Image.fromarray(preview.data.squeeze())
    return None
