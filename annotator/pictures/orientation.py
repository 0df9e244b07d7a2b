"""EXIF's eight orientations: how stored pixels are turned and mirrored to stand upright."""

from functools import cache

from PIL import Image

UPRIGHT = 1

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def turned(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def is_sideways(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


@cache
def turn_between(applied: int, wanted: int) -> int:
    """The orientation that brings a picture which was turned by `applied` to where `wanted` would."""
    corners = Image.frombytes("L", (2, 2), bytes(range(4)))
    now, goal = turned(corners, applied), turned(corners, wanted).tobytes()
    return next(turn for turn in (UPRIGHT, *_TURNS) if turned(now, turn).tobytes() == goal)
