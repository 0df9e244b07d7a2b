"""One HEVC picture as planes of luma and chroma, from the libde265 that pi-heif brings.

libheif gives only full-size RGB. The colour conversion, turning and copying at that size, and the codec's
smoothing filters, are wasted on a picture that is then reduced.
"""

import ctypes
import sys
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_int, c_int64, c_ubyte, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from PIL import Image

from annotator.pictures.video_colour import Colours

_DISABLE_DEBLOCKING, _DISABLE_SAO = 7, 8
_MONOCHROME = 0
_CONFIGURATION_HEADER = 22
# As de265.h declares them: the result, then the arguments.
_FUNCTIONS = {
    "new_decoder": (c_void_p,),
    "free_decoder": (c_int, c_void_p),
    "set_parameter_bool": (None, c_void_p, c_int, c_int),
    "push_NAL": (c_int, c_void_p, c_char_p, c_int, c_int64, c_void_p),
    "flush_data": (c_int, c_void_p),
    "decode": (c_int, c_void_p, POINTER(c_int)),
    "get_warning": (c_int, c_void_p),
    "peek_next_picture": (c_void_p, c_void_p),
    "release_next_picture": (None, c_void_p),
    "get_chroma_format": (c_int, c_void_p),
    "get_image_width": (c_int, c_void_p, c_int),
    "get_image_height": (c_int, c_void_p, c_int),
    "get_bits_per_pixel": (c_int, c_void_p, c_int),
    "get_image_plane": (c_void_p, c_void_p, c_int, POINTER(c_int)),
    "get_image_colour_primaries": (c_int, c_void_p),
    "get_image_transfer_characteristics": (c_int, c_void_p),
    "get_image_matrix_coefficients": (c_int, c_void_p),
    "get_image_full_range_flag": (c_int, c_void_p),
}


@dataclass(frozen=True, slots=True)
class Frame:
    planes: Image.Image
    """Y, Cb and Cr in eight bits, as the bands of an RGB picture."""
    colours: Colours


class Decoder:
    """For the tiles of one picture, in one thread. Raises ValueError for what it cannot decode."""

    def __init__(self, factor: int, smoothed: bool) -> None:
        """Frames are reduced by `factor`. Unless `smoothed`, the codec's two loop filters are left out."""
        self._factor, self._lib = factor, _library()
        self._context = self._lib.de265_new_decoder()
        if not self._context:
            raise MemoryError
        for filter in (_DISABLE_DEBLOCKING, _DISABLE_SAO):
            self._lib.de265_set_parameter_bool(self._context, filter, not smoothed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lib.de265_free_decoder(self._context)

    def decode(self, configuration: bytes, content: bytes, size: tuple[int, int]) -> Frame:
        """`configuration` is the item's hvcC property, and `size` what its ispe says."""
        lib, context = self._lib, self._context
        units = list(_units(configuration, content))
        for unit in units:
            lib.de265_push_NAL(context, unit, len(unit), 0, None)
        lib.de265_flush_data(context)
        # A call parses one unit or decodes one slice. The last puts the picture out.
        for _ in range(2 * len(units) + 2):
            error, image = lib.de265_decode(context, c_int()), lib.de265_peek_next_picture(context)
            if error or image:
                break
        if error or not image or lib.de265_get_warning(context):
            raise ValueError("the HEVC data is damaged")
        try:
            return self._frame(image, size)
        finally:
            lib.de265_release_next_picture(context)

    def _frame(self, image: int, size: tuple[int, int]) -> Frame:
        lib = self._lib
        is_grey = lib.de265_get_chroma_format(image) == _MONOCHROME
        luma, *chroma = (self._plane(image, channel) for channel in range(1 if is_grey else 3))
        if luma.size != size:
            raise ValueError("the HEVC data is not of its stated size")
        small = luma.reduce(self._factor)
        bands = [_fitted(plane, small.size) for plane in chroma] or [Image.new("L", small.size, 128)] * 2
        colours = Colours(
            lib.de265_get_image_colour_primaries(image),
            lib.de265_get_image_transfer_characteristics(image),
            lib.de265_get_image_matrix_coefficients(image),
            bool(lib.de265_get_image_full_range_flag(image)),
        )
        return Frame(Image.merge("RGB", [small, *bands]), colours)

    def _plane(self, image: int, channel: int) -> Image.Image:
        """It may share the decoder's memory, which lasts until the picture is released."""
        lib, stride = self._lib, c_int()
        width, height = lib.de265_get_image_width(image, channel), lib.de265_get_image_height(image, channel)
        address = lib.de265_get_image_plane(image, channel, stride)
        if not address or min(width, height) <= 0:
            raise ValueError("the HEVC picture lacks a plane")
        memory = memoryview((c_ubyte * (stride.value * height)).from_address(address))
        if extra_bits := lib.de265_get_bits_per_pixel(image, channel) - 8:
            import numpy as np

            samples = np.frombuffer(memory, np.uint16).reshape(height, -1)[:, :width]
            return Image.fromarray((samples >> extra_bits).astype(np.uint8))
        return Image.frombuffer("L", (width, height), memory, "raw", "L", stride.value, 1)  # type: ignore[arg-type]


def _fitted(plane: Image.Image, size: tuple[int, int]) -> Image.Image:
    steps = [max(1, round(have / want)) for have, want in zip(plane.size, size, strict=True)]
    return plane.reduce((steps[0], steps[1])).resize(size, Image.Resampling.BILINEAR)


def _units(configuration: bytes, content: bytes) -> Iterator[bytes]:
    """The parameter sets, which come in counted arrays, and then the slices. Each follows its length."""
    at = _CONFIGURATION_HEADER + 1
    for _ in range(configuration[_CONFIGURATION_HEADER]):
        count, at = int.from_bytes(configuration[at + 1 : at + 3]), at + 3
        for _ in range(count):
            unit, at = _unit(configuration, at, 2)
            yield unit
    width, at = (configuration[_CONFIGURATION_HEADER - 1] & 3) + 1, 0
    while at < len(content):
        unit, at = _unit(content, at, width)
        yield unit


def _unit(data: bytes, at: int, width: int) -> tuple[bytes, int]:
    end = at + width + int.from_bytes(data[at : at + width])
    if not at + width < end <= len(data):
        raise ValueError("the HEVC data is cut short")
    return data[at + width : end], end


@cache
def _library() -> ctypes.CDLL:
    """Raises OSError or AttributeError if pi-heif was built without libde265."""
    import _pi_heif

    path = Path(_pi_heif.__file__)
    # Elsewhere a symbol is also looked for in the libraries that the module depends on.
    if sys.platform == "win32":
        path = next(path.parent.glob("libde265*.dll"), None) or next(
            path.parent.glob("*.libs/libde265*"), path
        )
    library = ctypes.CDLL(str(path))
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(library, f"de265_{name}")
        function.restype, function.argtypes = result, arguments
    return library
