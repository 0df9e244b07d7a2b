"""The sidecars that are not XMP: Google Takeout's JSON, RawTherapee's profile and Picasa's list."""

import configparser
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from annotator.errors import ThemetagError
from annotator.metadata.copies import legacy_text
from annotator.metadata.dates import Trust, date_at
from annotator.metadata.fields import Statement, flat, position_at
from annotator.metadata.limits import PastLimit
from annotator.pictures.names import suffix_of

MAX_SIDECAR_BYTES = 10_000_000

_TAKEOUT_MARK = b'"photoTakenTime"'
_CLOCKWISE = {"90": 6, "180": 3, "270": 8, "rotate(1)": 6, "rotate(2)": 3, "rotate(3)": 8}
"""RawTherapee's degrees and Picasa's quarters, as EXIF orientations."""
_PP3_ITEM = re.compile(r"(?:[^;\\]|\\.)+")
_PP3_ESCAPE = re.compile(r"\\(.)")


class DamagedSidecar(ThemetagError):
    """The message gives the cause, without the path."""


def in_other_sidecar(sidecar: Path, picture: str) -> Statement:
    """`picture` is the name of the picture's file. JSON that is not Takeout's says nothing."""
    status = sidecar.stat()
    if suffix_of(sidecar.name) == "json":
        return _in_takeout(sidecar.read_bytes()) if status.st_size <= MAX_SIDECAR_BYTES else Statement()
    if status.st_size > MAX_SIDECAR_BYTES:
        raise PastLimit(f"past the limit of {MAX_SIDECAR_BYTES // 10**6} MB for such a sidecar")
    sections = _sections(sidecar, status.st_mtime_ns, status.st_size)
    if suffix_of(sidecar.name) == "pp3":
        return _in_pp3(sections.get("iptc", {}), sections.get("coarse transformation", {}))
    return _in_picasa(sections.get(picture.lower(), {}), sections.get("contacts2", {}))


def _in_takeout(content: bytes) -> Statement:
    """Its `title` is the file's name, and its `creationTime` that of the upload."""
    if _TAKEOUT_MARK not in content:
        return Statement()
    try:
        record = json.loads(content)
        seconds = int(record["photoTakenTime"].get("timestamp") or 0)
        places = (record.get(name) or {} for name in ("geoData", "geoDataExif"))
        positions = (position_at(place.get("latitude"), place.get("longitude")) for place in places)
        return Statement(
            captions=[str(record.get("description") or "")],
            people=[str(person.get("name") or "") for person in record.get("people") or ()],
            dates=[(Trust.TAKEOUT, date_at(seconds))] if seconds else [],
            position=next(filter(None, positions), None),
        )
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise DamagedSidecar(f"not JSON as Google Takeout writes it: {error}") from error


def _in_pp3(iptc: Mapping[str, str], framing: Mapping[str, str]) -> Statement:
    def values(*names: str) -> list[str]:
        items = (item for name in names for item in _PP3_ITEM.findall(iptc.get(name, "")))
        return [_PP3_ESCAPE.sub(lambda c: " " if c[1] in "nrst" else c[1], item) for item in items]

    return Statement(
        keywords=flat("pp3", values("keywords")),
        captions=values("caption"),
        titles=values("title", "headline"),
        places=values("city", "province", "country"),
        turn=_CLOCKWISE.get(framing.get("rotate", "")),
    )


def _in_picasa(entry: Mapping[str, str], contacts: Mapping[str, str]) -> Statement:
    """A face is `rect64(...),CONTACT`, and a contact `NAME;ADDRESS;`."""
    faces = (face.rpartition(",")[2] for face in entry.get("faces", "").split(";"))
    latitude, _, longitude = entry.get("geotag", "").partition(",")
    return Statement(
        keywords=flat("picasa", entry.get("keywords", "").split(",")),
        captions=[entry.get("caption", "")],
        people=[contacts.get(face, "").partition(";")[0] for face in faces],
        position=position_at(latitude, longitude),
        turn=_CLOCKWISE.get(entry.get("rotate", "")),
    )


@lru_cache(maxsize=8)
def _sections(path: Path, *_version: int) -> dict[str, dict[str, str]]:
    """Picasa has one file for a whole folder, which is parsed once."""
    parser = configparser.RawConfigParser(delimiters="=", strict=False, allow_no_value=True)
    text = legacy_text(path.read_bytes()).removeprefix("\ufeff")
    # The sound lines still count.
    with suppress(configparser.Error):
        parser.read_file(["[]]", *map(str.strip, text.splitlines())])
    return {
        name.lower(): {key: value or "" for key, value in parser.items(name)} for name in parser.sections()
    }
