"""What a file's name says it is: a picture, a sidecar, or another program's litter."""

import os
from pathlib import Path

RAW_SUFFIXES = frozenset(
    {"3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "iiq", "kdc", "mef", "mos"}
    | {"mrw", "nef", "nrw", "orf", "pef", "raf", "rw2", "rwl", "sr2", "srf", "srw"}
)
PICTURE_SUFFIXES = RAW_SUFFIXES | (
    {"jpg", "jpeg", "jpe", "jfif", "mpo", "png", "apng", "gif", "bmp", "tif", "tiff", "webp"}
    | {"avif", "avifs", "heic", "heif", "hif", "jp2", "psd", "pbm", "pgm", "ppm"}
)

# Thumbnails, previews and wastebaskets of NAS boxes, Windows, macOS and Lightroom.
_LITTER = frozenset(
    {"@eadir", "@recycle", "@recently-snapshot", "#recycle", "#snapshot"}
    | {"$recycle.bin", "system volume information", "__macosx", "lost+found"}
)
_LITTER_ENDS = (".lrdata", ".cocatalog")


def absolute(path: str | os.PathLike[str]) -> Path:
    """As a scan spells it: without `..`, but with links left as they are named."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def suffix_of(name: str) -> str:
    """In lower case and without the dot."""
    _, dot, suffix = name.rpartition(".")
    return suffix.lower() if dot else ""


def is_picture_name(name: str) -> bool:
    return suffix_of(name) in PICTURE_SUFFIXES


def is_sidecar_name(name: str) -> bool:
    return suffix_of(name) == "xmp"


def is_litter(name: str) -> bool:
    """Hidden files and folders (`._a.jpg`, `.thumbnails`), and the caches of other programs."""
    name = name.lower()
    return name.startswith(".") or name in _LITTER or name.endswith(_LITTER_ENDS)


def sidecar_names(stem: str) -> tuple[str, str]:
    """A sidecar's stem is the picture's whole name (digiKam, darktable) or its stem (Lightroom)."""
    return f"{stem}.xmp", f"{stem}.XMP"
