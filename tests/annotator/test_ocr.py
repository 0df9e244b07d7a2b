from io import BytesIO

import pytest
from PIL import Image, ImageDraw, ImageFont

from annotator.ocr import Writing, has_text, read_text
from annotator.pictures.thumbnail import thumbnail


@pytest.mark.parametrize(
    ("text", "expected"), [("", False), ("X", False), ("Exit 12", True), ("a1\nb2\nc3", True)]
)
def test_thumbnail_has_text_if_it_has_a_legible_word_or_several_lines(text, expected):
    sign = Image.new("RGB", (320, 240), "gold")
    ImageDraw.Draw(sign).text((60, 30), text, "black", ImageFont.load_default(40), spacing=30)
    assert has_text(thumbnail(sign)) is expected


@pytest.mark.parametrize(("size", "lines"), [((3840, 48), ("Invoice 88213",)), ((2, 8100), ())])
def test_strip_is_read_like_any_other_screenshot(size, lines):
    strip = Image.new("RGB", size, "white")
    ImageDraw.Draw(strip).text((4, 8), "Invoice 88213", "black", ImageFont.load_default(28))
    strip.save(file := BytesIO(), "PNG")
    assert read_text(file, size, Writing.PAGE) == lines
