"""The small JPEG that stands for a picture in lists."""

from io import BytesIO

from PIL import Image

THUMBNAIL_SIDE = 384
_QUALITY = 80


def thumbnail(image: Image.Image, side: int = THUMBNAIL_SIDE) -> bytes:
    """A JPEG of a decoded picture that fits `side` x `side`. It is not enlarged, and has no metadata."""
    scale = side / max(image.size)
    if scale < 1:
        size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        # Hamming costs as little as bilinear, and shrinks as sharply as bicubic.
        image = image.resize(size, Image.Resampling.HAMMING, reducing_gap=2)
    jpeg = BytesIO()
    image.save(jpeg, "JPEG", quality=_QUALITY, comment=b"")
    return jpeg.getvalue()
