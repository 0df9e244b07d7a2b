"""One HEVC picture as reduced planes of luma and chroma.

libheif gives only full-size RGB. The colour conversion, turning and copying at that size, and the codec's
loop filters, are wasted on a picture that is then reduced. So a decoder's C library is called directly.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from PIL import Image

from annotator.pictures.hevc import de265, ffmpeg
from annotator.pictures.video_colour import Colours

_CONFIGURATION_HEADER = 22


@dataclass(frozen=True, slots=True)
class Frame:
    planes: Image.Image
    """Y, Cb and Cr in eight bits, as the bands of an RGB picture."""
    colours: Colours


class Decoder:
    """For the tiles of one picture, in one thread. Raises ValueError for what it cannot decode."""

    def __init__(self, factor: int, smoothed: bool) -> None:
        """Frames are reduced by `factor`. Unless `smoothed`, the codec's two loop filters are left out."""
        self._factor = factor
        self._codec = ffmpeg.Codec(smoothed) if ffmpeg.library() else de265.Codec(smoothed)

    def close(self) -> None:
        self._codec.close()

    def decode(self, configuration: bytes, content: bytes, size: tuple[int, int]) -> Frame:
        """`configuration` is the item's hvcC property, and `size` what its ispe says."""
        with self._codec.decoded(list(_units(configuration, content))) as ((luma, *chroma), colours):
            if luma.size != size:
                raise ValueError("the HEVC data is not of its stated size")
            small = luma.reduce(self._factor)
            bands = [_fitted(plane, small.size) for plane in chroma] or [Image.new("L", small.size, 128)] * 2
            return Frame(Image.merge("RGB", [small, *bands]), colours)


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
