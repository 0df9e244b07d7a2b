import json
from datetime import datetime

import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from annotator.metadata.reader import read_metadata
from tests.annotator.metadata.test_metadata import packet

NAMESPACES = 'xmlns:x="http://ns.adobe.com/xap/1.0/" xmlns:e="http://ns.adobe.com/exif/1.0/"'


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        ("IMG-20190615-WA0003.jpg", "2019-06-15"),
        ("WhatsApp Image 2019-06-15 at 12.30.05 (1).jpeg", "2019-06-15 12:30:05"),
        ("Screenshot 2019-06-15 at 1.30.05\u202fPM.png", "2019-06-15 13:30:05"),
        ("Bildschirmfoto 2019-06-15 um 12.30.05.png", "2019-06-15 12:30:05"),
        ("Screenshot_20190615-123005_Chrome.png", "2019-06-15 12:30:05"),
        ("PXL_20190615_123005123.MP.jpg", "2019-06-15 12:30:05"),
        ("signal-2019-06-15-123005.jpg", "2019-06-15 12:30:05"),
        ("photo_12@15-06-2019_12-30-05.jpg", "2019-06-15 12:30:05"),
        ("FB_IMG_1560601805000.jpg", str(datetime.fromtimestamp(1560601805))),
        ("2019年06月15日.jpg", "2019-06-15"),
        ("scan 01-02-2019.jpg", None),
        ("DSC_2019.jpg", None),
        ("20191315.jpg", None),
        ("20990615.jpg", None),
        ("2019061534_57e9a1b2c3.jpg", None),
        ("20190615-aaaa-4bbb-8ccc-0123456789ab.jpg", None),
    ],
)
def test_a_name_gives_a_date_only_if_it_is_clear(photo, name, taken):
    assert read_metadata(photo(name)).taken == (taken and datetime.fromisoformat(taken))


ORDER = ["corrected", "shot", "digitised", "takeout", "name", "saved"]


@pytest.mark.parametrize("best", range(len(ORDER)), ids=ORDER)
def test_the_most_trusted_date_counts(photo, tmp_path, best):
    years = {source: 2000 + rank for rank, source in enumerate(ORDER) if rank >= best}
    exif = Image.Exif()
    exif[Base.DateTime] = f"{years['saved']}:06:15 12:00:00"
    for source, tag in (("shot", Base.DateTimeOriginal), ("digitised", Base.DateTimeDigitized)):
        exif.get_ifd(IFD.Exif)[tag] = f"{years.get(source, '0000')}:06:15 12:00:00"
    seconds = int(datetime(years["takeout"], 6, 15).timestamp()) if "takeout" in years else 0
    (tmp_path / "a.json").write_text(json.dumps({"photoTakenTime": {"timestamp": str(seconds)}}))
    (tmp_path / "a.xmp").write_text(
        packet(attributes=f'{NAMESPACES} e:DateTimeOriginal="{years.get("corrected")}"')
    )
    path = photo(f"IMG_{years.get('name')}0615.jpg", exif=exif)
    assert read_metadata(path, [tmp_path / "a.xmp", tmp_path / "a.json"]).taken.year == 2000 + best


def test_the_day_on_which_a_sidecar_was_made_is_not_that_of_the_shot(photo, tmp_path):
    (tmp_path / "a.xmp").write_text(packet(attributes=f'{NAMESPACES} x:CreateDate="2024-01-01T10:00:00"'))
    assert read_metadata(photo("IMG_20190615.jpg"), [tmp_path / "a.xmp"]).taken == datetime(2019, 6, 15)


def test_iptcs_day_and_time_are_joined(photo, exiftool):
    exiftool(path := photo(), "-IPTC:DateCreated=2019:06:15", "-IPTC:TimeCreated=12:30:05+02:00")
    assert read_metadata(path).taken == datetime(2019, 6, 15, 12, 30, 5)
