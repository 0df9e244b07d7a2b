"""What people have already said of a picture, in the file and in its sidecars."""

import codecs
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from PIL.ExifTags import IFD, Base

from annotator.errors import UnreadablePicture
from annotator.pictures.blocks import Blocks, iptc_fields, read_blocks
from annotator.pictures.boilerplate import is_boilerplate
from annotator.pictures.keywords import Branch, Keywords, distinct
from annotator.pictures.opening import opened
from annotator.pictures.xmp import DamagedXmp, Xmp

_IPTC_KEYWORDS, _IPTC_DATE, _IPTC_CAPTION = 25, 55, 120
_IPTC_KEYWORD_BYTES = 64
_XMP_DATES = ("exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate")
# EXIF's 2024:06:01 12:30:00, IPTC's 20240601, and XMP's ISO 8601, which may stop after any part.
_DATE = re.compile(r"(\d{4})[-:]?(\d\d)?[-:]?(\d\d)?(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?")


@dataclass(frozen=True, slots=True)
class Metadata:
    keywords: tuple[str, ...] = ()
    """People's keywords; never the model's tags from an export."""
    ancestors: tuple[str, ...] = ()
    """Words above the keywords in a hierarchy."""
    captions: tuple[str, ...] = ()
    taken: datetime | None = None
    """By the clock of the place where the picture was taken, without a time zone."""
    branches: tuple[Branch, ...] = ()
    problems: tuple[str, ...] = ()
    """Sidecars and XMP blocks that could not be read, so that keywords may be missing."""


@dataclass(slots=True)
class _Findings:
    """Gathered source by source, the most trusted first."""

    keywords: Keywords = field(default_factory=Keywords)
    descriptions: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    camera: str = ""
    problems: list[str] = field(default_factory=list)

    def add_sidecar(self, sidecar: Path) -> None:
        try:
            self.keywords |= self._add_xmp(Xmp.read(sidecar)).of_people()
        except (DamagedXmp, OSError) as error:
            self.problems.append(f"{sidecar}: its keywords cannot be read ({error})")

    def add_blocks(self, blocks: Blocks) -> None:
        shot = {}
        # Pillow follows the pointers in a damaged EXIF block into errors of every kind.
        with suppress(Exception):
            shot = blocks.exif.get_ifd(IFD.Exif)
        self.dates += [_text(shot.get(Base.DateTimeOriginal)), blocks.taken]

        keywords = Keywords()
        for packet in blocks.xmp:
            try:
                keywords |= self._add_xmp(Xmp(packet))
            except DamagedXmp as error:
                self.problems.append(f"the picture's own XMP cannot be read ({error})")
        keywords |= self._add_iptc(blocks.iptc, keywords.words)
        with suppress(Exception):
            keywords |= self._add_exif(blocks)
        # IPTC and Windows keywords are copies of the XMP ones, so the model's mark holds for them too.
        self.keywords |= keywords.of_people()
        self.dates.append(_text(shot.get(Base.DateTimeDigitized)))

    def _add_xmp(self, xmp: Xmp) -> Keywords:
        # The first of a description's languages is its default one.
        self.descriptions += xmp.values("dc:description")[:1]
        self.dates += [date for name in _XMP_DATES for date in xmp.values(name)]
        return xmp.keywords()

    def _add_iptc(self, block: bytes, in_xmp: Sequence[str]) -> Keywords:
        fields = iptc_fields(block)
        self.descriptions += map(_text, fields[_IPTC_CAPTION])
        self.dates += map(_text, fields[_IPTC_DATE])
        words = []
        for value in fields[_IPTC_KEYWORDS]:
            was_cut = len(value) == _IPTC_KEYWORD_BYTES
            word = _text(value, whole=not was_cut)
            if not (was_cut and any(full.startswith(word) for full in in_xmp)):
                words.append(word)
        return Keywords(distinct(words))

    def _add_exif(self, blocks: Blocks) -> Keywords:
        self.descriptions.append(_text(blocks.exif.get(Base.ImageDescription)))
        self.camera = " ".join(_text(blocks.exif.get(tag)) for tag in (Base.Make, Base.Model))
        windows = blocks.exif.get(Base.XPKeywords, b"").decode("utf-16-le", "ignore")
        return Keywords(distinct(windows.partition("\0")[0].split(";")))


def read_metadata(source: Path | BinaryIO, sidecars: Iterable[Path] = ()) -> Metadata:
    """The union of XMP, IPTC and EXIF in a picture and of its sidecars. What is damaged is left out."""
    findings = _Findings()
    for sidecar in sidecars:
        findings.add_sidecar(sidecar)
    with suppress(UnreadablePicture), opened(source) as file:
        findings.add_blocks(read_blocks(file))
    return Metadata(
        keywords=findings.keywords.words,
        ancestors=findings.keywords.ancestors,
        captions=_captions(findings.descriptions, findings.camera),
        taken=next(filter(None, map(_date, findings.dates)), None),
        branches=findings.keywords.branches,
        problems=tuple(findings.problems),
    )


def _text(value: object, whole: bool = True) -> str:
    """IPTC and EXIF hold UTF-8 or Latin-1, whatever they declare. Unless `whole`, it may end mid-letter."""
    if isinstance(value, str):
        value = value.encode("latin-1", "replace")  # Undoes Pillow's decoding.
    if not isinstance(value, bytes):
        return ""
    value = value.partition(b"\0")[0]
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(value, final=whole)
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")


def _captions(descriptions: Iterable[str], camera: str) -> tuple[str, ...]:
    """Programs copy one caption into several fields, and some of those cut it short."""
    captions = [text for text in distinct(descriptions) if not is_boilerplate(text, camera)]
    return tuple(text for text in captions if sum(other.startswith(text) for other in captions) == 1)


def _date(text: str) -> datetime | None:
    if match := _DATE.match(text):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
        with suppress(ValueError):
            return datetime(year, month or 1, day or 1, hour, minute, second)
    return None
