"""Where each file format keeps its EXIF, XMP and IPTC blocks. No pixels are decoded."""

import os
import re
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO

from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from annotator.pictures.opening import open_image, signature
from annotator.pictures.raw import TIFF_SIGNATURES, open_raw, tiff_tags

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_METADATA = (b"tEXt", b"zTXt", b"iTXt", b"eXIf")
_IPTC_RESOURCE = 0x0404
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_SCANNED_BYTES = 4_000_000


@dataclass(frozen=True, slots=True)
class Blocks:
    exif: Image.Exif = field(default_factory=Image.Exif)
    xmp: tuple[bytes, ...] = ()
    iptc: bytes = b""
    taken: datetime | None = None
    """For the RAW formats whose EXIF only LibRaw can find."""


def read_blocks(file: BinaryIO) -> Blocks:
    """The file has to stay open while `exif` is in use."""
    start = signature(file)
    if start.startswith(_PNG_SIGNATURE):
        return _of_png(file)
    if start.startswith(TIFF_SIGNATURES):
        return _of_tiff(file)
    if raw := open_raw(file):
        with raw:
            taken = raw.other.timestamp
        return Blocks(xmp=_scan_for_xmp(file), taken=taken if taken.timestamp() > 0 else None)
    if start.startswith(b"GIF"):
        return Blocks(xmp=_scan_for_xmp(file))
    image = open_image(file)
    packets = [image.info.get("xmp")]
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        packets += _extended_xmp(image)
    iptc = image.info.get("photoshop", {}).get(_IPTC_RESOURCE, b"")
    return Blocks(_exif(image.info.get("exif", b"")), tuple(filter(None, packets)), iptc)


def _exif(block: bytes) -> Image.Exif:
    exif = Image.Exif()
    try:
        exif.load(block)
    except (SyntaxError, struct.error):
        return Image.Exif()
    return exif


def _of_tiff(file: BinaryIO) -> Blocks:
    # Photoshop declares its IPTC block as integers, so the bytes are taken as they lie.
    directory = TiffImagePlugin.ImageFileDirectory_v1(signature(file)[:8])
    file.seek(directory.next)
    directory.load(file)
    xmp = directory.tagdata.get(TiffImagePlugin.XMP)
    iptc = directory.tagdata.get(TiffImagePlugin.IPTC_NAA_CHUNK, b"")
    return Blocks(tiff_tags(file), (xmp,) if xmp else (), iptc)


def _of_png(file: BinaryIO) -> Blocks:
    """Pillow would decode the pixels to reach the chunks that follow them."""
    file.seek(len(_PNG_SIGNATURE))
    chunks = PngImagePlugin.PngStream(file)
    while len(header := file.read(8)) == 8 and header[4:] != b"IEND":
        length, kind = struct.unpack(">I4s", header)
        start = file.tell()
        if kind in _PNG_METADATA:
            chunks.call(kind, start, length)
        file.seek(start + length + len(b"CRC_"), os.SEEK_SET)
    info = chunks.im_info

    def profile(name: str) -> bytes:
        """ImageMagick and Exiv2 keep blocks as text: three lines of heading, then hexadecimal."""
        return bytes.fromhex("".join(info.get(f"Raw profile type {name}", "").split("\n")[3:]))

    xmp = info.get("xmp") or profile("xmp")
    return Blocks(_exif(info.get("exif") or profile("exif")), (xmp,) if xmp else (), profile("iptc"))


def _extended_xmp(image: JpegImagePlugin.JpegImageFile) -> list[bytes]:
    """XMP past 64 kB continues in segments, each with a digest, the full length and its own offset."""
    pieces = defaultdict(list)
    for _, segment in image.applist:
        if segment.startswith(_EXTENDED_XMP):
            body = segment.removeprefix(_EXTENDED_XMP)
            pieces[body[:32]].append((body[36:40], body[40:]))
    return [b"".join(piece for _, piece in sorted(packet)) for packet in pieces.values()]


def _scan_for_xmp(file: BinaryIO) -> tuple[bytes, ...]:
    """XMP is made to be found by its wrapper in formats that a reader does not know."""
    file.seek(0)
    _, opening, rest = file.read(_SCANNED_BYTES).partition(b"<x:xmpmeta")
    body, closing, _ = rest.partition(b"</x:xmpmeta>")
    return (opening + body + closing,) if closing else ()


def iptc_fields(block: bytes) -> dict[int, list[bytes]]:
    """The values of IPTC's application record by number, as far as the block is sound."""
    fields = defaultdict(list)
    # In a PNG the block may still be wrapped as a Photoshop resource.
    wrapper = re.search(rb"8BIM\x04\x04\0\0....", block, re.DOTALL)
    at = wrapper.end() if wrapper else 0
    while block[at : at + 1] == b"\x1c" and at + 5 <= len(block):
        record, number, length = struct.unpack_from(">xBBH", block, at)
        at += 5 + length
        if record == 2:
            fields[number].append(block[at - length : at])
    return fields
