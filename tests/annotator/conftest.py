import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image


@pytest.fixture
def exiftool():
    """Runs the real ExifTool on a file: makes any `-Tag=value` changes, and returns what it reads."""
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed")

    def run(path, *changes):
        write = [*changes, "-overwrite_original", "-q", path, "-execute"] if changes else []
        command = ["exiftool", *write, "-json", "-validate", "-warning", "-all", path]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)[0]

    return run


@pytest.fixture
def photo(tmp_path):
    """Makes a small picture file of that name."""

    def make(name="a.jpg", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (32, 24), "teal").save(path, **options)
        return path

    return make


@pytest.fixture
def dng(tmp_path):
    """Makes a RAW file of 240 x 160 whose sensor saw red on the left and blue on the right."""

    def make(name="a.dng", orientation=1, preview=None):
        mosaic = np.zeros((160, 240), np.uint16)
        mosaic[0::2, :120:2] = mosaic[1::2, 121::2] = 40_000
        camera = [
            (271, "s", 0, "Maker"),
            (272, "s", 0, "Model"),
            (274, "H", 1, orientation),
            (50706, "B", 4, (1, 4, 0, 0)),
        ]
        pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        with tifffile.TiffWriter(tmp_path / name) as file:
            if preview:
                file.write(np.asarray(preview), subfiletype=1, subifds=1, extratags=camera, metadata=None)
            file.write(
                mosaic, photometric="cfa", extratags=pattern + ([] if preview else camera), metadata=None
            )
        return tmp_path / name

    return make
