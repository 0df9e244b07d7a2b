"""Telling keywords from what became of them in copying: garbled, cut short, or joined into one."""

import codecs
import html
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from annotator.metadata.keywords import Branch, Keywords, distinct, tidy

IPTC_LENGTHS = (32, 64)
"""Bytes to which IPTC cuts a place, and a keyword or a title."""

_WESTERN = ("cp1252", "latin-1", "mac-roman")
_LEGACY = (*_WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gbk", "big5", "cp949")
# Not the comma in a number, nor that before a person's initials.
_COMMA = r"(?:(?<!\d),|,(?!\d))(?!\s*(?:[^\W\d]\.)+)"
_SEPARATOR = re.compile(rf"[;；，、]|{_COMMA}")
_SURE_SEPARATOR = re.compile(rf"[；，、]|{_COMMA}(?=\S)")


def legacy_text(value: object) -> str:
    """IPTC and EXIF hold UTF-8 or Latin-1, whatever they declare. A field cut short may end mid-letter."""
    if isinstance(value, str):
        value = value.encode("latin-1", "replace")  # Undoes Pillow's decoding.
    if not isinstance(value, bytes):
        return ""
    value = value.partition(b"\0")[0]
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(value, final=len(value) not in IPTC_LENGTHS)
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")


def originals_of(texts: Iterable[str], cut: int = 64) -> dict[str, str]:
    """For each form in which a copy of these texts may come back, the text."""
    return {form: text for text in texts for form in _spoilt(text, cut)}


def without_copies(texts: Iterable[str], cut: int = 64) -> tuple[str, ...]:
    texts = distinct(texts)
    spoilt = originals_of(texts, cut) if len(texts) > 1 else {}
    return tuple(text for text in texts if text not in spoilt)


def united(fields: Sequence[Keywords], marked: Collection[str]) -> list[Keywords]:
    """Each field with its keywords in the proper form that any of them has, or `marked` does."""
    words = distinct([*sorted(marked), *(word for field in fields for word in field.words)])
    originals = originals_of(words)
    branches = [branch for field in fields for branch in field.branches if len(branch) > 1]
    paths = {separator.join(branch): branch for branch in branches for separator in "/|>"}
    lists = _Lists(fields, {*words, *originals}, marked)

    def proper(word: str, alone: bool) -> list[str]:
        parts = [word] if word in originals else lists.parts(word, alone)
        return [originals.get(part, part) for part in parts]

    def repaired(field: Keywords) -> Keywords:
        flat: list[str] = []
        filed: list[Branch] = [branch for branch in field.branches if len(branch) > 1]
        for word in (part for text in field.flat for part in proper(text, len(field.flat) == 1)):
            if branch := paths.get(word) or lists.branch(word):
                filed.append(branch)
            else:
                flat.append(word)
        tops = (part for branch in field.branches if len(branch) == 1 for part in proper(branch[0], False))
        return Keywords(distinct(flat), (*filed, *(paths.get(word, (word,)) for word in tops)))

    return [repaired(field) for field in fields]


class _Lists:
    """Tells "Moor,Cairn,Bothy" from "Andersen, H.C." and "Paris, France"."""

    def __init__(self, fields: Sequence[Keywords], known: set[str], marked: Collection[str]) -> None:
        branches = [branch for field in fields for branch in field.branches]
        self._filed = {*marked, *(word for branch in branches for word in branch)}
        # An export files every flat keyword at the top, so only a deeper place is a person's choice.
        self._placed = {*marked, *(word for branch in branches if len(branch) > 1 for word in branch)}
        self._listed = self._filed | {word for field in fields if len(field.flat) > 1 for word in field.flat}
        self._known = {word.casefold() for word in known}

    def parts(self, word: str, alone: bool) -> list[str]:
        """`alone` says that its field holds nothing else, as when a program knew of no lists."""
        parts = self._split(word)
        known = [part.casefold() in self._known for part in parts]
        if parts == [word] or all(known):
            return parts
        if word in self._placed:
            return [word]
        reads_as_list = len(parts) != 2 or any(known) or word.islower() or ";" in word
        is_list = _SURE_SEPARATOR.search(word) or (alone and reads_as_list and word not in self._listed)
        return parts if is_list else [word]

    def branch(self, word: str) -> Branch:
        """Some programs write a whole branch as one flat keyword. Empty for any other."""
        parts = distinct(word.split("|"))
        is_branch = len(parts) > 2 or (len(parts) == 2 and parts[1].casefold() in self._known)
        return parts if is_branch and word not in self._filed else ()

    def _split(self, word: str) -> list[str]:
        parts: list[str] = []
        for part in filter(None, map(tidy, word.split(";") if ";" in word else _SEPARATOR.split(word))):
            if parts and (whole := f"{parts[-1]}, {part}") != word and whole.casefold() in self._known:
                parts[-1] = whole
            else:
                parts.append(part)
        return parts


@lru_cache(maxsize=4096)
def _spoilt(text: str, cut: int) -> frozenset[str]:
    """Cut short, quoted, escaped, or written in one encoding and read in another."""
    forms = {f'"{text}"', html.escape(text), html.escape(text, quote=False), legacy_text(text.encode()[:cut])}
    if not text.isascii():
        # ExifTool writes "?" for what an encoding lacks.
        written = {text.encode(encoding, "replace") for encoding in ("utf-8", "ascii", *_LEGACY)}
        for data in written | {each[:cut] for each in written}:
            forms |= {legacy_text(data), *(data.decode(read, "replace") for read in ("utf-8", *_WESTERN))}
        # Bytes that happen to be UTF-8 show that this text is the garbled one.
        repaired = {data.decode(errors="replace") for data in written}
        forms -= {form for form in repaired if not form.isascii() and "\ufffd" not in form}
    return frozenset(map(tidy, forms)) - {text}
