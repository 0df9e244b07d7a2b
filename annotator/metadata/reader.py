"""What people have already said of a picture, in the file and in its sidecars."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from annotator.errors import UnreadablePicture
from annotator.metadata.authorship import Authorship, Source, attribute, source_name
from annotator.metadata.baseline import PICTURE, Baseline, digest
from annotator.metadata.blocks import Blocks, iptc_fields, read_blocks
from annotator.metadata.boilerplate import is_boilerplate
from annotator.metadata.copies import without_copies
from annotator.metadata.dates import Moment, Trust, best_date, date_in_field, date_in_name
from annotator.metadata.fields import Position, Statement, in_exif, in_iptc, in_png, in_xmp
from annotator.metadata.keywords import Branch, Keywords
from annotator.metadata.limits import PastLimit
from annotator.metadata.markers import NAMELESS
from annotator.metadata.other_sidecars import DamagedSidecar, in_other_sidecar
from annotator.metadata.seeding import unseed
from annotator.metadata.sidecar_paths import is_anothers
from annotator.metadata.xmp import DamagedXmp, Xmp
from annotator.pictures.names import is_sidecar_name
from annotator.pictures.opening import opened


@dataclass(frozen=True, slots=True)
class Metadata:
    keywords: tuple[str, ...] = ()
    """People's keywords; never the model's tags from an export, nor another program's markers."""
    ancestors: tuple[str, ...] = ()
    """Words above the keywords in a hierarchy."""
    captions: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    """Titles, people and places are text to find, not words to learn."""
    position: Position | None = None
    dates: tuple[tuple[Trust, Moment], ...] = ()
    camera: str = ""
    """Make and model."""
    document_id: str = ""
    """The picture's own XMP ID: that of its original, if it is an edit."""
    turn: int | None = None
    """The EXIF orientation that the picture's own sidecar adds to the file's."""
    branches: tuple[Branch, ...] = ()
    problems: tuple[str, ...] = ()
    """Sidecars and blocks that could not be read, so that keywords may be missing."""
    authorship: Authorship = field(default=Authorship(Keywords(), Baseline()), compare=False, repr=False)
    """Whose each keyword is, as far as the files alone can tell."""

    @property
    def taken(self) -> datetime | None:
        """By the clock of the place where the picture was taken, without a time zone."""
        return best_date(self.dates)

    @property
    def shot(self) -> datetime | None:
        """The date of the shot that the picture itself holds, whatever its sidecars and its name say."""
        return best_date(date for date in self.dates if date[0] == Trust.SHOT)


def read_metadata(source: Path | BinaryIO, sidecars: Iterable[Path] = (), name: str = "") -> Metadata:
    """The union of XMP, IPTC and EXIF in a picture and of its sidecars. What is damaged is left out.

    `name` is the name of a source that is not a path.
    """
    findings = _Findings(source if isinstance(source, Path) else None)
    findings.name = source.name if isinstance(source, Path) else name
    for sidecar in sidecars:
        findings.add_sidecar(sidecar)
    with suppress(UnreadablePicture), opened(source) as file:
        findings.add_blocks(read_blocks(file))
    return findings.metadata()


@dataclass(slots=True)
class _Findings:
    """Gathered source by source, the most trusted first."""

    path: Path | None
    name: str = ""
    in_sidecars: list[Statement] = field(default_factory=list)
    in_picture: list[Statement] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    has_xmp: bool = False
    orientation: int | None = None
    turn: int | None = None
    problems: list[str] = field(default_factory=list)

    def add_sidecar(self, sidecar: Path) -> None:
        name = source_name(sidecar, self.name)
        while any(source.name == name for source in self.sources):
            name += "+"
        with self._noting(f"{sidecar}: its keywords"):
            if not is_sidecar_name(sidecar.name):
                self.in_sidecars.append(in_other_sidecar(sidecar, self.name))
                self.sources.append(Source(name, self.in_sidecars[-1].keywords, has_xmp=False))
                return
            xmp = Xmp.read(sidecar)
            if (record := xmp.record()) and record.seeded:
                unseed(xmp, record.seeded)
            statement, leftovers = in_xmp(xmp, is_sidecar=True), xmp.leftovers()
            self.in_sidecars.append(statement)
            turns = [int(text) for text in xmp.values("tiff:Orientation") if text.strip() in set("12345678")]
            # Whose it is takes many looks at the folder, and matters only for these.
            matters = (
                turns or record or leftovers or any(held.guesses for held in statement.keywords.values())
            )
            is_own = not (matters and self.path and is_anothers(sidecar, self.path))
            fits = bool(record and record.name == digest(self.name))
            self.sources.append(
                Source(name, statement.keywords, True, is_own, record, fits, leftovers, xmp.repeated())
            )
            if is_own:
                self.orientation = self.orientation or next(iter(turns), None)

    def add_blocks(self, blocks: Blocks) -> None:
        # Pillow reads a tag when it is asked for, and fails on a damaged one with errors of every kind.
        in_camera = [Statement(dates=[(Trust.SHOT, date_in_field(blocks.taken))])]
        with suppress(Exception), self._noting("the picture's EXIF"):
            in_camera.append(in_exif(blocks.exif))
        # EXIF's dates and position are the best, and its texts the most often spoilt.
        self.in_picture += (Statement(dates=each.dates, position=each.position) for each in in_camera)
        for packet in blocks.xmp:
            with self._noting("the picture's own XMP"):
                self.in_picture.append(in_xmp(Xmp(packet), is_sidecar=False))
                self.has_xmp = True
        with self._noting("the picture's IPTC"):
            self.in_picture.append(in_iptc(iptc_fields(blocks.iptc)))
        with self._noting("the picture's title"):
            self.in_picture.append(in_png(blocks.texts))
        self.in_picture += in_camera
        self.turn = blocks.turn_to(self.orientation) if self.orientation else None

    def metadata(self) -> Metadata:
        said = self.in_sidecars + self.in_picture
        fields: dict[str, Keywords] = {}
        for name, held in (pair for each in self.in_picture for pair in each.keywords.items()):
            fields[name] = fields.get(name, Keywords()) | held
        authorship = attribute([*self.sources, Source(PICTURE, fields, self.has_xmp)])
        keywords = authorship.keywords
        camera = next((each.camera for each in said if each.camera), "")
        dates = [date for each in said for date in each.dates]
        titles = _written((text for each in said for text in each.titles), camera)
        people = without_copies(name for each in said for name in each.people)
        return Metadata(
            keywords=keywords.words,
            ancestors=keywords.ancestors,
            captions=_written((text for each in said for text in each.captions), camera),
            titles=tuple(title for title in titles if title != self.name.rpartition(".")[0]),
            people=tuple(name for name in people if name not in NAMELESS),
            places=without_copies((place for each in said for place in each.places), cut=32),
            position=next((each.position for each in said if each.position), None),
            dates=(*dates, (Trust.NAME, date_in_name(self.name))),
            camera=camera,
            document_id=next((each.document_id for each in said if each.document_id), ""),
            turn=self.turn or next((each.turn for each in said if each.turn), None),
            branches=keywords.branches,
            problems=tuple(self.problems),
            authorship=authorship,
        )

    @contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (DamagedXmp, DamagedSidecar, PastLimit, OSError) as error:
            self.problems.append(f"{what} cannot be read ({error})")


def _written(texts: Iterable[str], camera: str) -> tuple[str, ...]:
    """Programs copy one text into several fields, and some of those cut it short."""
    kept = [text for text in without_copies(texts) if not is_boilerplate(text, camera)]
    return tuple(text for text in kept if sum(other.startswith(text) for other in kept) == 1)
