"""A HEIC photo at a fraction of its size: from its thumbnail if that will do, or else tile by tile."""

import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from math import ceil

from PIL import Image, ImageChops, ImageFilter, ImageStat

from annotator.pictures.heif import Container, Item
from annotator.pictures.hevc import Decoder, Frame
from annotator.pictures.opening import check_pixels
from annotator.pictures.video_colour import Colours

_TURNS = (None, Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270)
_MIRRORS = (Image.Transpose.FLIP_TOP_BOTTOM, Image.Transpose.FLIP_LEFT_RIGHT)
_ALPHA = (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
_FACTORS = (16, 8, 4, 2, 1)
_UNSMOOTHED_FROM = 4
"""Reduced this much, the edges of the codec's blocks no longer show."""
_THREADS = 4
_SHARPER = ImageFilter.Kernel((3, 3), (-1, -2, -1, -2, 36, -2, -1, -2, -1))
"""An iPhone's thumbnail is soft, unlike libheif's. This unsharp mask gives its edges the photo's contrast."""
_SAMPLE_SIDE = 8
_SAME_PIXELS = 10
"""The mean difference, of 255, up to which a tile and its part of the thumbnail show the same."""


def reduced_heic(container: Container, side: int) -> Image.Image:
    """The primary picture, upright, with a shorter side of at least `side`, in its own colour space.

    Raises ValueError or LookupError for all but plain photos, and for damage.
    """
    if any(item.get(b"auxC")[4:].startswith(_ALPHA) for item in container.attached(b"auxl")):
        raise ValueError("the picture is transparent")
    picture = _Coded(container, container.primary)
    for item in sorted(container.attached(b"thmb"), key=lambda item: item.size):
        if item.kind in (b"hvc1", b"grid") and min(item.size) >= side:
            thumbnail = _Coded(container, item)
            if thumbnail.is_framed_like(picture):
                image = thumbnail.decode(side)
                if picture.is_shown_by(image):
                    is_apples = b"appl" in item.get(b"colr", b"prof")
                    return thumbnail.upright(image.filter(_SHARPER) if is_apples else image)
    return picture.upright(picture.decode(side))


class _Coded:
    """An HEVC picture as a grid of tiles, which may be only one."""

    def __init__(self, container: Container, item: Item) -> None:
        self._container, self._item = container, item
        self._tiles, self._columns, rows = [item], 1, 1
        if item.kind == b"grid":
            rows, self._columns = (count + 1 for count in container.content(item)[2:4])
            self._tiles = [container.items[number] for number in item.references[b"dimg"]]
        check_pixels(*item.size)
        check_pixels(*self._tiles[0].size)
        self._tile_size = width, height = self._tiles[0].size
        is_whole = len(self._tiles) == rows * self._columns and (
            (self._columns - 1) * width < item.size[0] <= self._columns * width
            and (rows - 1) * height < item.size[1] <= rows * height
        )
        if not is_whole or any((tile.kind, tile.size) != (b"hvc1", (width, height)) for tile in self._tiles):
            raise ValueError("not a plain grid of HEVC tiles")

    def decode(self, side: int) -> Image.Image:
        """As it is coded: not yet cropped or turned."""
        width, height = self._tile_size
        shorter = min(self._framing()[0])
        fitting = (f for f in _FACTORS if len(self._tiles) == 1 or width % f == height % f == 0)
        factor = next((f for f in fitting if shorter // f >= side), 1)
        contents = list(map(self._container.content, self._tiles))
        rows = [range(at, at + self._columns) for at in range(0, len(self._tiles), self._columns)]

        def decode_row(row: range) -> list[Frame]:
            with closing(Decoder(factor, smoothed=factor < _UNSMOOTHED_FROM)) as decoder:
                return [
                    decoder.decode(self._tiles[n].get(b"hvcC"), contents[n], (width, height)) for n in row
                ]

        planes = Image.new("RGB", (ceil(self._item.size[0] / factor), ceil(self._item.size[1] / factor)))
        with ThreadPoolExecutor(_THREADS) as pool:
            for down, frames in enumerate((pool.map if len(rows) > 1 else map)(decode_row, rows)):
                for across, frame in enumerate(frames):
                    planes.paste(frame.planes, (across * width // factor, down * height // factor))
        return self._in_rgb(planes, frames[0].colours)

    def upright(self, image: Image.Image) -> Image.Image:
        width, height = self._item.size
        for kind, body in self._item.properties:
            if kind == b"clap":
                box = _aperture(body, width, height)
                scale = image.width / width
                left, top, right, bottom = (round(edge * scale) for edge in box)
                image, width, height = (
                    image.crop((left, top, right, bottom)),
                    box[2] - box[0],
                    box[3] - box[1],
                )
            elif kind == b"imir":
                image = image.transpose(_MIRRORS[body[0] & 1])
            elif kind == b"irot" and (turn := _TURNS[body[0] & 3]):
                image = image.transpose(turn)
                width, height = (height, width) if body[0] & 1 else (width, height)
        return image

    def is_framed_like(self, picture: "_Coded") -> bool:
        """A program that turns or crops a photo without coding it again may leave its thumbnail as it was."""
        ((width, height), turns), (whole, whole_turns) = self._framing(), picture._framing()
        is_cropped = whole[0] * whole[1] < 0.98 * picture._item.size[0] * picture._item.size[1]
        same_shape = abs(width * whole[1] / whole[0] - height) <= 2
        return turns == whole_turns and same_shape and not is_cropped

    def is_shown_by(self, thumbnail: Image.Image) -> bool:
        """Compares the tile in the middle. With no tiles, a look would cost as much as the whole."""
        (width, height), whole = self._tile_size, self._item.size
        if len(self._tiles) == 1:
            return True
        across, down = (whole[0] - 1) // 2 // width, (whole[1] - 1) // 2 // height
        tile = self._tiles[down * self._columns + across]
        with closing(Decoder(_UNSMOOTHED_FROM, smoothed=False)) as decoder:
            frame = decoder.decode(tile.get(b"hvcC"), self._container.content(tile), (width, height))
        scale = min(thumbnail.width / whole[0], thumbnail.height / whole[1])
        left, top = across * width * scale, down * height * scale
        part = (
            left,
            top,
            min(left + width * scale, thumbnail.width),
            min(top + height * scale, thumbnail.height),
        )
        sample = (_SAMPLE_SIDE, _SAMPLE_SIDE)
        ours = self._in_rgb(frame.planes.resize(sample, Image.Resampling.BOX), frame.colours)
        difference = ImageChops.difference(ours, thumbnail.resize(sample, Image.Resampling.BOX, part))
        return max(ImageStat.Stat(difference).mean) <= _SAME_PIXELS

    def _framing(self) -> tuple[tuple[int, int], list[tuple[bytes, bytes]]]:
        """Its size once it is cropped, and its turns and mirrorings."""
        turns = [each for each in self._item.properties if each[0] in (b"irot", b"imir")]
        box = (
            _aperture(clap, *self._item.size)
            if (clap := self._item.get(b"clap"))
            else (0, 0, *self._item.size)
        )
        return (box[2] - box[0], box[3] - box[1]), [turn for turn in turns if turn != (b"irot", b"\0")]

    def _in_rgb(self, planes: Image.Image, in_stream: Colours) -> Image.Image:
        stated = (Colours.of_nclx(item.get(b"colr", b"nclx")) for item in (self._tiles[0], self._item))
        colours = next(filter(None, stated), in_stream)
        image = colours.to_rgb(planes)
        image.info["colours"] = colours
        return image


def _aperture(clap: bytes, width: int, height: int) -> tuple[int, int, int, int]:
    """The property holds four fractions: a width, a height, and how far the middle is moved."""
    numbers = struct.unpack(">IIIIiIiI", clap[:32].ljust(32, b"\0"))
    if not all(numbers[1::2]):
        raise ValueError("the crop is damaged")
    across, down, right, below = (a / b for a, b in zip(numbers[::2], numbers[1::2], strict=True))
    left, top = round((width - across) / 2 + right), round((height - down) / 2 + below)
    box = (left, top, left + round(across), top + round(down))
    if not (0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height):
        raise ValueError("the crop is outside the picture")
    return box
