"""FFmpeg's decoder, which is faster than libde265. OpenCV's wheels for Linux hold an LGPL build of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from ctypes import CDLL, POINTER, Structure, byref, c_char_p, c_int, c_int64, c_void_p, memmove
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from annotator.pictures.hevc.native import Planes, loaded, plane_at
from annotator.pictures.opening import MAX_PIXELS
from annotator.pictures.video_colour import Colours

_QUIET, _FULL_RANGE = -8, 2
_START_CODE = b"\0\0\0\1"
_PIXEL_FORMAT = re.compile(rb"(?:gray|yuvj?4([24])([024])p)(?:(\d+)le)?")


class _Frame(Structure):
    """The first fields of AVFrame, which are the same in every version."""

    _fields_ = (
        *(("data", c_void_p * 8), ("linesize", c_int * 8), ("extended_data", c_void_p)),
        *(("width", c_int), ("height", c_int), ("nb_samples", c_int), ("format", c_int)),
    )


class _Packet(Structure):
    """The first fields of AVPacket."""

    _fields_ = (("buf", c_void_p), ("pts", c_int64), ("dts", c_int64), ("data", c_void_p))


_FUNCTIONS = {
    "avcodec_license": (c_char_p,),
    "avcodec_find_decoder_by_name": (c_void_p, c_char_p),
    "avcodec_alloc_context3": (c_void_p, c_void_p),
    "avcodec_open2": (c_int, c_void_p, c_void_p, c_void_p),
    "avcodec_send_packet": (c_int, c_void_p, c_void_p),
    "avcodec_receive_frame": (c_int, c_void_p, c_void_p),
    "avcodec_flush_buffers": (None, c_void_p),
    "avcodec_free_context": (None, c_void_p),
    "av_opt_set": (c_int, c_void_p, c_char_p, c_char_p, c_int),
    "av_opt_get_int": (c_int, c_void_p, c_char_p, c_int, POINTER(c_int64)),
    "av_packet_alloc": (POINTER(_Packet),),
    "av_new_packet": (c_int, c_void_p, c_int),
    "av_packet_free": (None, c_void_p),
    "av_frame_alloc": (POINTER(_Frame),),
    "av_frame_free": (None, c_void_p),
    "av_get_pix_fmt_name": (c_char_p, c_int),
    "av_log_set_level": (None, c_int),
}


@cache
def library() -> CDLL | None:
    """None where OpenCV has none of its own, or one under the GPL. OpenCV itself is not loaded."""
    opencv = find_spec("cv2")
    site = Path(opencv.origin).parent.parent if opencv and opencv.origin else None
    for path in sorted(site.glob("opencv*.libs/libavcodec*")) if site else ():
        with suppress(OSError, AttributeError):
            lib = loaded(path, _FUNCTIONS)
            if lib.avcodec_license().startswith(b"LGPL") and lib.avcodec_find_decoder_by_name(b"hevc"):
                lib.av_log_set_level(_QUIET)
                return lib
    return None


class Codec:
    def __init__(self, smoothed: bool) -> None:
        lib = library()
        assert lib
        hevc = lib.avcodec_find_decoder_by_name(b"hevc")
        self._lib, self._context = lib, c_void_p(lib.avcodec_alloc_context3(hevc))
        if not self._context:
            raise MemoryError
        skipped = "none" if smoothed else "all"
        options = {
            "threads": 1,
            "max_pixels": MAX_PIXELS,
            "err_detect": "explode",
            "skip_loop_filter": skipped,
        }
        for name, value in options.items():
            lib.av_opt_set(self._context, name.encode(), str(value).encode(), 0)
        if lib.avcodec_open2(self._context, hevc, None):
            self.close()
            raise ValueError("FFmpeg's HEVC decoder cannot be opened")

    def close(self) -> None:
        self._lib.avcodec_free_context(byref(self._context))

    @contextmanager
    def decoded(self, units: Sequence[bytes]) -> Iterator[Planes]:
        lib, context, stream = self._lib, self._context, _START_CODE.join([b"", *units])
        packet, frame = lib.av_packet_alloc(), lib.av_frame_alloc()
        try:
            if not packet or not frame or lib.av_new_packet(packet, len(stream)):
                raise MemoryError
            memmove(packet.contents.data, stream, len(stream))
            # No packet marks the end, which makes the decoder put out what it holds.
            failed = lib.avcodec_send_packet(context, packet) or lib.avcodec_send_packet(context, None)
            if failed or lib.avcodec_receive_frame(context, frame):
                raise ValueError("the HEVC data is damaged")
            yield self._planes(frame.contents)
        finally:
            lib.av_packet_free(byref(packet))
            lib.av_frame_free(byref(frame))
            lib.avcodec_flush_buffers(context)

    def _planes(self, frame: _Frame) -> Planes:
        if not (layout := _PIXEL_FORMAT.fullmatch(self._lib.av_get_pix_fmt_name(frame.format) or b"")):
            raise ValueError("the HEVC picture is neither grey nor YCbCr")
        chroma = frame.width >> (layout[1] == b"2"), frame.height >> (layout[2] == b"0")
        sizes = [(frame.width, frame.height), *([chroma] * 2 if layout[1] else ())]
        bits = int(layout[3] or 8)
        planes = [plane_at(frame.data[n], frame.linesize[n], size, bits) for n, size in enumerate(sizes)]
        primaries, transfer, matrix = map(self._option, (b"color_primaries", b"color_trc", b"colorspace"))
        return planes, Colours(primaries, transfer, matrix, self._option(b"color_range") == _FULL_RANGE)

    def _option(self, name: bytes) -> int:
        self._lib.av_opt_get_int(self._context, name, 0, value := c_int64())
        return value.value
