"""What a file's name says it is: a picture or a sidecar."""

import os
from pathlib import Path

RAW_SUFFIXES = frozenset(
    {"3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "iiq", "kdc", "mef", "mos"}
    | {"mrw", "nef", "nrw", "orf", "pef", "raf", "rw2", "rwl", "sr2", "srf", "srw"}
)
PICTURE_SUFFIXES = RAW_SUFFIXES | (
    {"jpg", "jpeg", "jpe", "jfif", "mpo", "png", "apng", "gif", "bmp", "tif", "tiff", "webp"}
    | {"avif", "avifs", "heic", "heif", "hif", "jxl", "jp2", "psd", "pbm", "pgm", "ppm"}
)
UNREAD_FORMATS = {
    suffix: name
    for name, suffixes in {
        "JPEG XR": "jxr wdp hdp",
        "SVG": "svg svgz",
        "EPS": "eps",
        "Illustrator": "ai",
        "GIMP": "xcf",
        "Krita": "kra",
        "Affinity": "afphoto",
        "large Photoshop": "psb",
        "OpenEXR": "exr",
        "Radiance": "hdr",
        "Targa": "tga",
        "PCX": "pcx",
        "PICT": "pict pct",
        "Photo CD": "pcd",
        "FITS": "fits",
        "DICOM": "dcm",
        "Sigma RAW": "x3f",
        "GoPro RAW": "gpr",
    }.items()
    for suffix in suffixes.split()
}
"""Formats of pictures that are not read. They are named, so that nobody takes them for searched."""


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


def sidecar_names(stem: str) -> tuple[str, str]:
    """A sidecar's stem is the picture's whole name (digiKam, darktable) or its stem (Lightroom)."""
    return f"{stem}.xmp", f"{stem}.XMP"
