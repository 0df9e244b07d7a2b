import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from annotator.errors import UnreadablePicture
from annotator.metadata.reader import read_metadata
from annotator.pictures.decode import read_picture
from annotator.pictures.opening import MAX_BYTES
from annotator.pictures.progressive import coarse_scans
from annotator.pictures.thumbnail import thumbnail
from annotator.pictures.walk import Found, walk
from tests.indexer import tiny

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


def test_a_progressive_jpegs_coarse_scans_give_the_same_small_picture():
    noise = Image.effect_noise((160, 120), 80).resize((640, 480)).convert("RGB")
    picture = Image.blend(quarters((640, 480)), noise, 0.5)
    progressive, baseline = (saved(picture, "JPEG", progressive=each) for each in (True, False))
    assert len(coarse_scans(progressive.getvalue())) < 0.7 * len(progressive.getvalue())
    ours, whole = (np.asarray(read_picture(file, 60).image, int) for file in (progressive, baseline))
    assert ours.shape == (60, 80, 3)
    assert np.abs(ours - whole).mean() < 2


def test_a_transparent_webp_is_white_behind():
    assert read_picture(saved(Image.new("RGBA", (8, 8)), "WEBP"), 4).image.getpixel((0, 0)) == (255, 255, 255)


def with_code_points(format, grey, transfer):
    """A grey picture that says that it has BT.2020's primaries and this transfer function."""
    picture, points = Image.new("RGB", (16, 16), (grey,) * 3), bytes([9, transfer, 0, 1])
    if format == "PNG":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", points)
        return saved(picture, format, pnginfo=chunks)
    if format == "JPEG":
        return saved(picture, format, icc_profile=bytes(132) + b"cicp\0\0\0\0" + points)
    before, _, after = saved(picture, format, quality=100).getvalue().partition(b"nclx")
    return BytesIO(before + b"nclx" + struct.pack(">HH", 9, transfer) + after[4:])


@pytest.mark.parametrize("format", ["AVIF", "PNG", "JPEG"])
# The signal levels of ITU-R BT.2408: an 18% grey card, and diffuse white.
@pytest.mark.parametrize(
    ("transfer", "card", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)], ids=["PQ", "HLG"]
)
def test_hdr_has_its_black_its_grey_and_a_bright_white(format, transfer, card, white):
    files = (with_code_points(format, round(255 * level), transfer) for level in (0, card, white, 1))
    shown = [read_picture(file, 8).image.getpixel((0, 0))[1] for file in files]
    assert shown[0] == 0 and 90 < shown[1] < 120 and 220 < shown[2] < shown[3]


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize(
    ("kind", "bits", "white"), [("u1", 8, 255), ("u2", 10, 1023), ("u2", 16, 65535), ("f4", 32, 1)]
)
def test_jpeg_xl_of_any_depth_is_read(container, kind, bits, white):
    samples = (np.asarray(quarters((100, 60))) / 255 * white).astype(kind)
    file = BytesIO(
        imagecodecs.jpegxl_encode(samples, bitspersample=bits, usecontainer=container, lossless=True)
    )
    decoded = read_picture(file, 30)
    assert (decoded.width, decoded.height) == (100, 60)
    assert looks_like(decoded.image, quarters())


def test_jpeg_xl_made_from_a_jpeg_is_upright_and_keeps_its_compressed_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.ImageDescription] = 6, "A dog"
    jpeg = saved(quarters(), "JPEG", exif=exif, xmp=tiny.xmp(["Rex"])).getvalue()
    file = BytesIO(imagecodecs.jpegxl_encode_jpeg(jpeg))
    decoded, metadata = read_picture(file, 32), read_metadata(file)
    assert (decoded.width, decoded.height) == (64, 96)
    assert looks_like(decoded.image, quarters().rotate(-90, expand=True))
    assert (metadata.keywords, metadata.captions) == (("Rex",), ("A dog",))


def test_jpeg_xl_past_the_limit_is_refused_by_its_header():
    side = 3 | 19_999 << 2  # The longest of the four ways to write a number.
    header = side << 1 | 1 << 33 | 1 << 36
    with pytest.raises(UnreadablePicture, match="20000 x 20000"):
        read_picture(BytesIO(b"\xff\x0a" + header.to_bytes(8, "little")), 32)


def deep_psd(picture, bits=16, packed=False):
    planes = (np.asarray(picture, np.uint16) * 257).astype(">u2").transpose(2, 0, 1)
    rows = [row.tobytes() for plane in planes for row in plane]
    if packed:
        rows = list(map(imagecodecs.packbits_encode, rows))
        rows.insert(0, struct.pack(f">{len(rows)}H", *map(len, rows)))
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, 3, picture.height, picture.width, bits, 3)
    return BytesIO(header + bytes(12) + struct.pack(">H", packed) + b"".join(rows))


@pytest.mark.parametrize("packed", [False, True])
def test_a_psd_of_16_bits_is_read(packed):
    assert read_picture(deep_psd(quarters(), packed=packed), 64).image.tobytes() == quarters().tobytes()


def test_a_format_that_is_not_read_is_named(tmp_path):
    with pytest.raises(UnreadablePicture, match="PSD of 32 bits"):
        read_picture(deep_psd(quarters(), bits=32), 64)
    (tmp_path / "a.svg").write_text("<svg/>")
    with pytest.raises(UnreadablePicture, match="SVG files are not read"):
        read_picture(tmp_path / "a.svg", 64)
    with pytest.raises(UnreadablePicture, match=r"camera that is not known \([a-z]+[^']+\)"):
        read_picture(BytesIO(b"FUJIFILMCCD-RAW " + bytes(200)), 64)
