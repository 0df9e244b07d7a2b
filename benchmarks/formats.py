"""Times `add` and the web app's preview for each common format, and the usual recipe on HEIC.

python -m benchmarks.formats                       # every format
python -m benchmarks.formats heic heif --count 100
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from annotator.pictures.decode import read_picture
from annotator.pictures.thumbnail import thumbnail
from benchmarks.datasets import data_folder, heading, row
from benchmarks.ingest import add, mosaics, recipe
from indexer.library.search import PREVIEW_SIDE

ENCODER_SIDE = 224
RUNS = 3
WITH_RECIPE = ("heic", "heif")


def saved(image: Image.Image, format: str, **options: object) -> bytes:
    image.save(file := BytesIO(), format, **options)
    return file.getvalue()


def heic(photo: Image.Image, thumbnails: list[int]) -> bytes:
    """In tiles, as phones write it. The encoder is GPL, so no extra has it: `pip install pillow-heif`."""
    import pillow_heif

    options = {"quality": 50, "tile_size": 512, "enc_params": {"preset": "ultrafast"}}
    heif = pillow_heif.from_pillow(photo)
    heif.info["thumbnails"] = thumbnails
    heif.save(file := BytesIO(), **options)
    return file.getvalue()


def screenshot(photo: Image.Image) -> bytes:
    screen = Image.new("RGBA", (1170, 2532), "white")
    screen.paste(photo.crop((0, 0, 1170, 1200)), (0, 400))
    return saved(screen, "PNG")


def four_times(photo: Image.Image) -> bytes:
    return saved(Image.fromarray(np.tile(photo, (2, 2, 1))), "JPEG", quality=90)


def deep_tiff(photo: Image.Image) -> bytes:
    tifffile.imwrite(file := BytesIO(), np.asarray(photo, np.uint16) * 257)
    return file.getvalue()


def dng(photo: Image.Image) -> bytes:
    """A mosaic with a full-size JPEG preview, as cameras write."""
    pixels = np.asarray(photo)
    camera = [(271, "s", 0, "Maker"), (272, "s", 0, "Model"), (50706, "B", 4, (1, 4, 0, 0))]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(file := BytesIO()) as tiff:
        whole = {"rowsperstrip": photo.height, "metadata": None}
        tiff.write(pixels, subfiletype=1, subifds=1, extratags=camera, compression="jpeg", **whole)
        tiff.write(pixels[..., 1].astype(np.uint16) * 257, photometric="cfa", extratags=pattern, **whole)
    return file.getvalue()


SAMPLES: dict[str, Callable[[Image.Image], bytes]] = {
    "heic": lambda photo: heic(photo, thumbnails=[320]),
    "heif": lambda photo: heic(photo, thumbnails=[]),
    "jpg": lambda photo: saved(photo, "JPEG", quality=90),
    "progressive.jpg": lambda photo: saved(photo, "JPEG", quality=90, progressive=True),
    "48mp.jpg": four_times,
    "screenshot.png": screenshot,
    "webp": lambda photo: saved(photo, "WEBP", quality=80, method=0),
    "avif": lambda photo: saved(photo, "AVIF", quality=60, speed=10),
    "jxl": lambda photo: bytes(imagecodecs.jpegxl_encode(np.asarray(photo), distance=1, effort=3)),
    "lzw.tif": lambda photo: saved(photo, "TIFF", compression="tiff_lzw"),
    "16bit.tif": deep_tiff,
    "dng": dng,
}


def cpu_ms(path: Path, side: int, fit: int) -> int:
    def once() -> float:
        start = time.process_time()
        thumbnail(read_picture(path, side).image, fit)
        return time.process_time() - start

    return round(1000 * min(once() for _ in range(RUNS)))


def measure(name: str, content: bytes, count: int, scratch: Path) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        folder = Path(temporary)
        for number in range(count):
            # An empty box at the end makes each copy a picture of its own, and no decoder minds it.
            (folder / f"{number}.{name}").write_bytes(content + b"\0\0\0\x0cfree" + number.to_bytes(4))
        picture = read_picture(first := folder / f"0.{name}", ENCODER_SIDE)
        shorter, longer = sorted((picture.width, picture.height))
        decoding = (
            cpu_ms(first, ENCODER_SIDE, 384),
            cpu_ms(first, PREVIEW_SIDE * shorter // longer, PREVIEW_SIDE),
        )
        ours = add(folder, scratch).cpu_seconds
        usual = recipe(folder, scratch).cpu_seconds if name in WITH_RECIPE else None
    against = (f"{usual:.1f}", f"{usual / ours:.1f}") if usual else ("", "")
    row(name, f"{len(content) / 1e6:.1f}", *decoding, count, f"{ours:.1f}", *against)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=" ".join(SAMPLES))
    parser.add_argument("--count", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        warm = mosaics(data_folder(), 1, scratch / "warm")
        add(warm, scratch, offline=False)
        recipe(warm, scratch, offline=False)
        photo = Image.open(warm / "0.jpg").convert("RGB")
        heading(
            "Format",
            "MB",
            "Decoding, ms",
            "Preview, ms",
            "Pictures",
            "`add`, s",
            "Recipe, s",
            "Times as fast",
        )
        for name in options.formats or SAMPLES:
            measure(name, SAMPLES[name](photo), options.count, scratch)


if __name__ == "__main__":
    main()
