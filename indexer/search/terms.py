"""Splits text into the terms by which it is found. Pictures and queries go through the same functions."""

import re
from collections.abc import Iterable, Iterator
from enum import IntFlag, auto
from functools import lru_cache
from itertools import pairwise

from annotator.words.matching import fold, unaccented

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a word may start at any character.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0003134f"
)
# To `re`, the vowel signs of Indic scripts are not parts of words.
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:{_LETTER}|\d\d?(?!\d))+|\d+")
_POSSESSIVE = re.compile(r"(?<=\w)'s\b")
_COUNTER = re.compile(r"(?<=\D\D)\d+$")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_HUMP_OR_NUMBER = re.compile(rf"{_HUMP.pattern}|(?<=[a-z])(?=\d)")

LONGEST_TOKEN = 64
MOST_TERMS = 16
"""Of a longer text, only some are looked for, spread evenly over it."""


class Source(IntFlag):
    """Where on a picture a term stands."""

    FILE = auto()
    """A file's name."""
    STEM = auto()
    """A file's name without its counter: `beach` for `beach2.jpg`."""
    PLACE = auto()
    CAPTION = auto()
    """A caption or a title."""
    PRINT = auto()
    """Text in the picture."""
    LABEL = auto()
    """A folder's name, a ref, a person's name or a keyword of several words."""
    PROPER = auto()
    """A person's name, or a broader keyword that is not in lower case. It only tells how to read a query."""
    REJECTED = auto()
    """A word that a person took off the picture."""
    CAPITAL = auto()
    """A keyword that is not in lower case, and so may be a name. It too only tells how to read a query."""
    WHOLE_PLACE = auto()
    """A place whose name is one word."""
    SHORT_NAME = auto()
    """A person's first name, or a capitalised keyword of one word: it is a name by itself."""


WRITTEN = Source.FILE | Source.PLACE | Source.CAPTION | Source.LABEL
"""What people and cameras wrote about a picture."""


def tokens(text: str) -> list[str]:
    """Without case, accents, English plurals and leading zeros.

    Three digits or more are their own token, as in `DSC04471`; fewer stay with their letters, as in `A4`.
    """
    return list(map(_normal, _TOKEN.findall(_POSSESSIVE.sub("", unaccented(text)))))


@lru_cache(maxsize=4096)
def indexed_terms(text: str) -> tuple[str, ...]:
    """Each token, and each pair of neighbours."""
    found = tokens(text)
    return (*found, *_pairs(found))


def wanted_terms(text: str) -> tuple[str, ...]:
    """The terms that a picture must have to hold these tokens side by side."""
    found = tokens(text)
    terms = tuple(dict.fromkeys(_pairs(found) or found))
    return terms[:: len(terms) // MOST_TERMS + 1]


def stems(name: str) -> list[str]:
    return [_normal(stem) for token in tokens(name) if (stem := _COUNTER.sub("", token)) != token]


def with_spaces(names: Iterable[str]) -> Iterator[str]:
    """Each name, and one such as `SarahsWedding01` also as its words."""
    for name in names:
        yield name
        if _HUMP.search(name):
            yield _HUMP_OR_NUMBER.sub(" ", name)


def _pairs(found: list[str]) -> list[str]:
    return list(map(" ".join, pairwise(found)))


@lru_cache(maxsize=2**14)
def _normal(token: str) -> str:
    return ((token.lstrip("0") or "0") if token.isdigit() else fold(token))[:LONGEST_TOKEN]
