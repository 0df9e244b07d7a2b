"""Which sidecars lie beside a picture, and which of them are its own."""

import os
from pathlib import Path

from annotator.pictures.names import PICTURE_SUFFIXES, RAW_SUFFIXES, sidecar_names, suffix_of


def existing_sidecars(picture: Path) -> list[Path]:
    """a.jpg.xmp and a.xmp, as far as they are there."""
    found = (
        next(filter(os.path.isfile, (picture.parent / name for name in sidecar_names(stem))), None)
        for stem in dict.fromkeys((picture.name, picture.stem))
    )
    return [sidecar for sidecar in found if sidecar]


def own_sidecars(picture: Path) -> list[Path]:
    """Those that exist, or else the one to make: Lightroom's a.xmp for RAW, and a.jpg.xmp for the rest."""
    if own := [sidecar for sidecar in existing_sidecars(picture) if not is_anothers(sidecar, picture)]:
        return own
    is_short = suffix_of(picture.name) in RAW_SUFFIXES and not _has_rival(picture)
    return [picture.with_name(sidecar_names(picture.stem if is_short else picture.name)[0])]


def is_anothers(sidecar: Path, picture: Path) -> bool:
    """Of a RAW+JPEG pair, a.xmp is the RAW's. Between equals it is nobody's."""
    return sidecar.stem != picture.name and _has_rival(picture)


def _has_rival(picture: Path) -> bool:
    own = suffix_of(picture.name)
    # Asking for each name costs less than listing a large folder once for each picture in it.
    return any(
        os.path.exists(picture.with_suffix(f".{spelling}"))  # noqa: PTH110 (Path.exists raises for a long name)
        for suffix in (RAW_SUFFIXES if own in RAW_SUFFIXES else PICTURE_SUFFIXES) - {own}
        for spelling in (suffix, suffix.upper())
    )
