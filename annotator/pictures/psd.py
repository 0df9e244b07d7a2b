"""Photoshop files of 16 bits a channel, which Pillow does not open."""

import struct
from typing import BinaryIO

from PIL import Image, ImageFile

_HEADER = struct.Struct(">4sH6xHIIHH")
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_RAW, _RUN_LENGTHS = 0, 1


def is_deep_psd(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(_HEADER.size)
    file.seek(0)
    return len(start) == _HEADER.size and start.startswith(b"8BPS\0\1") and _HEADER.unpack(start)[5] > 8


def psd_resources(file: BinaryIO) -> bytes:
    """Leaves the file at its layers."""
    file.seek(_HEADER.size)
    file.seek(int.from_bytes(file.read(4)), 1)
    return file.read(int.from_bytes(file.read(4)))


def resource(resources: bytes, wanted: int) -> bytes:
    """A Photoshop resource has a number, a name and data. The last two are padded to even lengths."""
    at = 0
    while at + 12 <= len(resources):
        number, name_length = struct.unpack_from(">4xHB", resources, at)
        at += 6 + (name_length // 2 + 1) * 2 + 4
        length = int.from_bytes(resources[at - 4 : at])
        if number == wanted:
            return resources[at : at + length]
        at += length + length % 2
    return b""


class DeepPsdFile(ImageFile.ImageFile):
    """The merged picture, which follows the layers, one channel after the other."""

    format = "PSD"
    _ICC_RESOURCE = 0x040F

    def _open(self) -> None:
        self._file: BinaryIO = self.fp  # type: ignore[assignment]
        _, _, self._channels, height, width, bits, mode = _HEADER.unpack(self._file.read(_HEADER.size))
        if bits != 16 or mode not in _MODES:
            raise ValueError(f"a PSD of {bits} bits in this colour mode is not read; save it as a TIFF")
        self._size, self._mode = (width, height), _MODES[mode]
        self.info["icc_profile"] = resource(psd_resources(self._file), self._ICC_RESOURCE)
        self._pixels_at = self._file.seek(int.from_bytes(self._file.read(4)), 1)

    def load(self) -> "Image.core.PixelAccess | None":
        if self._pixels_at:
            self._file.seek(self._pixels_at)
            self.im, self._pixels_at = Image.merge(self.mode, self._bands()).im, 0
        return Image.Image.load(self)

    def _bands(self) -> list[Image.Image]:
        width, height = self.size
        compression = int.from_bytes(self._file.read(2))
        if compression not in (_RAW, _RUN_LENGTHS):
            raise ValueError("a PSD of 16 bits with ZIP compression is not read; save it as a TIFF")
        rows = self._file.read(2 * height * self._channels) if compression else b""
        bands = []
        for band in range(len(self.mode)):
            if compression:
                packed = self._file.read(sum(struct.unpack_from(f">{height}H", rows, 2 * height * band)))
                samples = Image.frombytes("L", (2 * width, height), packed, "packbits", "L").tobytes()
            else:
                samples = self._file.read(2 * width * height)
            # The high bytes. Photoshop stores ink as its absence.
            bands.append(
                Image.frombytes("L", self.size, samples[::2], "raw", "L;I" if self.mode == "CMYK" else "L")
            )
        return bands
