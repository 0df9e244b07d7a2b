"""Colours as video describes them, by the code points of ITU-T H.273: wide gamuts and HDR, into sRGB."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from PIL import Image, ImageFilter

if TYPE_CHECKING:
    from annotator.arrays import Floats

_PQ, _HLG = 16, 18
_WHITE_NITS = 203
"""Diffuse white in HDR, by ITU-R BT.2408."""
_HLG_PEAK_NITS = 1000
_KNEE = 0.6
"""Light up to this share of diffuse white is shown as it is. All above is compressed into the rest."""
# The weights of red and blue in luma. What is unspecified is BT.601's, as in libheif.
_LUMA = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)} | dict.fromkeys((2, 5, 6), (0.299, 0.114))
# From the linear light of BT.2020 and of Display P3 to that of sRGB.
_TO_SRGB = {
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    12: ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0983)),
}
_TABLE_SIDE = 52
"""255 is a multiple of 51, so the table's points are whole values."""


@dataclass(frozen=True, slots=True)
class Colours:
    primaries: int = 1
    transfer: int = 13
    matrix: int = 6
    full_range: bool = True

    @classmethod
    def of_nclx(cls, box: bytes) -> "Colours | None":
        """From a HEIF file's `colr` property of that kind."""
        if len(box) < 11:
            return None
        primaries, transfer, matrix, flags = struct.unpack_from(">4xHHHB", box)
        return cls(primaries, transfer, matrix, flags >= 128)

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (_PQ, _HLG)

    def to_rgb(self, planes: Image.Image) -> Image.Image:
        """From the bands Y, Cb and Cr. Raises KeyError for a rare matrix."""
        red, blue = _LUMA[self.matrix]
        green = 1 - red - blue
        black, luma, chroma = (0, 1, 1) if self.full_range else (16, 255 / 219, 255 / 224)
        from_cb, from_cr = 2 * (1 - blue) * chroma, 2 * (1 - red) * chroma
        rows = ((0, from_cr), (-from_cb * blue / green, -from_cr * red / green), (from_cb, 0))
        matrix = (value for cb, cr in rows for value in (luma, cb, cr, -black * luma - 128 * (cb + cr)))
        return planes.convert("RGB", tuple(matrix))

    def to_srgb(self, image: Image.Image) -> Image.Image:
        if not self.is_hdr and self.primaries not in _TO_SRGB:
            return image
        return image.filter(_table(self.primaries, self.transfer))


@lru_cache(maxsize=8)
def _table(primaries: int, transfer: int) -> ImageFilter.Color3DLUT:
    import numpy as np

    steps = np.linspace(0, 1, _TABLE_SIDE, dtype=np.float32)
    signal = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1)
    light = (_light(signal, transfer) @ np.transpose(_TO_SRGB.get(primaries, np.eye(3)))).clip(0)
    if transfer in (_PQ, _HLG):
        # The brightest channel sets the gain of all three, which keeps the hue.
        peak = light.max(axis=-1, keepdims=True).clip(_KNEE)
        light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    light = light.clip(0, 1)
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_TABLE_SIDE, encoded.astype(np.float32))


def _light(signal: "Floats", transfer: int) -> "Floats":
    """Linear, with 1 for diffuse white. The HDR curves are those of ITU-R BT.2100."""
    import numpy as np

    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
        return nits / _WHITE_NITS
    if transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, upper)
        luminance = scene @ np.array([0.2627, 0.678, 0.0593], np.float32)
        return scene * luminance[..., None] ** 0.2 * _HLG_PEAK_NITS / _WHITE_NITS
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
