"""What other programs leave in pictures and beside them."""

import json
import struct
from datetime import datetime
from io import BytesIO

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from annotator.metadata.reader import read_metadata
from annotator.pictures.packages import package_of
from annotator.pictures.walk import Found, walk
from tests.annotator.metadata.test_metadata import iptc_keywords, packet
from tests.annotator.pictures.test_walk import names, touch

FIELDS = {
    "flat": "d:subject",
    "lightroom": 'l:hierarchicalSubject xmlns:l="http://ns.adobe.com/lightroom/1.0/"',
    "digikam": 'k:TagsList xmlns:k="http://www.digikam.org/ns/1.0/"',
}


def xmp(**fields):
    def field(tag, words):
        return (
            f"<{tag}><rdf:Bag>{''.join(f'<rdf:li>{w}</rdf:li>' for w in words)}</rdf:Bag></{tag.split()[0]}>"
        )

    return packet("".join(field(FIELDS[name], words) for name, words in fields.items())).encode()


def found_in(folder):
    return {e.path.name: read_metadata(e.path, e.sidecars) for e in walk([folder]) if isinstance(e, Found)}


def test_names_titles_and_places_are_text_and_no_keywords(photo, exiftool):
    exiftool(
        path := photo(),
        "-RegionInfo={RegionList=[{Name=Ines,Type=Face},{Name=centre,Type=Focus},{Name=Unknown,Type=Face}]}",
        *("-RegionPersonDisplayName=Bram", "-PersonInImage=Cora", "-XMP:Title=Midsummer"),
        *("-IPTC:Headline=Flood", "-IPTC:ObjectName=a", "-XMP:City=Aalborg", "-IPTC:City=Aalborg"),
        *("-IPTC:Country-PrimaryLocationName=Denmark", "-LocationShownCity=Skagen"),
    )
    metadata = read_metadata(path)
    assert (metadata.people, metadata.titles) == (("Ines", "Bram", "Cora"), ("Midsummer", "Flood"))
    assert (metadata.places, metadata.keywords) == (("Aalborg", "Skagen", "Denmark"), ())


def camera_exif():
    exif = Image.Exif()
    exif.update({Base.Make: "Acme", Base.Model: "Snap", Base.Orientation: 6})
    shot = {Base.DateTimeOriginal: "2019:06:15 12:30:05"}
    gps = {
        GPS.GPSLatitude: (33, 30, 0),
        GPS.GPSLatitudeRef: "S",
        GPS.GPSLongitude: (70, 45, 0),
        GPS.GPSLongitudeRef: "W",
    }
    return exif, shot, gps


def as_tiff(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes().removeprefix(b"Exif\0\0")


@pytest.mark.parametrize("layout", ["ORF", "RAF", "CR3"])
def test_a_raw_file_of_any_layout_gives_its_camera_and_position(layout):
    exif, shot, gps = camera_exif()
    whole = as_tiff({**exif, IFD.Exif: shot, IFD.GPSInfo: gps})
    boxes = zip((b"CMT1", b"CMT2", b"CMT4"), map(as_tiff, (exif, shot, gps)), strict=True)
    content = {
        "ORF": b"MMOR" + whole[4:],
        "RAF": b"FUJIFILMCCD-RAW " + bytes(100) + b"Exif\0\0" + whole,
        "CR3": b"\0\0\0\x0cftypcrx "
        + b"".join(struct.pack(">I", len(b) + 8) + kind + b for kind, b in boxes),
    }[layout]
    metadata = read_metadata(BytesIO(content))
    assert (metadata.camera, metadata.position) == ("Acme Snap", (-33.5, -70.75))
    assert metadata.shot == datetime(2019, 6, 15, 12, 30, 5)


@pytest.mark.parametrize(
    ("fields", "keywords"),
    [
        (
            {
                "flat": ["darktable", "format", "arw", "changed", "heron"],
                "lightroom": ["darktable|format|arw", "darktable|changed", "heron"],
            },
            ("heron",),
        ),
        ({"flat": ["darktable", "format", "jpg", "exported", "heron"]}, ("heron",)),
        (
            {"flat": ["darktable", "format"], "lightroom": ["darktable|format|jpg", "Print|format"]},
            ("format",),
        ),
        (
            {"digikam": ["_Digikam_Internal_Tags_/Color Label None", "People/Unknown", "People/Dara"]},
            ("Dara",),
        ),
        ({"flat": ["geotagged", "geo:lat=57.1", "Pick Label None", "darktable"]}, ("darktable",)),
        ({"flat": ["Moor,Cairn,Bothy"]}, ("Moor", "Cairn", "Bothy")),
        ({"flat": ["Moor,Cairn"], "lightroom": ["Moor,Cairn"]}, ("Moor", "Cairn")),
        ({"flat": ["red, white"], "lightroom": ["red, white"]}, ("red, white",)),
        ({"flat": ["Fjord; Ferry"]}, ("Fjord", "Ferry")),
        ({"flat": ["Fjord", "Ferry", "Fjord, Ferry"]}, ("Fjord", "Ferry")),
        ({"flat": ["Blixen, Karen"]}, ("Blixen, Karen",)),
        ({"flat": ["1,000 steps", "Paris, Texas, USA"]}, ("1,000 steps", "Paris, Texas, USA")),
        ({"flat": ["båd", "bÃ¥d", "b?d", "R&amp;D", "R&amp;amp;D"]}, ("båd", "R&D")),
        ({"flat": ["Places/Skagen", "Skagen"], "lightroom": ["Places|Skagen"]}, ("Skagen",)),
    ],
)
def test_markers_and_spoilt_copies_are_no_keywords(photo, fields, keywords):
    assert read_metadata(photo(xmp=xmp(**fields))).keywords == keywords


def test_a_copy_in_another_encoding_is_no_second_keyword(photo):
    word = "Москва".encode("cp1251")
    block = struct.pack(">BBBH", 0x1C, 2, 25, len(word)) + word + iptc_keywords("dog")
    tags = {700: xmp(flat=["Москва"]), 33723: block}
    assert read_metadata(photo("a.tif", tiffinfo=tags)).keywords == ("Москва", "dog")


def test_the_keyword_trees_of_acdsee_and_the_working_group_are_read(photo, exiftool):
    tree = '<Categories><Category>Birds<Category Assigned="1">heron</Category></Category></Categories>'
    mwg = "-KeywordInfo={Hierarchy=[{Keyword=Places,Children=[{Keyword=Skagen}]}]}"
    exiftool(path := photo(), f"-XMP-acdsee:Categories={tree}", mwg)
    metadata = read_metadata(path)
    assert (metadata.keywords, metadata.ancestors) == (("heron", "Skagen"), ("Birds", "Places"))


LONG = "A rather long name of a picture from last summer"


@pytest.mark.parametrize(
    ("picture", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.JPG", "a.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.jpg.supplemental-me.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-bearbeitet.jpg", "a.jpg.suppl.json"),
        (f"{LONG}.jpg", f"{LONG[:46]}.json"),
    ],
)
def test_takeouts_json_is_found_under_each_of_its_names(photo, tmp_path, picture, sidecar):
    record = {
        "description": "Regatta",
        "photoTakenTime": {"timestamp": "1465992000"},
        "geoData": {"latitude": 0.0, "longitude": 0.0},
        "geoDataExif": {"latitude": 57.7, "longitude": 10.6},
        "people": [{"name": "Orla"}],
    }
    photo(picture), photo("a(2).jpg")
    (tmp_path / sidecar).write_text(json.dumps(record))
    found = found_in(tmp_path)
    metadata = found[picture]
    assert (metadata.captions, metadata.people, metadata.position) == (("Regatta",), ("Orla",), (57.7, 10.6))
    assert metadata.taken == datetime.fromtimestamp(1465992000)
    assert found["a(2).jpg"].taken is None


def test_rawtherapee_picasa_and_darktables_second_edit_are_read(photo, tmp_path):
    photo("a.jpg"), photo("b.jpg"), photo("c.jpg")
    (tmp_path / "a.jpg.pp3").write_text(
        "[Coarse Transformation]\nRotate=90\n[IPTC]\nKeywords=dog;sea\\sgull;\n"
    )
    (tmp_path / ".picasa.ini").write_text(
        "[Contacts2]\nf1=Ines;;\n[B.jpg]\nkeywords=cat,båd\nfaces=rect64(1a),f1\nrotate=rotate(2)\n", "utf-8"
    )
    (tmp_path / "c_01.jpg.xmp").write_bytes(xmp(flat=["heron"]))
    assert [(each.keywords, each.people, each.turn) for each in found_in(tmp_path).values()] == [
        (("dog", "sea gull"), (), 6),
        (("cat", "båd"), ("Ines",), 3),
        (("heron",), (), None),
    ]


@pytest.mark.parametrize(
    ("name", "own", "in_sidecar", "turn"),
    [
        ("a.jpg", 1, 6, 6),
        ("a.jpg", 6, 6, None),
        ("a.jpg", 6, 3, 6),
        ("a.jpg", 6, 1, 8),
        ("a.avif", 6, 1, None),
    ],
)
def test_a_sidecars_orientation_takes_the_place_of_the_files(photo, tmp_path, name, own, in_sidecar, turn):
    exif = Image.Exif()
    exif[Base.Orientation] = own
    photo(name, exif=exif.tobytes())
    attributes = f'xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Orientation="{in_sidecar}"'
    (tmp_path / "a.xmp").write_text(packet(attributes=attributes))
    assert found_in(tmp_path)[name].turn == turn


def test_of_a_package_only_the_originals_are_taken(tmp_path):
    originals = [
        "Lightroom Library.lrlibrary/0a1b/originals/2019/c.jpg",
        "Photos Library.photoslibrary/originals/A/a.jpeg",
        "Trip.cocatalog/Originals/d.jpg",
        "iPhoto Library/Masters/2010/b.jpg",
    ]
    touch(tmp_path, *originals, "Photos Library.photoslibrary/resources/derivatives/masters/a_c.jpeg")
    touch(tmp_path, "iPhoto Library/Previews/b.jpg", "Lightroom Library.lrlibrary/0a1b/previews/c.jpg")
    touch(tmp_path, "Trip.cocatalog/Cache/d.jpg", "#recycle/e.jpg", "Catalog Previews.lrdata/f.jpg")
    assert names(walk([tmp_path]), Found, tmp_path) == originals
    assert names(walk([tmp_path / "Photos Library.photoslibrary"]), Found, tmp_path) == originals[1:2]
    assert package_of(tmp_path / originals[1]).name == "Photos Library.photoslibrary"
    assert package_of(tmp_path / "a.jpg") is None
