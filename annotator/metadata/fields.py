"""What one source says of a picture, and which fields of XMP, IPTC and EXIF say it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from annotator.metadata.copies import legacy_text
from annotator.metadata.dates import Moment, Trust, date_in_field
from annotator.metadata.keywords import Keywords, distinct
from annotator.metadata.limits import check_captions, check_keywords
from annotator.metadata.xmp import Xmp

Position = tuple[float, float]
"""Latitude and longitude in degrees, north and east."""

_XMP_CAPTIONS = ("dc:description", "tiff:ImageDescription", "acdsee:notes")
_XMP_TITLES = ("dc:title", "photoshop:Headline", "acdsee:caption", "Iptc4xmpExt:Event", "mediapro:Event")
_XMP_PLACES = ("Iptc4xmpCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country")
_XMP_LOCATIONS = ("Iptc4xmpExt:LocationShown", "Iptc4xmpExt:LocationCreated")
_LOCATION_PARTS = ("LocationName", "Sublocation", "City", "ProvinceState", "CountryName")
_XMP_SHOT = ("exif:DateTimeOriginal", "photoshop:DateCreated")
_XMP_DIGITISED = ("exif:DateTimeDigitized", "xmp:CreateDate")
_XMP_SAVED = ("xmp:ModifyDate", "tiff:DateTime")
# XMP writes 57,2.88N or 57,2,53N. Some programs write plain degrees.
_COORDINATE = re.compile(r"(-?[\d.]+)(?:,([\d.]+))?(?:,([\d.]+))?\s*([NSEW]?)")

_IPTC_KEYWORDS, _IPTC_CAPTION = 25, 120
_IPTC_TITLES = (5, 105)
_IPTC_PLACES = (27, 92, 90, 95, 101)
_IPTC_DATES = {Trust.SHOT: (55, 60), Trust.DIGITISED: (62, 63)}


@dataclass(frozen=True, slots=True)
class Statement:
    """What one sidecar or block says, as it says it. Raises PastLimit."""

    keywords: Mapping[str, Keywords] = field(default_factory=dict)
    """By the name of the field."""
    captions: Sequence[str] = ()
    titles: Sequence[str] = ()
    people: Sequence[str] = ()
    places: Sequence[str] = ()
    dates: Sequence[tuple[Trust, Moment]] = ()
    position: Position | None = None
    camera: str = ""
    document_id: str = ""
    turn: int | None = None
    """An EXIF orientation, on top of the file's own."""

    def __post_init__(self) -> None:
        for words in (*(each.flat for each in self.keywords.values()), self.people, self.places):
            check_keywords(set(words))
        for text in (*self.captions, *self.titles):
            check_captions([text])


def flat(name: str, words: Iterable[str]) -> dict[str, Keywords]:
    """The field of that name, unless it is empty."""
    return {name: Keywords(kept)} if (kept := distinct(words)) else {}


def position_at(latitude: Any, longitude: Any) -> Position | None:
    """None unless it is on the globe. A device without a fix writes zeros."""
    with suppress(TypeError, ValueError):
        north, east = float(latitude), float(longitude)
        if abs(north) <= 90 and abs(east) <= 180 and (north or east):
            return round(north, 6), round(east, 6)
    return None


def in_xmp(xmp: Xmp, is_sidecar: bool) -> Statement:
    def first(names: Iterable[str]) -> list[str]:
        return [text for name in names for text in xmp.values(name)[:1]]

    def dated(trust: Trust, names: Iterable[str]) -> list[tuple[Trust, Moment]]:
        return [(trust, date_in_field(text)) for text in first(names)]

    # A program that makes a sidecar may put that day's date into xmp:CreateDate.
    shot, digitised = (Trust.CORRECTED, Trust.SAVED) if is_sidecar else (Trust.SHOT, Trust.DIGITISED)
    located = (
        xmp.members(name, f"Iptc4xmpExt:{part}") for name in _XMP_LOCATIONS for part in _LOCATION_PARTS
    )
    ids = [] if is_sidecar else first(["xmpMM:OriginalDocumentID", "xmpMM:DocumentID"])
    return Statement(
        keywords=xmp.keyword_fields() | flat("pdf:Keywords", xmp.values("pdf:Keywords")),
        captions=first(_XMP_CAPTIONS),
        titles=first(_XMP_TITLES),
        people=[
            *xmp.members("mwg-rs:Regions", "mwg-rs:Name", unless=("mwg-rs:Type", ("Focus", "BarCode"))),
            *xmp.members("MP:RegionInfo", "MPReg:PersonDisplayName"),
            *xmp.members("acdsee-rs:Regions", "acdsee-rs:Name"),
            *xmp.values("Iptc4xmpExt:PersonInImage"),
            *xmp.members("Iptc4xmpExt:PersonInImageWDetails", "Iptc4xmpExt:PersonName"),
            *xmp.members("Iptc4xmpExt:ImageRegion", "Iptc4xmpExt:PersonInImage"),
            *xmp.values("mediapro:People"),
            *xmp.values("expressionmedia:People"),
        ],
        places=[*first(_XMP_PLACES), *(text for texts in located for text in texts)],
        dates=[
            *dated(shot, _XMP_SHOT),
            *dated(digitised, _XMP_DIGITISED),
            *dated(Trust.SAVED, () if is_sidecar else _XMP_SAVED),
        ],
        position=position_at(
            *(_coordinate(first([f"exif:GPS{part}"])) for part in ("Latitude", "Longitude"))
        ),
        document_id=ids[0].strip() if ids else "",
    )


def in_iptc(fields: Mapping[int, list[bytes]]) -> Statement:
    def first(*numbers: int) -> list[str]:
        return [legacy_text(value) for number in numbers for value in fields.get(number, [])[:1]]

    return Statement(
        keywords=flat("iptc", map(legacy_text, dict.fromkeys(fields.get(_IPTC_KEYWORDS, ())))),
        captions=first(_IPTC_CAPTION),
        titles=first(*_IPTC_TITLES),
        places=first(*_IPTC_PLACES),
        dates=[
            (trust, date_in_field(" ".join(first(day, time))))
            for trust, (day, time) in _IPTC_DATES.items()
            if first(day)
        ],
    )


def in_exif(exif: Image.Exif) -> Statement:
    def windows(tag: int) -> str:
        value = exif.get(tag)
        return value.decode("utf-16-le", "ignore").partition("\0")[0] if isinstance(value, bytes) else ""

    shot, gps = _directory(exif, IFD.Exif), _directory(exif, IFD.GPSInfo)
    dates = [
        (Trust.SHOT, shot.get(Base.DateTimeOriginal) or exif.get(Base.DateTimeOriginal)),
        (Trust.DIGITISED, shot.get(Base.DateTimeDigitized)),
        (Trust.SAVED, gps.get(GPS.GPSDateStamp)),
        (Trust.SAVED, exif.get(Base.DateTime)),
    ]
    return Statement(
        keywords=flat("windows", windows(Base.XPKeywords).split(";")),
        captions=[legacy_text(exif.get(Base.ImageDescription)), windows(Base.XPComment)],
        titles=[windows(Base.XPTitle), windows(Base.XPSubject)],
        dates=[(trust, date_in_field(legacy_text(text))) for trust, text in dates],
        position=position_at(
            _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
            _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
        ),
        camera=" ".join(distinct(legacy_text(exif.get(tag)) for tag in (Base.Make, Base.Model))),
    )


def in_png(texts: Mapping[str, str]) -> Statement:
    """Its `Description` and `Comment` are left out: it is nearly always a program that writes them."""
    created = date_in_field(texts.get("Creation Time", ""))
    return Statement(titles=[texts.get("Title", "")], dates=[(Trust.DIGITISED, created)])


def _directory(exif: Image.Exif, which: IFD) -> Mapping[int, Any]:
    # Pillow follows the pointers in a damaged EXIF block into errors of every kind.
    with suppress(Exception):
        return exif.get_ifd(which)
    return {}


def _coordinate(texts: Sequence[str]) -> float | None:
    match = _COORDINATE.fullmatch("".join(texts).strip())
    return _degrees(match.groups("0")[:3], match[4]) if match else None


def _degrees(parts: Any, side: object) -> float | None:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        degrees = sum(float(part) / 60**place for place, part in enumerate(parts[:3]))
        return -degrees if legacy_text(side)[:1].upper() in ("S", "W") else degrees
    return None
