"""Reads the text in a picture, with RapidOCR, and decides from its tags whether that is worth it."""

import re
import threading
from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from annotator.annotation import SHOWN, Tag
from annotator.words.vocabulary import built_in_vocabulary

if TYPE_CHECKING:
    from PIL.Image import Image
    from rapidocr import RapidOCR

    from annotator.arrays import Ints

PAGE_PIXELS = 1_300_000
"""At this size, 10-point print on A4 is 16 pixels high. Memory grows with it."""
SIGN_PIXELS = 200_000
"""Letters on a sign are large, and signs are in many ordinary photos, which must stay cheap."""
LEAST_SIDE = 128
MOST_LINES = 500
LEAST_SURE = 0.8
AT_ONCE = 3
"""Pictures that a process may read at the same time. A page takes about 270 MB."""


class Writing(IntEnum):
    """What a picture's tags promise, by the effort that it is worth."""

    NONE = 0
    SIGN = 1
    FIGURE = 2
    PAGE = 3
    """It surely has text, which may be too small to be seen in a thumbnail."""


_KINDS = {
    **dict.fromkeys(("sign", "billboard", "gravestone", "license plate"), Writing.SIGN),
    **dict.fromkeys(
        (
            *("chart", "diagram", "floor plan", "map", "equation", "poster", "book cover", "product label"),
            *("greeting card", "meme", "comic strip", "whiteboard", "blackboard", "sticky note"),
        ),
        Writing.FIGURE,
    ),
    **dict.fromkeys(
        (
            *(
                "screenshot",
                "document",
                "handwritten note",
                "menu",
                "ticket",
                "boarding pass",
                "business card",
            ),
            *("identity card", "passport", "invitation", "spreadsheet", "presentation slide", "newspaper"),
        ),
        Writing.PAGE,
    ),
}
_SCREENSHOT = re.compile(
    r"screen ?shot|bildschirmfoto|capture d.écran|スクリーンショット|截屏|截图", re.IGNORECASE
)

_turn = threading.BoundedSemaphore(AT_ONCE)
_loading = threading.Lock()


def expected_writing(tags: Iterable[Tag], name: str) -> Writing:
    """From a picture's tags and the name of its file."""
    if _SCREENSHOT.search(name):
        return Writing.PAGE
    return max((_writing_of(tag.word) for tag in tags if tag.score >= SHOWN), default=Writing.NONE)


def has_text(thumbnail: bytes) -> bool:
    """Whether it has a few lines, or one that is legible. That takes a twentieth of the time of reading."""
    from PIL import Image

    image = _as_opencv(Image.open(BytesIO(thumbnail)).convert("RGB"))
    with _turn:
        engine = _engine()
        from rapidocr.main import RapidOCRError

        try:
            lines, _ = engine.detect_and_crop(*engine.preprocess_img(image))
        except RapidOCRError:  # It has found none.
            return False
        if len(lines) > 2:
            return True
        read = engine.recognize_txt(lines)
    return bool(
        _legible(
            line for line, score in zip(read.txts or (), read.scores, strict=True) if score >= LEAST_SURE
        )
    )


def read_text(
    source: Path | BinaryIO, size: tuple[int, int], writing: Writing, turn: int | None = None
) -> tuple[str, ...]:
    """The lines of a picture of this size, top to bottom. Raises UnreadablePicture."""
    from annotator.pictures.decode import read_picture

    pixels = SIGN_PIXELS if writing == Writing.SIGN else PAGE_PIXELS
    side = max(1, round((pixels * min(size) / max(size)) ** 0.5))
    image = read_picture(source, side, turn).image
    scale = side / min(image.size)
    image.thumbnail((max(1, round(scale * image.width)), max(1, round(scale * image.height))))
    return _lines(image)[:MOST_LINES]


def _lines(image: "Image") -> tuple[str, ...]:
    # RapidOCR keeps a call's options in the engine, so threads can share it only if they pass none.
    with _turn:
        return _legible(getattr(_engine()(_as_opencv(image)), "txts", None) or ())


def _legible(lines: Iterable[str]) -> tuple[str, ...]:
    tidied = (" ".join(line.split()) for line in lines)
    return tuple(line for line in tidied if line.isprintable() and sum(map(str.isalnum, line)) > 1)


def _as_opencv(image: "Image") -> "Ints":
    """Blue, green, red. A strip gets a margin, without which no text is found in it."""
    import numpy as np

    margins = [(max(0, LEAST_SIDE - side) // 2,) * 2 for side in (image.height, image.width)]
    return np.pad(np.asarray(image)[..., ::-1], [*margins, (0, 0)], "edge").copy("C")


@lru_cache(maxsize=2**14)
def _writing_of(word: str) -> Writing:
    vocabulary = built_in_vocabulary()
    listed = vocabulary.find(word) or ""
    return max(_KINDS.get(kind, Writing.NONE) for kind in (listed, *vocabulary.broader(listed)))


def _engine() -> "RapidOCR":
    with _loading:
        return _loaded_engine()


@cache
def _loaded_engine() -> "RapidOCR":
    """Given the paths of the models in its wheel, it never downloads. A picture gets one core."""
    import rapidocr

    models = Path(rapidocr.__file__).with_name("models")
    longest = 8_000
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.text_score": LEAST_SURE,
            # Pictures come upright, and at the size at which they are to be read.
            "Global.use_cls": False,
            # It would enlarge a strip, and frame it until it is a quarter as high as wide: gigabytes.
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": longest,
            # Each line is padded to this width, or to its batch's longest. The defaults double a word's cost.
            "Rec.rec_img_shape": [3, 48, 160],
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )
