import pytest
from PIL import Image, ImageDraw, ImageFont

from annotator.ocr import has_text
from annotator.pictures.thumbnail import thumbnail


@pytest.mark.parametrize(
    ("text", "expected"), [("", False), ("X", False), ("Exit 12", True), ("a1\nb2\nc3", True)]
)
def test_thumbnail_has_text_if_it_has_a_legible_word_or_several_lines(text, expected):
    sign = Image.new("RGB", (320, 240), "gold")
    ImageDraw.Draw(sign).text((60, 30), text, "black", ImageFont.load_default(40), spacing=30)
    assert has_text(thumbnail(sign)) is expected
