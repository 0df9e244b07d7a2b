"""What a folder holds besides people's pictures: caches, wastebaskets, and the insides of other programs."""

import os
import re
from pathlib import Path

# Apple's Photos, iPhoto, Aperture and Photo Booth, and Capture One, keep the originals in one folder.
_WITH_ORIGINALS = (
    r"[^/]*\.(photos?library|aplibrary|migratedphotolibrary|migratedaplibrary|cocatalog)"
    r"|iphoto library|photo booth library"
)
# Lightroom has a folder for each account in between.
_LIGHTROOM = r"[^/]*\.lrlibrary"
_WITHOUT_ORIGINALS = r"[^/]*\.(lrdata|lrcat-data|app|imovielibrary|fcpbundle|tvlibrary|musiclibrary)"
_CACHES = (
    r"\.[^/]*|@eadir|@recycle|@recently-snapshot|@transcode|#recycle|#snapshot|\$recycle\.bin|recycler"
    r"|system volume information|__macosx|lost\+found|network trash folder|ipod photo cache"
    # Immich's previews.
    r"|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}[-_](preview|thumbnail|fullsize)\.(jpeg|webp)"
)
LITTER = (
    rf"/({_CACHES}|{_WITHOUT_ORIGINALS}"
    rf"|({_WITH_ORIGINALS}|{_LIGHTROOM}/[^/]+)/(?!(originals|masters|pictures)$)[^/]+)$"
)
"""Matches, in any case, the end of the path of a file or folder that is not entered. The web app applies
it to a folder that is uploaded, so it keeps to what Python's and JavaScript's patterns share."""

_LITTER = re.compile(LITTER, re.IGNORECASE)
_PACKAGE = re.compile(f"{_WITH_ORIGINALS}|{_LIGHTROOM}|{_WITHOUT_ORIGINALS}", re.IGNORECASE)


def is_litter(path: str | os.PathLike[str]) -> bool:
    """Whether a scan of its folder passes over this: it is hidden, a cache, or a package's own file."""
    return bool(_LITTER.search("/".join(["", *os.fspath(path).split(os.sep)[-3:]])))  # noqa: PTH206


def package_of(path: Path) -> Path | None:
    """The other program's package in which a path lies, also by way of a link. Nothing is written there."""
    places = (path, *path.parents, *Path(os.path.realpath(path)).parents)
    return next((place for place in places if _PACKAGE.fullmatch(place.name)), None)


def is_packages_own(path: Path) -> bool:
    """Whether it lies in a package, but not among the originals."""
    packages = [folder for folder in path.parents if _PACKAGE.fullmatch(folder.name)]
    return bool(packages) and any(map(is_litter, (path, *path.parents[: -len(packages[-1].parents)])))
