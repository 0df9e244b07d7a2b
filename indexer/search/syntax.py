"""Splits a query's text into tokens. It knows nothing of a library, and no text is a syntax error."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from annotator.errors import ThemetagError
from indexer.search.documents import plain

MAX_CHARACTERS = 2_000
MAX_TOKENS = 100

BAR = "|"

_IN_CAPITALS = "[A-Z]{2}"
"""Before such a word, NOT and AND are no operators: DO NOT ENTER."""
_MINUS_WORDS = (("with", "no"), ("without",), ("except",), ("excluding",), ("not",))
_SPACED_FILTERS = "|".join(f"(?<=\\b{name}:)" for name in ("folder", "name", "place", "taken", "text"))

_TOKEN = re.compile(
    rf"""(?P<minus>-|(?<!\S)NOT\s+(?!\s|{_IN_CAPITALS}))?
        (?P<typed>
            (?:(?P<name>[^\s:"“„]+):(?:(?:{_SPACED_FILTERS})\s+)?)?
            (?:"(?P<quoted>(?:[^"]|"")*)"? | [“„](?P<curled>[^“”]*)[“”]? | (?P<bare>\S+))
        )""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Token:
    """`-name:"value"`, of which only the value must be there."""

    typed: str
    """All of it but the minus, for which NOT may stand."""
    name: str | None
    value: str
    quoted: bool
    negated: bool
    start: int
    end: int
    """Its place in the query's `plain` text."""

    @property
    def is_bar(self) -> bool:
        return self.typed == BAR and not self.negated

    @property
    def is_loose(self) -> bool:
        return self.name is None and not (self.quoted or self.negated)


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_CHARACTERS:
        raise ThemetagError(f"the query has {len(text):,} characters: shorten it to {MAX_CHARACTERS:,}")
    tokens = [_token(found) for found in _TOKEN.finditer(plain(text))]
    if len(tokens) > MAX_TOKENS:
        raise ThemetagError(f"the query has {len(tokens)} terms: shorten it to {MAX_TOKENS}")
    return tokens


def ands(tokens: Sequence[Token]) -> set[int]:
    """The places where AND is meant as an operator. It only ends a phrase, since all terms must hold."""
    return {
        place
        for place, (token, following) in enumerate(pairwise(tokens))
        if token.is_loose and token.typed == "AND" and not re.match(_IN_CAPITALS, following.value)
    }


def minuses(tokens: Sequence[Token]) -> dict[int, int]:
    """Where words such as `without` begin, and where they end. `do not enter` is what a sign says."""
    words = [t.typed.lstrip("(").lower() if t.is_loose and not t.typed.isupper() else "" for t in tokens]
    found = {}
    for place, (before, _) in enumerate(pairwise(["", *words])):
        for minus in _MINUS_WORDS:
            end = place + len(minus)
            if tuple(words[place:end]) == minus and before != "do" and end < len(tokens):
                found[place - (before in ("but", "and"))] = end
    return found


def text_of(tokens: Sequence[Token]) -> str:
    return " ".join(token.typed for token in tokens)


def quote(value: str) -> str:
    """Write any word, folder or attribute value so that a query reads it back unchanged."""
    return '"' + value.replace('"', '""') + '"'


def without(text: str, every: Sequence[Token], tokens: Sequence[Token]) -> str:
    """A query's text, which must be `plain`, less some of its tokens and an OR or AND that joined them."""
    gone = {token.start for token in tokens}
    places = [place for place, token in enumerate(every) if token.start in gone]
    ors = [
        n
        for n in (places[0] - 1, places[-1] + 1)
        if 0 <= n < len(every) and (every[n].typed.upper() == "OR" or n in ands(every))
    ]
    kept = [token for place, token in enumerate(every) if place not in (*places, *ors[:1])]
    while kept and kept[-1].is_bar:
        kept.pop()
    return " ".join(text[token.start : token.end] for token in kept)


def _token(found: re.Match[str]) -> Token:
    value = found["bare"] or found["curled"] or (found["quoted"] or "").replace('""', '"')
    return Token(found["typed"], found["name"], value, not found["bare"], bool(found["minus"]), *found.span())
