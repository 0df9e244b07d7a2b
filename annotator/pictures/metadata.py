"""What people have already said of a picture, in the file and in its sidecars."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from PIL.ExifTags import IFD, Base

from annotator.errors import UnreadablePicture
from annotator.pictures.blocks import Blocks, iptc_fields, read_blocks
from annotator.pictures.boilerplate import is_boilerplate
from annotator.pictures.keywords import Branch, Keywords, distinct
from annotator.pictures.limits import PastLimit, check_captions, check_keywords
from annotator.pictures.opening import opened
from annotator.pictures.sidecar_paths import is_anothers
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
    """Sidecars and blocks that could not be read, so that keywords may be missing."""
    guesses: frozenset[str] = frozenset()
    """What the picture's own sidecars mark as the model's."""
    unmarked: tuple[str, ...] = ()
    """The model's tags in the picture itself that only a sidecar shows to be the model's."""


@dataclass(slots=True)
class _Findings:
    """Gathered source by source, the most trusted first."""

    in_sidecars: list[Keywords] = field(default_factory=list)
    in_picture: Keywords = field(default_factory=Keywords)
    guesses: set[str] = field(default_factory=set)
    leftovers: set[str] = field(default_factory=set)
    descriptions: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    camera: str = ""
    problems: list[str] = field(default_factory=list)

    def add_sidecar(self, sidecar: Path, picture: Path | BinaryIO) -> None:
        with self._noting(f"{sidecar}: its keywords"):
            xmp = Xmp.read(sidecar)
            keywords, leftovers = xmp.keywords(), xmp.leftovers()
            self.in_sidecars.append(keywords)
            has_marks = keywords.guesses or leftovers
            if has_marks and not (isinstance(picture, Path) and is_anothers(sidecar, picture)):
                self.guesses |= keywords.guesses
                self.leftovers.update(leftovers)
            self._add_details(xmp)

    def add_blocks(self, blocks: Blocks) -> None:
        shot = {}
        # Pillow follows the pointers in a damaged EXIF block into errors of every kind.
        with suppress(Exception):
            shot = blocks.exif.get_ifd(IFD.Exif)
        self.dates += [_text(shot.get(Base.DateTimeOriginal)), blocks.taken]
        for packet in blocks.xmp:
            with self._noting("the picture's own XMP"):
                xmp = Xmp(packet)
                self.in_picture |= xmp.keywords()
                self._add_details(xmp)
        with self._noting("the picture's IPTC"):
            self._add_iptc(iptc_fields(blocks.iptc))
        with suppress(Exception), self._noting("the picture's EXIF"):
            self._add_exif(blocks)
        self.dates.append(_text(shot.get(Base.DateTimeDigitized)))

    def metadata(self) -> Metadata:
        """Programs copy keywords without their marks, so a sidecar's marks hold for the picture too."""
        keywords = Keywords()
        for in_sidecar in self.in_sidecars:
            keywords |= in_sidecar.of_people(self.guesses)
        marked = self.guesses | self.leftovers
        keywords |= self.in_picture.of_people(marked)
        unmarked = marked.difference(self.in_picture.guesses, keywords.words)
        return Metadata(
            keywords=keywords.words,
            ancestors=keywords.ancestors,
            captions=_captions(self.descriptions, self.camera),
            taken=next(filter(None, map(_date, self.dates)), None),
            branches=keywords.branches,
            problems=tuple(self.problems),
            guesses=frozenset(self.guesses),
            unmarked=tuple(word for word in self.in_picture.flat if word in unmarked),
        )

    @contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (DamagedXmp, PastLimit, OSError) as error:
            self.problems.append(f"{what} cannot be read ({error})")

    def _add_details(self, xmp: Xmp) -> None:
        self.dates += [date.strip() for name in _XMP_DATES for date in xmp.values(name)]
        self._add_descriptions(xmp.values("dc:description")[:1])

    def _add_descriptions(self, texts: list[str]) -> None:
        check_captions(texts)
        self.descriptions += texts

    def _add_flat(self, words: list[str]) -> None:
        check_keywords(words)
        self.in_picture |= Keywords(distinct(words))

    def _add_iptc(self, fields: dict[int, list[bytes]]) -> None:
        # Of these, only the keywords may be repeated.
        self.dates += map(_text, fields[_IPTC_DATE][:1])
        self._add_descriptions([_text(caption) for caption in fields[_IPTC_CAPTION][:1]])
        if values := fields[_IPTC_KEYWORDS]:
            originals = self._by_iptc_copy()
            self._add_flat(
                [
                    originals.get(v) or _text(v, whole=len(v) != _IPTC_KEYWORD_BYTES)
                    for v in dict.fromkeys(values)
                ]
            )

    def _by_iptc_copy(self) -> dict[bytes, str]:
        """A keyword copied from XMP is cut short, and ExifTool writes "?" for what Windows-1252 lacks."""
        in_xmp = (word for keywords in (*self.in_sidecars, self.in_picture) for word in keywords.words)
        return {
            word.encode(encoding, "replace")[:_IPTC_KEYWORD_BYTES]: word
            for word in (*sorted(self.leftovers), *in_xmp)
            for encoding in ("cp1252", "utf-8")
        }

    def _add_exif(self, blocks: Blocks) -> None:
        self.camera = " ".join(_text(blocks.exif.get(tag)) for tag in (Base.Make, Base.Model))
        self._add_descriptions([_text(blocks.exif.get(Base.ImageDescription))])
        windows = blocks.exif.get(Base.XPKeywords, b"").decode("utf-16-le", "ignore").partition("\0")[0]
        # Windows separates with ";", but ExifTool joins a list that it copies here with ", ".
        is_copy = ";" not in windows and not (self.guesses | self.leftovers).isdisjoint(windows.split(", "))
        self._add_flat(windows.split(", " if is_copy else ";"))


def read_metadata(source: Path | BinaryIO, sidecars: Iterable[Path] = ()) -> Metadata:
    """The union of XMP, IPTC and EXIF in a picture and of its sidecars. What is damaged is left out."""
    findings = _Findings()
    for sidecar in sidecars:
        findings.add_sidecar(sidecar, source)
    with suppress(UnreadablePicture), opened(source) as file:
        findings.add_blocks(read_blocks(file))
    return findings.metadata()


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
