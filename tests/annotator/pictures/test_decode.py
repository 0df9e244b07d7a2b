import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from annotator.errors import UnreadablePicture
from annotator.pictures.decode import read_picture
from annotator.pictures.metadata import read_metadata
from annotator.pictures.opening import MAX_BYTES
from annotator.pictures.thumbnail import thumbnail
from annotator.pictures.walk import Found, walk

# The product silences these for its process, but pytest resets the filters.
pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")


def quarters(size=(96, 64)):
    """Red, green, blue and yellow quarters, so that any turn or flip shows."""
    colours = bytes([200, 0, 0, 0, 200, 0, 0, 0, 200, 200, 200, 0])
    return Image.frombytes("RGB", (2, 2), colours).resize(size, Image.Resampling.NEAREST)


def saved(image, format, **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file


def looks_like(image, expected, tolerance=12):
    small = [np.asarray(each.resize((2, 2), Image.Resampling.BOX), int) for each in (image, expected)]
    return np.abs(small[0] - small[1]).max() <= tolerance


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "AVIF", "JPEG2000", "PPM"])
def test_a_format_is_told_by_content_not_by_name(tmp_path, format):
    path = tmp_path / "picture.JPG"
    path.write_bytes(saved(quarters(), format).getvalue())
    decoded = read_picture(path, 32)
    assert (decoded.width, decoded.height, decoded.image.size, decoded.image.mode) == (
        96,
        64,
        (48, 32),
        "RGB",
    )
    assert looks_like(decoded.image, quarters())


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_upright_once(format, orientation):
    stored = quarters()
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(stored)
    decoded = read_picture(saved(quarters(), format, exif=stored.getexif().tobytes()), 32)
    assert (decoded.width, decoded.height) == upright.size
    assert looks_like(decoded.image, upright)


def test_a_picture_with_damaged_exif_is_still_seen():
    assert looks_like(read_picture(saved(quarters(), "PNG", exif=b"Exif\0\0nonsense"), 32).image, quarters())


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("size", "reduced"),
    [((1600, 1200), (67, 50)), ((99, 99), (99, 99)), ((1, 1), (1, 1)), ((20_000, 100), (10_000, 50))],
)
def test_a_picture_is_reduced_no_further_than_asked_and_never_enlarged(format, size, reduced):
    assert read_picture(saved(quarters(size), format), 50).image.size == reduced


def test_a_cmyk_jpeg_keeps_its_colours():
    assert looks_like(read_picture(saved(quarters().convert("CMYK"), "JPEG"), 32).image, quarters())


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9\0\0\0\x18ftypmp42 and a video"])
def test_a_jpeg_needs_no_end_marker_and_may_go_on_past_it(progressive, ending):
    jpeg = saved(quarters(), "JPEG", progressive=progressive).getvalue()
    assert looks_like(read_picture(BytesIO(jpeg[:-2] + ending), 32).image, quarters())


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_was_cut_short_shows_what_is_there(progressive):
    jpeg = saved(quarters((640, 480)), "JPEG", progressive=progressive).getvalue()
    image = read_picture(BytesIO(jpeg[: len(jpeg) * 2 // 3]), 60).image
    assert image.getpixel((5, 5)) == pytest.approx((200, 0, 0), abs=12)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "TIFF", "PNG", "MPO"])
def test_of_several_frames_the_first_is_taken(format):
    file = saved(quarters(), format, save_all=True, append_images=[Image.new("RGB", (96, 64))])
    assert looks_like(read_picture(file, 32).image, quarters())


def test_sixteen_bit_grey_is_scaled_not_clipped():
    png = saved(Image.fromarray(np.full((8, 8), 0x4040, np.uint16)), "PNG")
    assert read_picture(png, 4).image.getpixel((0, 0)) == (64, 64, 64)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("shape", [(64, 64), (64, 64, 3)])
def test_a_scanners_sixteen_bit_tiff_is_neither_clipped_nor_taken_for_raw(byteorder, shape):
    file = BytesIO()
    make = [(271, "s", 0, "Nikon"), (272, "s", 0, "COOLSCAN V ED")]
    tifffile.imwrite(file, np.full(shape, 0x4040, np.uint16), byteorder=byteorder, extratags=make)
    assert read_picture(file, 8).image.getpixel((0, 0)) == (64, 64, 64)


def test_a_float_tiff_is_shown_over_its_own_range():
    image = read_picture(saved(Image.fromarray(np.array([[0, 0.25, 1]], np.float32)), "TIFF"), 1).image
    assert np.asarray(image)[0, :, 0].tolist() == [0, 64, 255]


@pytest.mark.parametrize(
    ("mode", "options"),
    [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0}), ("RGB", {"transparency": (0, 0, 0)})],
)
def test_transparent_parts_are_white(mode, options):
    png = saved(Image.new(mode, (8, 8)), "PNG", **options)
    assert read_picture(png, 4).image.getpixel((0, 0)) == (255, 255, 255)


def test_a_large_picture_reduced_in_bands_has_no_seams():
    ramp = Image.linear_gradient("L").resize((2001, 2503)).convert("RGB")
    decoded = read_picture(saved(ramp.convert("RGBA"), "TIFF"), 280)
    assert decoded.image.tobytes() == ramp.reduce(7).tobytes()


def test_a_colour_profile_is_applied():
    # sRGB's profile with its red and green primaries exchanged.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")
    png = saved(Image.new("RGB", (8, 8), (200, 0, 0)), "PNG", icc_profile=profile).getvalue()
    with ThreadPoolExecutor(4) as pool:
        colours = set(pool.map(lambda _: read_picture(BytesIO(png), 4).image.getpixel((0, 0)), range(40)))
    assert list(colours) == [pytest.approx((0, 200, 0), abs=3)]


def test_a_damaged_colour_profile_is_ignored():
    assert looks_like(read_picture(saved(quarters(), "JPEG", icc_profile=b"nonsense"), 32).image, quarters())


def test_raw_without_a_preview_is_developed_and_turned(dng):
    decoded = read_picture(dng("a.jpg", orientation=6), 40)
    assert (decoded.width, decoded.height, decoded.image.size) == (160, 240, (40, 60))
    assert np.argmax(decoded.image.getpixel((20, 5))) == 0
    assert np.argmax(decoded.image.getpixel((20, 55))) == 2


def test_the_preview_of_a_raw_file_is_used_only_if_it_is_large_enough(dng):
    raw = dng(preview=quarters())
    assert looks_like(read_picture(raw, 64).image, quarters())
    assert read_picture(raw, 100).image.size == (240, 160)


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\x09IDAT"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (b"\0\0\0\x18ftypmp42" + bytes(40), "not a picture"),
        (b"FUJIFILMCCD-RAW " + bytes(200), "damaged"),
        (png_header(10, 10), "truncated"),
        (png_header(20_000, 15_001), "300 megapixels"),
        (png_header(100_000, 100_000), "300 megapixels"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadablePicture, match=cause):
        read_picture(BytesIO(content), 32)


def test_a_missing_file_and_one_past_the_size_limit_are_refused(tmp_path):
    with pytest.raises(UnreadablePicture, match="no such file"):
        read_picture(tmp_path / "a.jpg", 32)
    with (tmp_path / "a.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UnreadablePicture, match="500 MB"):
        read_picture(tmp_path / "a.jpg", 32)


def test_a_200_megapixel_jpeg_needs_little_memory_and_no_other_decoder(tmp_path):
    Image.new("L", (16_320, 12_240), 90).save(tmp_path / "a.jpg")
    script = """
import sys
from pathlib import Path
from annotator.pictures.decode import read_picture
assert read_picture(Path(sys.argv[1]), 224).width == 16_320
assert not {"numpy", "rawpy", "pi_heif"} & set(sys.modules)
status = Path("/proc/self/status")
assert not status.exists() or int(status.read_text().split("VmHWM:")[1].split()[0]) < 100_000
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.jpg"], check=True)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "GIF"])
@given(
    damage=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=4), kept=st.floats(0.5, 1.5)
)
def test_damage_gives_a_picture_or_a_refusal_and_never_stops_metadata(format, damage, kept):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "A dog"
    content = bytearray(saved(quarters((12, 8)), format, exif=exif.tobytes()).getvalue())
    for place, byte in damage:
        content[int(place * len(content))] = byte
    file = BytesIO(content[: int(kept * len(content))])
    assert read_metadata(file).keywords == ()
    with suppress(UnreadablePicture):
        assert read_picture(file, 4).image.mode == "RGB"


def test_a_thumbnail_fits_its_square_and_tells_nothing_of_the_original():
    original = saved(quarters((900, 300)), "JPEG", comment=b"secret", xmp=b"secret")
    jpeg = thumbnail(read_picture(original, 300).image, 90)
    assert Image.open(BytesIO(jpeg)).size == (90, 30)
    assert b"secret" not in jpeg
    assert Image.open(BytesIO(thumbnail(quarters((9000, 2)), 90))).size == (90, 1)
    assert Image.open(BytesIO(thumbnail(quarters((9, 2)), 90))).size == (9, 2)


def test_every_file_of_the_public_format_sets_is_seen(data):
    pictures = [entry.path for entry in walk([data / "formats"]) if isinstance(entry, Found)]
    assert len(pictures) > 200
    for path in pictures:
        assert read_picture(path, 64).image.mode == "RGB", path
        assert read_metadata(path).problems == (), path


def test_a_heic_photo_is_turned_once(data):
    decoded = read_picture(data / "formats/heif/arrow.heic", 64)
    assert (decoded.width, decoded.height) == (3024, 4032)
    assert decoded.image.height > decoded.image.width


def test_a_16_bit_tiff_whose_white_is_zero_is_white(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((8, 8), np.uint16), photometric="miniswhite")
    assert read_picture(tmp_path / "a.tif", 8).image.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("text", [b"Exif", b"application/rdf+xml"])
def test_a_heic_file_with_a_damaged_item_is_refused_and_ends_no_process(data, text):
    sound = (data / "formats/heif/L_exif_xmp_iptc.heic").read_bytes()
    with pytest.raises(UnreadablePicture, match="damaged"):
        read_picture(BytesIO(sound.replace(text, b"\xff" + text[1:], 1)), 64)


def test_an_endless_strip_is_reduced_though_it_is_narrow(tmp_path):
    Image.new("1", (8, 70_000)).save(tmp_path / "a.png")
    decoded = read_picture(tmp_path / "a.png", 64)
    assert (decoded.image.size, decoded.height) == ((2, 17_500), 70_000)
