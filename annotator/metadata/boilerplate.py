"""Descriptions that a camera or a program wrote, which are not captions."""

import re

_BOILERPLATE = re.compile(
    r"""
      ([A-Z-]+\ ){0,2} (DIGITAL\ (STILL\ )?CAMERA | CAMERA\ PICTURES | DSC | CSC)
    | <[^<>]*>                                                  # Samsung's compacts name themselves so
    | DCIM[\\/].*                                               # action cameras and drones write their path
    | cof | dav | dig | edf | fbt | mde | ptr | rbt | rpt | sdr | r?hdr | oznor[A-Z]*   # Huawei's modes
    | (?i:
          (kodak\ )? digital\ (still\ )?(camera|image) | my\ beautiful\ picture | exif_jpeg\w*
        | default | untitled | picture | image | description
        | created\ with\ (the\ )?gimp | processed\ with\ .* | lead\ technologies.* | creator:\ gd-jpeg.*
        | (img|dsc[nf]?|pict|pxl)[ _-]?[\d_]+ | \S+\.(jpe?g|tiff?|png|heic)
      )
    """,
    re.VERBOSE,
)


def is_boilerplate(description: str, camera: str) -> bool:
    """`camera` is the make and model, which some cameras repeat as the description."""
    return _words(description) <= _words(camera) or bool(_BOILERPLATE.fullmatch(description))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
