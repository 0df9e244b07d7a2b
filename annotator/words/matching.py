"""Finds the words that somebody means by what they typed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. The marks of other scripts
# (Devanagari, Thai, kana) are parts of letters, which nobody leaves out.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_GAPS = re.compile(r"[\s_\-\u2010-\u2014]+")

_IRREGULAR = {
    "people": "person", "children": "child", "feet": "foot", "teeth": "tooth", "geese": "goose",
    "mice": "mouse", "oxen": "ox", "cacti": "cactus", "fungi": "fungus", "menus": "menu", "emus": "emu",
    "lenses": "lens", "gases": "gas", "canvases": "canvas", "irises": "iris", "knives": "knife",
    "wives": "wife", "lives": "life",
}  # fmt: skip

# The first rule that fits is applied. Where a plural has two possible singulars (buses, houses),
# the singulars lose their "e" too, so that all the forms of a word meet.
_ENDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(cook|mov|self|brown|smooth|hood|zomb|prair|coll|magp|vegg|bean|budg|\b[ptl])ies$", r"\1ie"),
        (r"ies$", "y"),
        (r"([ch]al|el|ol|lea|loa|scar|hoo|thie|whar|dwar)ves$", r"\1f"),
        (r"men$", "man"),
        (r"(ss|us|x|z|ch|sh|\wo)es?$", r"\1"),
        (r"(\w[^su\W])s$", r"\1"),
    ]
]


def fold(text: str) -> str:
    """A key that is the same for spellings that differ in case, accents or English plural."""
    return _singular(unaccented(text))


def composed(text: str) -> str:
    """The one spelling of text that looks the same: macOS writes "å" as two characters."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _caseless(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'").strip()


def unaccented(text: str) -> str:
    """A key that is the same for spellings that differ in case or accents."""
    if text.isascii():
        return text.lower().strip()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", _caseless(text)))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def _singular(text: str) -> str:
    start, gap, last = _GAPS.sub(" ", text).rpartition(" ")
    last = _IRREGULAR.get(last, last)
    if last.endswith(("s", "e", "men")):
        for ending, replacement in _ENDINGS:
            if ending.search(last):
                return start + gap + ending.sub(replacement, last)
    return start + gap + last


@lru_cache(2**14)
def numberless(text: str) -> str:
    """A key that is the same for spellings that differ in case or English plural."""
    return _singular(_caseless(text))


_Key = Callable[[str], str]
_STRICT_TO_LOOSE: tuple[_Key, ...] = (composed, _caseless, unaccented, numberless, fold)


class Matcher:
    """Looks typed text up among `words`, no more loosely than it must."""

    def __init__(self, words: Iterable[str], names_of: Callable[[str], Iterable[str]] | None = None) -> None:
        """`names_of` gives every name of the thing that typed text means, as `Vocabulary.names_of` does."""
        self._words = tuple(dict.fromkeys(words))
        self._names_of = names_of
        self._indexes: dict[_Key, dict[str, list[str]]] = {}

    def match(self, typed: str) -> tuple[str, ...]:
        """The words spelt as typed; failing that, those that differ in case, then in accents or
        plural; failing that, those that are other names for the same thing."""
        return self._spelt_like(typed) or self._synonyms_of(typed)

    def _spelt_like(self, typed: str) -> tuple[str, ...]:
        for key in _STRICT_TO_LOOSE if self._words else ():
            if found := self._index(key).get(key(typed)):
                return tuple(found)
        return ()

    def _synonyms_of(self, typed: str) -> tuple[str, ...]:
        names = self._names_of(typed) if self._names_of else ()
        return tuple(dict.fromkeys(found for name in names for found in self._spelt_like(name)))

    def _index(self, key: _Key) -> dict[str, list[str]]:
        # Built on first use: most queries never get past the first.
        if key not in self._indexes:
            index: dict[str, list[str]] = {}
            for word in self._words:
                index.setdefault(key(word), []).append(word)
            self._indexes[key] = index
        return self._indexes[key]
