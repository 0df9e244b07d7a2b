"""The libde265 that pi-heif brings on every system."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import CDLL, POINTER, c_char_p, c_int, c_int64, c_void_p
from functools import cache
from pathlib import Path

from PIL import Image

from annotator.pictures.hevc.native import Planes, loaded, plane_at
from annotator.pictures.video_colour import Colours

_DISABLE_DEBLOCKING, _DISABLE_SAO = 7, 8
_MONOCHROME = 0
# As de265.h declares them.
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


class Codec:
    def __init__(self, smoothed: bool) -> None:
        self._lib = _library()
        self._context = self._lib.de265_new_decoder()
        if not self._context:
            raise MemoryError
        for filter in (_DISABLE_DEBLOCKING, _DISABLE_SAO):
            self._lib.de265_set_parameter_bool(self._context, filter, not smoothed)

    def close(self) -> None:
        self._lib.de265_free_decoder(self._context)

    @contextmanager
    def decoded(self, units: Sequence[bytes]) -> Iterator[Planes]:
        lib, context = self._lib, self._context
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
        colours = Colours(
            lib.de265_get_image_colour_primaries(image),
            lib.de265_get_image_transfer_characteristics(image),
            lib.de265_get_image_matrix_coefficients(image),
            bool(lib.de265_get_image_full_range_flag(image)),
        )
        channels = range(1 if lib.de265_get_chroma_format(image) == _MONOCHROME else 3)
        try:
            yield [self._plane(image, channel) for channel in channels], colours
        finally:
            lib.de265_release_next_picture(context)

    def _plane(self, image: int, channel: int) -> Image.Image:
        lib, stride = self._lib, c_int()
        size = lib.de265_get_image_width(image, channel), lib.de265_get_image_height(image, channel)
        address = lib.de265_get_image_plane(image, channel, stride)
        return plane_at(address, stride.value, size, lib.de265_get_bits_per_pixel(image, channel))


@cache
def _library() -> CDLL:
    import _pi_heif

    path = Path(_pi_heif.__file__)
    # Elsewhere a symbol is also looked for in the libraries that the module depends on.
    if sys.platform == "win32":
        path = next(path.parent.glob("libde265*.dll"), None) or next(
            path.parent.glob("*.libs/libde265*"), path
        )
    return loaded(path, _FUNCTIONS, "de265_")
