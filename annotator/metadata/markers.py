"""Keywords that a program wrote for its own bookkeeping, or guessed. They are no person's tags."""

import re

from annotator.metadata.keywords import Branch, Keywords
from annotator.pictures.names import PICTURE_SUFFIXES

_ROOTS = {"darktable", "_Digikam_Internal_Tags_", "Excire", "Excire Search"}
_DIGIKAM_TOP = "_Digikam_root_tag_"
# Where digiKam files the faces that have no name, in its commonest languages.
_PEOPLE = {"People", "Persons", "Personen", "Personnes", "Personas", "Persone", "Pessoas", "Mensen"}
NAMELESS = frozenset(
    {"Unknown", "Unconfirmed", "Ignored", "Unbekannt", "Unbestätigt", "Ignoriert", "Inconnu", "Non confirmé"}
    | {"Ignoré", "Desconocido", "Sin confirmar", "Ignorado", "Sconosciuto", "Onbekend", "ffffffffffffffff"}
)
_DARKTABLE_STATES = {"format", "changed", "exported", "printed", "local-copy", "mode", "monochrome"}
_MARKER = re.compile(
    r"""
      (Color|Pick)\ Label\ \w+ | Scanned\ for\ Faces | _Digikam_\w+                          # digiKam
    | iPhoto\ (Original|Edited|Converted) | Adjusted\ in\ Aperture | Aperture\ Stack\ \d+    # Apple
    | geotagged | [a-z]\w*:[a-z]\w*=.+                                                       # machine tags
    """,
    re.VERBOSE,
)


def without_markers(keywords: Keywords) -> Keywords:
    """A marker's parts are also among the flat keywords. One that a person filed elsewhere is theirs."""
    branches = [branch[1:] if branch[0] == _DIGIKAM_TOP else branch for branch in keywords.branches]
    parts = {word for branch in branches if _is_marker(branch) for word in branch}
    flat = set(keywords.flat)
    if "darktable" in flat and flat & _DARKTABLE_STATES and "darktable" not in parts:
        # Only the flat copies are left.
        parts |= {"darktable", *_DARKTABLE_STATES, *PICTURE_SUFFIXES}
    # Some programs file every flat keyword at the top of the hierarchy, markers' parts too.
    copied = parts if not _ROOTS.isdisjoint(branch[0] for branch in branches if len(branch) == 1) else ()
    theirs = tuple(b for b in branches if b and not _is_marker(b) and not (len(b) == 1 and b[0] in copied))
    parts -= {word for branch in theirs for word in branch}
    return Keywords(tuple(w for w in keywords.flat if w not in parts and not _MARKER.fullmatch(w)), theirs)


def _is_marker(branch: Branch) -> bool:
    match branch:
        case (root, _, *_) if root in _ROOTS:
            return True
        case (root, name) if root in _PEOPLE and name in NAMELESS:
            return True
        case ("auto", word):
            return word.islower()  # digiKam's guesses, unlike an Italian's auto/Fiat.
    return bool(branch and _MARKER.fullmatch(branch[-1]))
