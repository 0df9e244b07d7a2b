"""Where each file format keeps its EXIF, XMP and IPTC blocks. No pixels are decoded."""

import re
import struct
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, TiffTags
from PIL.ExifTags import IFD, Base

from annotator.metadata.limits import PastLimit
from annotator.pictures import jpeg_xl
from annotator.pictures.opening import open_image, signature
from annotator.pictures.orientation import UPRIGHT, turn_between
from annotator.pictures.psd import psd_resources, resource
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
    turns_itself: bool = False
    """The format has its own way to turn a picture, which EXIF at most repeats."""

    def turn_to(self, orientation: int) -> int | None:
        """What a sidecar's orientation adds to the file's own."""
        own = UPRIGHT
        with suppress(Exception):  # Damaged EXIF fails in every way.
            own = int(self.exif[Base.Orientation])
        # Some programs call such a picture upright, since their decoder has made it so.
        if own == orientation or (self.turns_itself and orientation == UPRIGHT):
            return None
        return turn if (turn := turn_between(own, orientation)) != UPRIGHT else None


def read_blocks(file: BinaryIO) -> Blocks:
    """The file has to stay open while `exif` is in use."""
    start = signature(file)
    if start.startswith(_PNG_SIGNATURE):
        return _of_png(file)
    if start.startswith(TIFF_SIGNATURES):
        return _of_tiff(file)
    if may_be_raw(file) or start.startswith(b"GIF"):
        return _by_scanning(file)
    if start.startswith(b"8BPS"):
        resources = psd_resources(file)
        block, xmp, iptc = (resource(resources, n) for n in (_EXIF_RESOURCE, _XMP_RESOURCE, _IPTC_RESOURCE))
        return Blocks(_exif(block), (xmp,) if xmp else (), iptc)
    if start.startswith(jpeg_xl.SIGNATURES[1]):
        boxes = dict(jpeg_xl.jpeg_xl_blocks(file))
        packet = (boxes[b"xml "],) if b"xml " in boxes else ()
        return Blocks(_exif(boxes.get(b"Exif", b"")), packet, turns_itself=True)
    image = open_image(file)
    packets, iptc = [image.info.get("xmp")], b""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        packets.append(_extended_xmp(image))
        # Pillow reads each segment by itself, but a resource may go on in the next one.
        iptc = resource(b"".join(_segments(image, _PHOTOSHOP)), _IPTC_RESOURCE)
    exif = _exif(image.info.get("exif", b""))
    if original := image.info.get("original_orientation"):
        exif[Base.Orientation] = original  # pi-heif has put 1 in its place.
    return Blocks(exif, tuple(filter(None, packets)), iptc, turns_itself=image.format in ("HEIF", "AVIF"))


def _segments(image: JpegImagePlugin.JpegImageFile, start: bytes) -> list[bytes]:
    return [segment.removeprefix(start) for _, segment in image.applist if segment.startswith(start)]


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
    if iptc.startswith((b"8BIM", _PHOTOSHOP)):
        iptc = resource(iptc.removeprefix(_PHOTOSHOP), _IPTC_RESOURCE)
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
    return Blocks(_raws_exif(start), (opening + body + closing,) if closing else (), taken=taken)


def _raws_exif(start: bytes) -> Image.Exif:
    """From the start of a RAW file that is no plain TIFF."""
    if start.startswith((b"IIR", b"MMOR", b"IIU")):
        # Olympus and Panasonic have only changed TIFF's signature.
        return _exif((b"II*\0" if start.startswith(b"II") else b"MM\0*") + start[4:])
    if b"CMT1" not in start:
        # Fujifilm's is in its preview.
        return _exif(start.partition(b"Exif\0\0")[2])
    # Canon's CR3 keeps each directory as a TIFF of its own, in a box.
    exif = _exif(start.partition(b"CMT1")[2])
    with suppress(Exception):
        for box, directory in ((b"CMT2", IFD.Exif), (b"CMT4", IFD.GPSInfo)):
            exif.pop(directory, None)
            exif.get_ifd(directory).update(_exif(start.partition(box)[2]))
    return exif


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
