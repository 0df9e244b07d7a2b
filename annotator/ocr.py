"""Reads the text in a picture, with RapidOCR, and decides from its tags whether that is worth it."""

import re
import threading
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from annotator.annotation import SHOWN, Tag
from annotator.words.vocabulary import built_in_vocabulary

if TYPE_CHECKING:
    from rapidocr import RapidOCR

PAGE_PIXELS = 1_300_000
"""A page is read at this size, at which 10-point print on A4 is 16 pixels high. Memory grows with it."""
SIGN_PIXELS = 200_000
"""Letters on a sign are large, and signs are in many ordinary photos, which must stay cheap."""
MOST_LINES = 500
LEAST_SURE = 0.8

_PAGES = {
    *("screenshot", "document", "handwritten note", "menu", "ticket", "boarding pass", "business card"),
    *("identity card", "passport", "greeting card", "invitation", "poster", "book cover", "product label"),
    *("chart", "diagram", "spreadsheet", "presentation slide", "equation", "meme", "comic strip"),
    *("floor plan", "map", "whiteboard", "blackboard", "newspaper", "sticky note"),
}
_SIGNS = {"sign", "billboard", "gravestone", "license plate"}
_SCREENSHOT = re.compile(
    r"screen ?shot|bildschirmfoto|capture d.écran|スクリーンショット|截屏|截图", re.IGNORECASE
)

_loading = threading.Lock()


def pixels_worth_reading(tags: Iterable[Tag], name: str) -> int:
    """The size at which to read a picture with these tags and this file name, or 0."""
    if _SCREENSHOT.search(name):
        return PAGE_PIXELS
    return max((_pixels_for(tag.word) for tag in tags if tag.score >= SHOWN), default=0)


def read_text(
    source: Path | BinaryIO, size: tuple[int, int], pixels: int, turn: int | None = None
) -> tuple[str, ...]:
    """The lines of a picture of this size, read from about so many pixels. Raises UnreadablePicture."""
    import numpy as np

    from annotator.pictures.decode import read_picture

    side = max(1, round((pixels * min(size) / max(size)) ** 0.5))
    image = read_picture(source, side, turn).image
    scale = side / min(image.size)
    image.thumbnail((max(1, round(scale * image.width)), max(1, round(scale * image.height))))
    with _loading:
        engine = _engine()
    # RapidOCR takes an array as OpenCV has it: blue, green, red.
    found = engine(np.ascontiguousarray(np.asarray(image)[..., ::-1]))
    lines = (" ".join(line.split()) for line in getattr(found, "txts", None) or ())
    return tuple(line for line in lines if line.isprintable() and sum(map(str.isalnum, line)) > 1)[
        :MOST_LINES
    ]


@lru_cache(maxsize=2**14)
def _pixels_for(word: str) -> int:
    vocabulary = built_in_vocabulary()
    listed = vocabulary.find(word)
    kinds = {listed, *vocabulary.broader(listed)} if listed else set()
    return PAGE_PIXELS if kinds & _PAGES else SIGN_PIXELS if kinds & _SIGNS else 0


@cache
def _engine() -> "RapidOCR":
    """Its models are in its wheel. One thread, like every job that nobody waits for."""
    from rapidocr import RapidOCR

    longest = 8_000
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.text_score": LEAST_SURE,
            # Pictures come upright, and at the size at which they are to be read.
            "Global.use_cls": False,
            "Global.max_side_len": longest,
            "Det.limit_type": "max",
            "Det.limit_side_len": longest,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )
