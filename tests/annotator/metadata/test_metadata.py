import struct
import zlib
from datetime import datetime

import pytest
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin

from annotator.metadata.limits import MAX_CAPTION_LENGTH, MAX_KEYWORD_LENGTH, MAX_KEYWORDS
from annotator.metadata.reader import read_metadata
from annotator.metadata.xmp import MAX_XMP_BYTES

WORDS = ("polar bear", "2019", "St. Peter's", "båd", "Andersen, H.C.", "海辺", "AC/DC", "R&D <1>")


def packet(body="", attributes=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:d="http://purl.org/dc/elements/1.1/" {attributes}>{body}</rdf:Description>
    </rdf:RDF></x:xmpmeta>"""


def subject(word, kind="Bag"):
    return packet(f"<d:subject><rdf:{kind}><rdf:li>{word}</rdf:li></rdf:{kind}></d:subject>")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "gif", "avif", "dng"])
def test_xmp_keywords_stay_intact_in_every_format(photo, dng, exiftool, suffix):
    path = dng() if suffix == "dng" else photo(f"a.{suffix}")
    exiftool(path, *(f"-XMP:Subject={word}" for word in WORDS), "-XMP:Description=En båd")
    metadata = read_metadata(path)
    assert (metadata.keywords, metadata.captions) == (WORDS, ("En båd",))


@pytest.mark.parametrize("suffix", ["jpg", "tif", "png"])
@pytest.mark.parametrize("charset", ["UTF8", "Latin"])
def test_iptc_is_read_in_either_encoding(photo, exiftool, suffix, charset):
    path = photo(f"a.{suffix}")
    exiftool(path, "-charset", f"iptc={charset}", "-IPTC:Keywords=café", "-IPTC:Caption-Abstract=På tur")
    metadata = read_metadata(path)
    assert (metadata.keywords, metadata.captions) == (("café",), ("På tur",))


def test_a_photoshop_files_keywords_are_read(exiftool, tmp_path):
    path = tmp_path / "a.psd"
    path.write_bytes(b"8BPS" + struct.pack(">H6xHIIHH", 1, 3, 2, 2, 8, 3) + bytes(14 + 12))
    exiftool(path, "-XMP:Subject=cat", "-IPTC:Keywords=dog")
    assert set(read_metadata(path).keywords) == {"cat", "dog"}


@pytest.mark.parametrize("compressed", [False, True])
def test_xmp_is_read_from_a_pngs_older_text_chunks(tmp_path, compressed):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("XML:com.adobe.xmp", subject("båd").encode(), zip=compressed)
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png", pnginfo=chunks)
    assert read_metadata(tmp_path / "a.png").keywords == ("båd",)


def test_microsofts_keywords_are_read_as_exiftool_writes_them(photo, exiftool):
    exiftool(path := photo(), "-XMP-microsoft:LastKeywordXMP=Places/Skagen")
    assert read_metadata(path).keywords == ("Skagen",)


def test_all_sources_are_united_without_their_cut_copies(photo, exiftool, tmp_path):
    path, long = photo(), "x" + "ø" * 40
    exiftool(
        path,
        *(
            "-m",
            "-charset",
            "iptc=UTF8",
            f"-XMP:Subject={long}",
            f"-IPTC:Keywords={long}",
            "-IPTC:Keywords=iptc",
        ),
        *("-XPKeywords=windows;犬", "-XMP:Description=A dog on a beach", "-EXIF:ImageDescription=A dog on a"),
    )
    (tmp_path / "a.xmp").write_text(subject("ba\u030ad", "Seq"), encoding="utf-16")
    metadata = read_metadata(path, [tmp_path / "a.xmp"])
    assert set(metadata.keywords) == {"båd", long, "iptc", "windows", "犬"}
    assert metadata.captions == ("A dog on a beach",)


def test_hierarchies_give_keywords_and_their_ancestors(photo, exiftool):
    path = photo()
    exiftool(
        path,
        *(
            "-HierarchicalSubject=Places|Bosnia/Herzegovina|Mostar",
            "-TagsList=Places/Bosnia/Herzegovina/Mostar",
        ),
        *("-TagsList=Music/AC/DC", "-Subject=AC/DC"),
    )
    metadata = read_metadata(path)
    assert set(metadata.keywords) == {"Mostar", "AC/DC"}
    assert set(metadata.ancestors) == {"Places", "Bosnia/Herzegovina", "Music"}


def test_the_models_tags_are_not_promoted_when_another_program_copies_them_into_the_file(photo, exiftool):
    path = photo()
    flat = [
        f"-{field}={word}" for field in ("Subject", "IPTC:Keywords") for word in ("themetag", "dog", "Rex")
    ]
    exiftool(path, "-HierarchicalSubject=themetag|dog", *flat)
    metadata = read_metadata(path)
    assert (metadata.keywords, metadata.ancestors) == (("Rex",), ())


@pytest.mark.parametrize("field", ["XMP:Subject", "IPTC:Keywords"])
def test_keywords_too_many_for_one_jpeg_segment_are_read(photo, exiftool, field):
    path, words = photo(), [f"keyword {number:055}" for number in range(1000)]
    exiftool(path, *(f"-{field}={word}" for word in words))
    assert list(read_metadata(path).keywords) == words


def test_png_keywords_are_found_after_the_pixels(photo):
    path = photo("a.png")
    chunk = b"iTXtXML:com.adobe.xmp\0\0\0\0\0" + subject("dog").encode()
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    png = path.read_bytes()
    path.write_bytes(png[:-12] + chunk + png[-12:])
    assert read_metadata(path).keywords == ("dog",)


def test_a_png_may_hold_megabytes_of_compressed_xmp(photo):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", subject("dog") + " " * 3_000_000, zip=True)
    assert read_metadata(photo("a.png", pnginfo=chunks)).keywords == ("dog",)


@pytest.mark.parametrize(
    ("description", "is_caption"),
    [
        ("OLYMPUS DIGITAL CAMERA   ", False),
        ("SONY DSC", False),
        ("<Digimax i50 MP3, Samsung #1 MP3>", False),
        ("DCIM\\100GOPRO\\GOPR0042.JPG", False),
        ("IMG_0042", False),
        ("oznorWO", False),
        ("Acme Snap 3", False),
        ("      ", False),
        ("A man with a digital camera", True),
        ("My Acme Snap 3 on a shelf", True),
        ("dog", True),
    ],
)
def test_a_cameras_boilerplate_is_not_a_caption(photo, description, is_caption):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "ACME", "Snap 3"
    exif[ExifTags.Base.ImageDescription] = description
    assert read_metadata(photo(exif=exif)).captions == ((description,) if is_caption else ())


@pytest.mark.parametrize(
    ("in_camera", "in_sidecar", "taken"),
    [
        ("2024:06:01 12:30:05", "", datetime(2024, 6, 1, 12, 30, 5)),
        ("2024:06:01 12:30:05", "1953-07", datetime(1953, 7, 1)),
        ("0000:00:00 00:00:00", "2020-01-02T03:04+02:00", datetime(2020, 1, 2, 3, 4)),
        ("0000:00:00 00:00:00", "soon", None),
    ],
)
def test_a_date_in_the_sidecar_corrects_the_cameras(photo, tmp_path, in_camera, in_sidecar, taken):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = in_camera
    attributes = f'xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:DateCreated="{in_sidecar}"'
    (tmp_path / "a.xmp").write_text(packet(attributes=attributes))
    assert read_metadata(photo(exif=exif), [tmp_path / "a.xmp"]).taken == taken


@pytest.mark.parametrize(
    "content", [subject("dog")[:-30], "<html/>", '<!DOCTYPE x [<!ENTITY e "dog">]>' + subject("&e;")]
)
def test_a_damaged_sidecar_is_reported_and_the_other_keywords_are_kept(photo, tmp_path, content):
    (tmp_path / "a.xmp").write_text(content)
    metadata = read_metadata(photo(xmp=subject("cat").encode() + b"\0\0"), [tmp_path / "a.xmp"])
    assert metadata.keywords == ("cat",)
    assert ["a.xmp" in problem for problem in metadata.problems] == [True]


def test_a_raw_file_in_a_makers_own_layout_gives_its_date_and_keywords(dng, exiftool):
    path = dng()
    exiftool(path, "-DateTimeOriginal=2019:05:04 03:02:01", "-ModifyDate=2024:01:01 00:00:00", "-Subject=dog")
    path.write_bytes(b"IIRO" + path.read_bytes()[4:])
    metadata = read_metadata(path)
    assert (metadata.taken, metadata.keywords) == (datetime(2019, 5, 4, 3, 2, 1), ("dog",))


def test_real_programs_keywords_are_read(data):
    square = read_metadata(data / "formats/cameras/BlueSquare.jpg")
    assert square.keywords == ("XMP", "Blue Square", "test file", "Photoshop", ".jpg")
    assert read_metadata(data / "formats/metadata/ExifTool.tif").keywords == ("exiftool", "test", "picture")
    assert read_metadata(data / "formats/cameras/IMG_5195.HEIC").taken == datetime(2021, 4, 11, 15, 47, 53)


@pytest.mark.parametrize("path", ["themetag|dog", "themetag/dog", "themetag.dog"])
def test_a_branch_of_the_model_that_was_flattened_is_still_a_mark(photo, path):
    assert read_metadata(photo(xmp=subject(items(path, "dog", "Rex")).encode())).keywords == ("Rex",)


def items(*words):
    return "</rdf:li><rdf:li>".join(words)


def padded(size):
    return subject("dog").replace(
        "<d:subject>", f"<d:mask>{'a' * (size - len(subject('dog')) - 17)}</d:mask><d:subject>"
    )


@pytest.mark.parametrize(
    ("sidecar", "limit", "named"),
    [
        (lambda n: subject(items(*map(str, range(n)))), MAX_KEYWORDS, "5,000 keywords"),
        (lambda n: subject("a" * n), MAX_KEYWORD_LENGTH, "1,000 characters"),
        (lambda n: packet(attributes=f'd:description="{"a" * n}"'), MAX_CAPTION_LENGTH, "100,000 characters"),
        (padded, MAX_XMP_BYTES, "50 MB"),
    ],
)
def test_a_sidecar_is_read_up_to_each_limit_and_reported_past_it(photo, tmp_path, sidecar, limit, named):
    (path := tmp_path / "a.xmp").write_text(sidecar(limit))
    metadata = read_metadata(photo(), [path])
    assert (metadata.keywords or metadata.captions) and not metadata.problems
    path.write_text(sidecar(limit + 1))
    metadata = read_metadata(photo(xmp=subject("cat").encode()), [path])
    assert (metadata.keywords, metadata.captions) == (("cat",), ())
    assert [named in problem for problem in metadata.problems] == [True]


def iptc_keywords(*words):
    return b"".join(struct.pack(">BBBH", 0x1C, 2, 25, len(word)) + word.encode() for word in words)


@pytest.mark.parametrize(
    ("block", "keywords", "problem"),
    [
        (iptc_keywords("dog", "catalogue")[:-6], ("dog",), ""),
        (iptc_keywords(*map(str, range(MAX_KEYWORDS + 1))), (), "5,000 keywords"),
        (iptc_keywords("dog").ljust(5_000_000, b"\0"), ("dog",), ""),
        (iptc_keywords("dog").ljust(5_000_001, b"\0"), (), "5 MB"),
    ],
    ids=["cut short", "too many", "large", "too large"],
)
def test_iptc_gives_whole_keywords_within_the_limits(photo, block, keywords, problem):
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[TiffImagePlugin.IPTC_NAA_CHUNK] = block
    metadata = read_metadata(photo("a.tif", tiffinfo=tags))
    assert metadata.keywords == keywords
    assert [problem in each for each in metadata.problems] == [True] * bool(problem)


def test_the_default_language_is_the_caption_wherever_it_stands_and_comments_are_not_text(photo):
    texts = '<rdf:li xml:lang="da">En hund</rdf:li><rdf:li xml:lang="x-default">A <!-- big -->dog</rdf:li>'
    xmp = packet(f"<d:description><rdf:Alt>{texts}</rdf:Alt></d:description>")
    assert read_metadata(photo(xmp=xmp.encode())).captions == ("A dog",)


def test_extended_xmp_that_an_editor_left_behind_is_ignored(photo):
    stale = b"http://ns.adobe.com/xmp/extension/\0" + b"A" * 32 + bytes(8) + subject("removed").encode()
    segment = b"\xff\xe1" + struct.pack(">H", len(stale) + 2) + stale
    assert read_metadata(photo(xmp=subject("dog").encode(), extra=segment)).keywords == ("dog",)


def test_one_damaged_block_of_a_png_does_not_hide_the_others(photo):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Raw profile type iptc", "\niptc\n 3\nnot hexadecimal")
    chunks.add_text("exif", "not EXIF", zip=True)
    chunks.add_itxt("XML:com.adobe.xmp", subject("dog"))
    assert read_metadata(photo("a.png", pnginfo=chunks)).keywords == ("dog",)


def test_entities_that_multiply_are_never_expanded(photo):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    xmp = f'<!DOCTYPE x [<!ENTITY e0 "dog">{entities}]>' + packet(attributes='d:subject="&e12;"')
    metadata = read_metadata(photo(xmp=xmp.encode()))
    assert (metadata.keywords, len(metadata.problems)) == ((), 1)
