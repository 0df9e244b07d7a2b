"""Which files in a folder speak of a picture: XMP, Google Takeout's JSON, RawTherapee's and Picasa's."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from annotator.pictures.names import suffix_of

PICASA = (".picasa.ini", "picasa.ini")

_SUFFIXES = ("xmp", "json", "pp3")
# darktable keeps the second edit of a.jpg in a_01.jpg.xmp.
_DUPLICATE = re.compile(r"(.+)_\d\d(\.[^.]+)\.xmp")
_SUPPLEMENT = "supplemental-metadata"
_TAKEOUT_LENGTH = 46
"""Takeout cuts the name of a JSON file to this, before the number and the extension."""
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(
    "-(edited|effects|smile|mix|bearbeitet|modifié|modificato|editado|editada|ha editado|editat|bewerkt"
    "|edytowane|redigeret|redigert|redigerad|muokattu|upraveno|szerkesztve|düzenlendi|изменено|編集済み"
    r"|수정됨|已修改|已編輯)(?=(\(\d+\))?$)"
)


def may_be_companion(name: str) -> bool:
    return suffix_of(name) in _SUFFIXES or name.lower() in PICASA


class Companions:
    """Those of one folder, by names that ignore case and the form of accents."""

    def __init__(self, entries: Iterable[os.DirEntry[str]]) -> None:
        entries = list(entries)
        self._names = {entry.name for entry in entries}
        self._by_key = defaultdict[str, list[os.DirEntry[str]]](list)
        for entry in entries:
            if may_be_companion(entry.name):
                for key in self._keys(entry.name):
                    self._by_key[key].append(entry)

    def of(self, picture: str) -> list[os.DirEntry[str]]:
        """The most trusted first."""
        if not self._by_key:
            return []
        name, stem = _folded(picture), _folded(_stem(picture))
        takeout = next(filter(self._by_key.__contains__, _takeout_keys(name)), "")
        keys = (f"{name}.xmp", f"{stem}.xmp", f"{name}/duplicate", f"{name}.pp3", takeout, *PICASA)
        found = (entry for key in dict.fromkeys(keys) for entry in self._by_key.get(key, ()))
        return [entry for entry in found if self._may_belong(entry.name, picture) and entry.is_file()]

    def _keys(self, name: str) -> Iterator[str]:
        folded = _folded(name)
        if suffix_of(name) == "json":
            base, number = _unnumbered(_stem(folded))
            picture, _, last = base.rpartition(".")
            yield f"{picture if picture and _SUPPLEMENT.startswith(last) else base}/{number}"
            return
        yield folded
        if duplicate := _DUPLICATE.fullmatch(folded):
            yield f"{duplicate[1]}{duplicate[2]}/duplicate"

    def _may_belong(self, companion: str, picture: str) -> bool:
        """Not if it is named for another file: a_01.jpg, or A.jpg beside a.jpg."""
        if suffix_of(companion) == "json" or (named := _stem(companion)) in (picture, _stem(picture)):
            return True
        return named not in self._names and f"{named}.{picture.rpartition('.')[2]}" not in self._names


def _takeout_keys(name: str) -> Iterator[str]:
    """The JSON of a(1).jpg is a.jpg(1).json, and a-edited.jpg shares that of a.jpg."""
    stem, extension = _stem(name), name[len(_stem(name)) :]
    for own in dict.fromkeys((stem, _EDITED.sub("", stem))):
        for base, number in ((own, ""), _unnumbered(own)):
            yield from (f"{each}/{number}" for each in (base + extension, base))
            yield f"{(base + extension)[:_TAKEOUT_LENGTH].removesuffix('.')}/{number}"


def _unnumbered(stem: str) -> tuple[str, str]:
    base, number = _NUMBERED.fullmatch(stem).groups("")  # type: ignore[union-attr]
    return base, number


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
