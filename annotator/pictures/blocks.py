"""Where each file format keeps its EXIF, XMP and IPTC blocks. No pixels are decoded."""

import re
import struct
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL import Image, JpegImagePlugin, PngImagePlugin, PsdImagePlugin, TiffImagePlugin, TiffTags

from annotator.pictures.limits import PastLimit
from annotator.pictures.opening import open_image, signature
from annotator.pictures.raw import TIFF_SIGNATURES, may_be_raw, tiff_tags

MAX_IPTC_BYTES = 5_000_000

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_METADATA = (b"tEXt", b"zTXt", b"iTXt", b"eXIf")
_IPTC_RESOURCE, _EXIF_RESOURCE, _XMP_RESOURCE = 0x0404, 0x0422, 0x0424
_PHOTOSHOP = b"Photoshop 3.0\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_EXTENSION_DIGEST = re.compile(rb"HasExtendedXMP\W+(\w{32})")
_SCANNED_BYTES = 1_000_000
_EXIF_DATE = re.compile(rb"([12]\d{3}:\d\d:\d\d \d\d:\d\d:\d\d)\0")


@dataclass(frozen=True, slots=True)
class Blocks:
    exif: Image.Exif = field(default_factory=Image.Exif)
    xmp: tuple[bytes, ...] = ()
    iptc: bytes = b""
    taken: str = ""
    """The EXIF date, for the RAW formats whose EXIF block Pillow cannot find."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """A PNG's own fields, such as `Title`."""


def read_blocks(file: BinaryIO) -> Blocks:
    """The file has to stay open while `exif` is in use."""
    start = signature(file)
    if start.startswith(_PNG_SIGNATURE):
        return _of_png(file)
    if start.startswith(TIFF_SIGNATURES):
        return _of_tiff(file)
    if may_be_raw(file) or start.startswith(b"GIF"):
        return _by_scanning(file)
    image = open_image(file)
    if isinstance(image, PsdImagePlugin.PsdImageFile):
        held = {number: data for number, _, data in image.resources}
        xmp = (held[_XMP_RESOURCE],) if _XMP_RESOURCE in held else ()
        return Blocks(_exif(held.get(_EXIF_RESOURCE, b"")), xmp, held.get(_IPTC_RESOURCE, b""))
    packets, iptc = [image.info.get("xmp")], b""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        packets.append(_extended_xmp(image))
        # Pillow reads each segment by itself, but a resource may go on in the next one.
        iptc = _iptc_resource(b"".join(_segments(image, _PHOTOSHOP)))
    return Blocks(_exif(image.info.get("exif", b"")), tuple(filter(None, packets)), iptc)


def _segments(image: JpegImagePlugin.JpegImageFile, start: bytes) -> list[bytes]:
    return [segment.removeprefix(start) for _, segment in image.applist if segment.startswith(start)]


def _iptc_resource(resources: bytes) -> bytes:
    """A Photoshop resource has a number, a name and data. The last two are padded to even lengths."""
    at = 0
    with suppress(struct.error):
        while True:
            number, name_length = struct.unpack_from(">4xHB", resources, at)
            at += 6 + (name_length // 2 + 1) * 2 + 4
            (length,) = struct.unpack_from(">I", resources, at - 4)
            if number == _IPTC_RESOURCE:
                return resources[at : at + length]
            at += length + length % 2
    return b""


def _exif(block: bytes) -> Image.Exif:
    exif = Image.Exif()
    try:
        exif.load(block)
    except (SyntaxError, TypeError, ValueError, struct.error):
        return Image.Exif()
    return exif


def _of_tiff(file: BinaryIO) -> Blocks:
    directory = TiffImagePlugin.ImageFileDirectory_v2(signature(file)[:8])
    file.seek(directory.next)
    directory.load(file)
    # Photoshop declares its IPTC block as integers, so the bytes are taken as they lie.
    tags = (TiffImagePlugin.XMP, TiffImagePlugin.IPTC_NAA_CHUNK)
    directory.tagtype |= dict.fromkeys(tags, TiffTags.UNDEFINED)
    values = (directory.get(tag, b"") for tag in tags)
    xmp, iptc = (value[0] if isinstance(value, tuple) else value for value in values)
    return Blocks(tiff_tags(file), (xmp,) if xmp else (), iptc)


def _of_png(file: BinaryIO) -> Blocks:
    """Pillow would decode the pixels to reach the chunks that follow them."""
    file.seek(len(_PNG_SIGNATURE))
    chunks = PngImagePlugin.PngStream(file)
    # What came before a damaged chunk still counts.
    with suppress(OSError, SyntaxError, ValueError):
        while len(header := file.read(8)) == 8 and header[4:] != b"IEND":
            length, kind = struct.unpack(">I4s", header)
            start = file.tell()
            if kind in _PNG_METADATA:
                chunks.call(kind, start, length)
            file.seek(start + length + len(b"CRC_"))
    info = chunks.im_info

    def profile(name: str) -> bytes:
        """ImageMagick and Exiv2 keep blocks as text: three lines of heading, then hexadecimal."""
        with suppress(ValueError):
            return bytes.fromhex("".join(info.get(f"Raw profile type {name}", "").split("\n")[3:]))
        return b""

    # Pillow knows XMP only in an iTXt chunk, and reads the other kinds as Latin-1.
    xmp = info.get("xmp") or info.get("XML:com.adobe.xmp", "").encode("latin-1") or profile("xmp")
    iptc = profile("iptc")
    iptc = _iptc_resource(iptc.removeprefix(_PHOTOSHOP)) if iptc.startswith((b"8BIM", _PHOTOSHOP)) else iptc
    return Blocks(
        _exif(info.get("exif") or profile("exif")), (xmp,) if xmp else (), iptc, texts=chunks.im_text
    )


def _extended_xmp(image: JpegImagePlugin.JpegImageFile) -> bytes:
    """XMP past 64 kB continues in segments, each with a digest, the full length and its own offset.

    Only those count whose digest the main packet names: an editor may have left older ones behind.
    """
    digest = _EXTENSION_DIGEST.search(image.info.get("xmp", b""))
    if digest is None:
        return b""
    return b"".join(body[8:] for body in sorted(_segments(image, _EXTENDED_XMP + digest[1])))


def _by_scanning(file: BinaryIO) -> Blocks:
    """XMP is made to be found by its wrapper. LibRaw would tell the date only after decoding the pixels."""
    file.seek(0)
    start = file.read(_SCANNED_BYTES)
    _, opening, rest = start.partition(b"<x:xmpmeta")
    body, closing, _ = rest.partition(b"</x:xmpmeta>")
    # Of EXIF's dates, that of the shot is the earliest.
    taken = min(_EXIF_DATE.findall(start), default=b"").decode()
    return Blocks(xmp=(opening + body + closing,) if closing else (), taken=taken)


def iptc_fields(block: bytes) -> dict[int, list[bytes]]:
    """The values of IPTC's application record by number, as far as the block is sound."""
    if len(block) > MAX_IPTC_BYTES:
        raise PastLimit(f"past the limit of {MAX_IPTC_BYTES // 10**6} MB for IPTC")
    fields = defaultdict(list)
    at = 0
    while block[at : at + 1] == b"\x1c" and at + 5 <= len(block):
        record, number, length = struct.unpack_from(">xBBH", block, at)
        at += 5 + length
        if record == 2 and at <= len(block):
            fields[number].append(block[at - length : at])
    return fields
