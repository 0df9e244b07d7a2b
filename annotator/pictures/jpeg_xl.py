"""JPEG XL (ISO/IEC 18181). libjxl decodes the pixels, by way of imagecodecs, which tells nothing else."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import BinaryIO

from PIL import Image, ImageFile

from annotator.pictures.heif import top_boxes
from annotator.pictures.video_colour import Colours

SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n")

_HEADER_BYTES = 2048
_MAX_BLOCK_BYTES = 50_000_000
_RATIOS = [Fraction(ratio) for ratio in ("1", "6/5", "4/3", "3/2", "16/9", "5/4", "2")]
_SIDEWAYS_FROM = 5
_ALPHA, _RGB, _CUSTOM, _P3 = 0, 0, 2, 11


class JpegXlFile(ImageFile.ImageFile):
    """Upright, and of an animation the first frame."""

    format = "JPEG XL"

    def _open(self) -> None:
        header = _Header(_codestream_start(self.fp))  # type: ignore[arg-type]
        self._size, self._mode, self._bits = header.size, "RGB", header.bits
        self.info["colours"] = header.colours
        self._decoded = False

    def load(self) -> "Image.core.PixelAccess | None":
        if not self._decoded and self.fp:
            import numpy as np
            from imagecodecs import jpegxl_decode

            self.fp.seek(0)
            samples = jpegxl_decode(self.fp.read(), index=0, numthreads=1)
            if samples.dtype.kind == "f":
                samples = samples.clip(0, 1) * 255 + 0.5
            elif self._bits != 8:
                samples = samples.astype(np.uint32) * 255 // (2**self._bits - 1)
            image = Image.fromarray(samples.astype(np.uint8, copy=False))
            self.im, self._size, self._mode, self._decoded = image.im, image.size, image.mode, True
            self._samples = image  # It may own the memory.
        return Image.Image.load(self)


def jpeg_xl_blocks(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """The boxes `Exif` and `xml `, either of which may be compressed inside a `brob` box."""
    for kind, (start, end) in top_boxes(file):
        if kind in (b"Exif", b"xml ", b"brob") and end - start <= _MAX_BLOCK_BYTES:
            file.seek(start)
            content = file.read(end - start)
            if kind == b"brob" and (kind := content[:4]) in (b"Exif", b"xml "):
                from imagecodecs import brotli_decode

                content = bytes(brotli_decode(content[4:], out=_MAX_BLOCK_BYTES))
            # EXIF starts with the offset of its TIFF header.
            yield kind, content[4 + int.from_bytes(content[:4]) :] if kind == b"Exif" else content


def _codestream_start(file: BinaryIO) -> bytes:
    file.seek(0)
    if (start := file.read(_HEADER_BYTES)).startswith(SIGNATURES[0]):
        return start
    for kind, (at, _) in top_boxes(file):
        if kind in (b"jxlc", b"jxlp"):
            file.seek(at + 4 * (kind == b"jxlp"))
            return file.read(_HEADER_BYTES)
    raise ValueError("it has no JPEG XL codestream")


class _Header:
    """The SizeHeader and ImageMetadata bundles, as far as the colour encoding."""

    def __init__(self, codestream: bytes) -> None:
        self._rest = int.from_bytes(codestream[2:], "little")
        self.size = self._size()
        self.bits = 8
        self.colours: Colours | None = None
        if self._take(1):
            return
        if self._take(1):
            if self._take(3) + 1 >= _SIDEWAYS_FROM:
                self.size = self.size[::-1]
            if self._take(1):
                self._size()
            if self._take(1):
                self._skip_preview()
            if self._take(1):
                self._skip_animation()
        self.bits = self._bit_depth()
        with suppress(NotImplementedError):
            self.colours = self._colours()

    def _colours(self) -> Colours | None:
        """None for sRGB, and for what code points do not describe."""
        self._take(1)
        for _ in range(self._choose((0, 0), (1, 0), (2, 4), (1, 12))):
            self._skip_channel()
        self._take(1)
        if self._take(1) or self._take(1) or self._enum() != _RGB or self._enum() == _CUSTOM:
            return None
        if (primaries := self._enum()) == _CUSTOM or self._take(1):
            return None
        # H.273 has another number for P3 with the white of a screen.
        return Colours(primaries + (primaries == _P3), self._enum())

    def _size(self) -> tuple[int, int]:
        in_eights = self._take(1)

        def side() -> int:
            return 8 * (self._take(5) + 1) if in_eights else self._choose((1, 9), (1, 13), (1, 18), (1, 30))

        height, ratio = side(), self._take(3)
        return int(height * _RATIOS[ratio - 1]) if ratio else side(), height

    def _skip_preview(self) -> None:
        ways = (
            ((16, 0), (32, 0), (1, 5), (33, 9)) if self._take(1) else ((1, 6), (65, 8), (321, 10), (1345, 12))
        )
        self._choose(*ways)
        if not self._take(3):
            self._choose(*ways)

    def _skip_animation(self) -> None:
        self._choose((100, 0), (1000, 0), (1, 10), (1, 30))
        self._choose((1, 0), (1001, 0), (1, 8), (1, 10))
        self._choose((0, 0), (0, 3), (0, 16), (0, 32))
        self._take(1)

    def _skip_channel(self) -> None:
        if not self._take(1):
            if self._enum() != _ALPHA:
                raise NotImplementedError
            self._bit_depth()
            self._choose((0, 0), (3, 0), (4, 0), (1, 3))
            self._take(8 * self._choose((0, 0), (0, 4), (16, 5), (48, 10)) + 1)

    def _bit_depth(self) -> int:
        if not self._take(1):
            return self._choose((8, 0), (10, 0), (12, 0), (1, 6))
        bits = self._choose((32, 0), (16, 0), (24, 0), (1, 6))
        self._take(4)
        return bits

    def _enum(self) -> int:
        return self._choose((0, 0), (1, 0), (2, 4), (18, 6))

    def _choose(self, *ways: tuple[int, int]) -> int:
        """Two bits choose an offset and the number of bits to add to it."""
        offset, bits = ways[self._take(2)]
        return offset + self._take(bits)

    def _take(self, bits: int) -> int:
        self._rest, value = divmod(self._rest, 1 << bits)
        return value
